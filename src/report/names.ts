import { isPrivateModel } from '../pricing/model-id.js';
import { entryOf } from '../support/collections.js';
import { isObject } from '../support/json.js';
import type { Report } from './model.js';

export type NameKind = 'person' | 'project' | 'session' | 'skill' | 'server' | 'model';

/** Names from logs that can identify someone. Unless they may be shown, they are numbered in order of use. */
export class Names {
  readonly areShown: boolean;
  private readonly numbers = new Map<NameKind, Map<string, number>>();

  constructor(areShown: boolean) {
    this.areShown = areShown;
  }

  of(kind: NameKind, name: string): string {
    if (this.areShown) return name;
    const known = entryOf(this.numbers, kind, () => new Map<string, number>());
    return `${kind} ${entryOf(known, name, () => known.size + 1)}`;
  }

  /** A model's id turns up in any field and in any sentence, so the whole report is gone through. */
  withoutPrivateModels(report: Report): Report {
    if (this.areShown) return report;
    const models = new Set<string>();
    mapStrings(report.data, (text, key) => {
      if (/model$|^unpriced$/i.test(key) && isPrivateModel(text)) models.add(text.replace(/ \(\w+\)$/, ''));
      return text;
    });
    if (models.size === 0) return report;
    const aliases = Array.from(models, (model) => [model, this.of('model', model)]).sort(
      ([a], [b]) => b.length - a.length,
    );
    return mapStrings(report, (text) =>
      aliases.reduce((own, [model, alias]) => own.replaceAll(model, alias), text),
    ) as Report;
  }
}

function mapStrings(value: unknown, change: (text: string, key: string) => string, key = ''): unknown {
  if (typeof value === 'string') return change(value, key);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change, key));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, mapStrings(inner, change, name)]));
}
