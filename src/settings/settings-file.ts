import { isUtf8 } from 'node:buffer';
import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { fileError, InputError } from '../support/errors.js';
import { isObject, type JsonObject, objectOf, valueAt } from '../support/json.js';
import { guard } from '../support/output-guard.js';
import { requireReplaceable } from '../support/write-file.js';
import type { Editor } from './editor.js';
import type { KeyValue } from './in-force.js';
import { hashOf, type Journal, type KeyChange } from './journal.js';
import type { Transaction } from './transaction.js';

const BYTE_ORDER_MARK = '\uFEFF';
const sameKey = (a: string[], b: string[]): boolean => isDeepStrictEqual(a, b);

function bytesOf(path: string): Buffer | undefined {
  guard(path);
  try {
    if (existsSync(path)) return readFileSync(path);
    if (!lstatSync(path, { throwIfNoEntry: false })) return undefined;
  } catch (error) {
    throw fileError('read', path, error);
  }
  throw new InputError(`${path} is a symbolic link to a file that does not exist. Fix or remove the link.`);
}

/** A client's settings file as it was when opened. It is written only if it still is. */
export class SettingsFile {
  private readonly bytes: Buffer | undefined;
  private readonly mark: string;
  private readonly text: string;
  private readonly values: JsonObject;

  constructor(
    readonly path: string,
    private readonly editor: Editor,
    readonly journal: Journal,
  ) {
    this.bytes = bytesOf(path);
    if (this.bytes && !isUtf8(this.bytes))
      throw new InputError(`${path} is not UTF-8, so it was left as it is. Save it as UTF-8.`);
    const whole = this.bytes?.toString() ?? '';
    this.mark = whole.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : '';
    this.text = whole.trim() === '' ? editor.empty : whole.slice(this.mark.length);
    this.values = editor.parse(this.text, path);
  }

  get existed(): boolean {
    return this.bytes !== undefined;
  }

  get(key: string[]): unknown {
    return valueAt(this.values, key);
  }

  /** The wanted values that the file doesn't have yet. */
  plan(wanted: readonly KeyValue[]): KeyChange[] {
    return wanted
      .map(({ value, ...rest }) => ({ ...rest, before: this.get(rest.key), after: value }))
      .filter(({ before, after }) => !isDeepStrictEqual(before, after));
  }

  textWith(changes: readonly KeyChange[]): string {
    return changes.reduce((text, { key, after }) => this.edited(text, key, after), this.text);
  }

  /** Gives the path of the backup, if there was a file to keep. */
  apply(changes: KeyChange[], transaction: Transaction): string | undefined {
    if (changes.length === 0) return undefined;
    const content = this.mark + this.textWith(changes);
    const earlier = this.journal.read();
    const untouched = !earlier || earlier.writtenHash === hashOf(this.bytes ?? '');
    const kept = earlier?.changes ?? [];
    // A key that we changed twice goes back to what the person had, not to our first value.
    const original = (change: KeyChange): KeyChange => {
      const ours = kept.find(({ key, after }) => sameKey(key, change.key) && isDeepStrictEqual(after, change.before));
      return ours ? { ...change, before: ours.before } : change;
    };
    const parents = changes.flatMap(({ key }) => key.slice(1).map((_, i) => key.slice(0, key.length - 1 - i)));
    const fileExisted = earlier?.fileExisted ?? this.existed;
    this.requireReady();
    if (this.bytes && (!earlier || !untouched)) this.journal.backUp(this.bytes, transaction);
    this.journal.write(
      {
        changes: [
          ...kept.filter(({ key }) => !changes.some((change) => sameKey(change.key, key))),
          ...changes.map(original),
        ],
        addedParents: [...parents.filter((key) => this.get(key) === undefined), ...(earlier?.addedParents ?? [])],
        writtenHash: untouched ? hashOf(content) : undefined,
        fileExisted,
      },
      transaction,
    );
    this.save(content, transaction);
    return this.existed && (fileExisted || !untouched) ? this.journal.backupPath : undefined;
  }

  /** Puts back our keys. One that has been edited since now belongs to the person, and stays. */
  undo(transaction: Transaction): { restored: KeyChange[]; left: KeyChange[] } {
    const entry = this.journal.read();
    if (!entry) return { restored: [], left: [] };
    const ours = entry.changes.filter(({ key, after }) => isDeepStrictEqual(this.get(key), after));
    const goes = (path: string[]): boolean =>
      ours.some(({ key, before }) => sameKey(key, path) && before === undefined);
    const isNeeded = ({ key, before, isCompanion }: KeyChange): boolean => {
      const parent = key.slice(0, -1);
      const beside = Object.keys(objectOf(this.get(parent)));
      return isCompanion === true && before === undefined && !beside.every((name) => goes([...parent, name]));
    };
    const restored = ours.filter((change) => !isNeeded(change));
    const untouched = this.bytes !== undefined && entry.writtenHash === hashOf(this.bytes);
    if (restored.length > 0) this.requireReady();
    if (untouched && !entry.fileExisted) transaction.remove(this.path);
    else if (untouched && existsSync(this.journal.backupPath))
      this.save(readFileSync(this.journal.backupPath), transaction);
    else if (restored.length > 0) {
      let text = restored.reduce((soFar, { key, before }) => this.edited(soFar, key, before), this.text);
      for (const key of entry.addedParents.toSorted((a, b) => b.length - a.length)) {
        const value = valueAt(this.editor.parse(text, this.path), key);
        if (isObject(value) && Object.keys(value).length === 0) text = this.edited(text, key, undefined);
      }
      this.save(this.mark + text, transaction);
    }
    this.journal.clear(transaction);
    return { restored, left: entry.changes.filter((change) => !restored.includes(change)) };
  }

  /** The result is read back, since a key that appears twice would make the edit miss. */
  private edited(text: string, key: string[], value: unknown): string {
    const result = this.editor.set(text, key, value);
    if (isDeepStrictEqual(valueAt(this.editor.parse(result, this.path), key), value)) return result;
    throw new InputError(
      `${this.path} was left as it is: "${key.join('.')}" could not be set. Check that it appears only once.`,
    );
  }

  /** Throws whatever can be known to stop a write. */
  requireReady(): void {
    this.requireUnchanged();
    requireReplaceable(this.path);
    this.journal.requireReady();
  }

  private requireUnchanged(): void {
    if (!isDeepStrictEqual(bytesOf(this.path), this.bytes)) {
      throw new InputError(`${this.path} changed while compactsim was working, so it was left as it is. Run again.`);
    }
  }

  private save(content: string | Buffer, transaction: Transaction): void {
    this.requireUnchanged();
    transaction.write(this.path, content);
  }
}
