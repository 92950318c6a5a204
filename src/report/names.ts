import { rollups, sort, sum } from 'd3-array';
import { PART_OF, splitPart, type Trace } from '../core/trace/trace.js';
import { MODEL_COMMAND } from '../core/workload/miss-causes.js';
import { isPrivateModel } from '../pricing/model-id.js';
import { entryOf } from '../support/collections.js';
import { isObject, type JsonObject } from '../support/json.js';

type NameKind = 'person' | 'group' | 'project' | 'session' | 'skill' | 'command' | 'server' | 'tool' | 'model';

/** The fields of any result that hold such a name. */
const NAMED_FIELDS = new Map<string, NameKind>([
  ['person', 'person'],
  ['group', 'group'],
  ['project', 'project'],
  ['overridingProjects', 'project'],
  ['session', 'session'],
]);

function kindOfName(text: string, key: string, { lever, cause, through }: JsonObject): NameKind | undefined {
  if (key === 'names') return lever === 'skills' ? 'skill' : lever === 'command-model' ? 'command' : 'server';
  if (key !== 'name' || cause === undefined) return NAMED_FIELDS.get(key);
  if (cause === 'model') return text === MODEL_COMMAND ? undefined : 'command';
  return through === 'server tools' ? 'server' : 'tool';
}

/** Names from logs that can identify someone. Unless they may be shown, they are numbered in order of use. */
export class Names {
  readonly areShown: boolean;
  private readonly numbers = new Map<NameKind, Map<string, string>>();

  /** People are numbered by their calls in the whole history, so that each has the same number in every report on it. */
  constructor(areShown: boolean, whole?: Trace) {
    this.areShown = areShown;
    const named = whole?.threads.filter(({ person }) => person !== undefined) ?? [];
    const calls = rollups(
      named,
      (theirs) => sum(theirs, ({ start, end }) => end - start),
      ({ person = '' }) => person,
    );
    for (const [person] of sort(calls, ([, count]) => -count)) this.numberOf('person', person);
  }

  /** A result as it may be shown. Every report is made from one of these. */
  within<Result>(result: Result): Result {
    if (this.areShown) return result;
    const numbered = mapStrings(result, (text, key, owner) => {
      const [kind, name = ''] = key === 'source' ? splitPart(text) : [];
      if (kind === 'mcp') return PART_OF.server(this.numberOf('server', name));
      if (kind === 'extension') return `extension:${this.numberOf('tool', name)}`;
      if (/models?$|^unpriced$/i.test(key) && isPrivateModel(text))
        this.numberOf('model', text.replace(/ \(\w+\)$/, ''));
      const field = kindOfName(text, key, owner);
      return field ? this.numberOf(field, text) : text;
    });
    // A model's id can turn up in any sentence too.
    const models = sort(this.numbers.get('model') ?? [], ([model]) => -model.length);
    if (models.length === 0) return numbered;
    // Settings keep the letter case that an id was written in.
    const patterns = models.map(([model, alias]) => [new RegExp(model.replace(/\W/g, '\\$&'), 'gi'), alias] as const);
    return mapStrings(numbered, (text) => patterns.reduce((soFar, [id, alias]) => soFar.replace(id, alias), text));
  }

  private numberOf(kind: NameKind, name: string): string {
    const known = entryOf(this.numbers, kind, () => new Map<string, string>());
    return entryOf(known, name, () => `${kind} ${known.size + 1}`);
  }
}

function mapStrings<Value>(
  value: Value,
  change: (text: string, key: string, owner: JsonObject) => string,
  key = '',
  owner: JsonObject = {},
): Value {
  if (typeof value === 'string') return change(value, key, owner) as Value;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change, key, owner)) as Value;
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, inner]) => [name, mapStrings(inner, change, name, value)]),
  ) as Value;
}
