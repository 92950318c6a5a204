import type { Found } from '../../../settings/in-force.js';
import type { SettingsLayer } from '../../../settings/layers.js';
import type { Surroundings } from '../../../settings/surroundings.js';
import { type JsonObject, objectOf, valueAt } from '../../../support/json.js';

/** Finds keys and variables in the client's order, and notes what it passes over. */
export class Lookup {
  readonly ignored: string[] = [];
  readonly overridden: string[] = [];
  private readonly layers: readonly SettingsLayer[];
  private readonly shell: Surroundings['env'];

  constructor(layers: readonly SettingsLayer[], shell: Surroundings['env']) {
    this.layers = layers;
    this.shell = shell;
  }

  /** A file's `env` beats the shell, and an empty value unsets. */
  variable(name: string): Found<string> | undefined {
    const places = [
      ...this.layers.map(({ origin, values }) => ({ origin, raw: objectOf(values.env)[name] })),
      { origin: 'the environment', raw: this.shell[name] },
    ];
    const set = places
      .filter(({ raw }) => raw !== undefined)
      .map(({ origin, raw }) => ({ origin: `${name} in ${origin}`, value: String(raw).trim() }));
    const found = this.strongest(...set);
    return found?.value ? found : undefined;
  }

  /** A variable as `read` takes it. A value that it can't take is skipped. */
  parsed<Value>(name: string, read: (text: string) => Value | undefined, expected: string): Found<Value> | undefined {
    const found = this.variable(name);
    return found && this.accepted(found.origin, found.value, read(found.value), expected);
  }

  /** Where a variable is true. */
  isOn(name: string): string | undefined {
    const found = this.variable(name);
    return found && /^(1|true|yes|on)$/i.test(found.value) ? found.origin : undefined;
  }

  /** The first valid value among some paths of each file, strongest file first. */
  key<Value>(
    pathsIn: (values: JsonObject) => string[][],
    read: (raw: unknown, path: string[]) => Value | undefined,
    expected: string,
  ): Found<Value> | undefined {
    const all = this.layers.flatMap(({ origin, values }) =>
      pathsIn(values).map((path) => {
        const raw = valueAt(values, path);
        return raw === undefined
          ? undefined
          : this.accepted(`${path.join('.')} in ${origin}`, raw, read(raw, path), expected);
      }),
    );
    return this.strongest(...all);
  }

  flag(name: string): Found<boolean> | undefined {
    return this.key(
      () => [[name]],
      (raw) => (typeof raw === 'boolean' ? raw : undefined),
      'true or false',
    );
  }

  strongest<Value>(...candidates: (Found<Value> | undefined)[]): Found<Value> | undefined {
    const [first, ...rest] = candidates.filter((one) => one !== undefined);
    for (const { origin, value } of rest)
      if (value !== first.value) this.overridden.push(`${origin} is overridden by ${first.origin}`);
    return first;
  }

  private accepted<Value>(
    origin: string,
    raw: unknown,
    value: Value | undefined,
    expected: string,
  ): Found<Value> | undefined {
    if (value !== undefined) return { value, origin };
    const [name, place] = [origin.slice(0, origin.indexOf(' in ')), origin.slice(origin.indexOf(' in '))];
    this.ignored.push(
      `Claude Code silently ignores ${name}: ${JSON.stringify(raw).slice(0, 40)}${place}. Write ${expected}`,
    );
    return undefined;
  }
}
