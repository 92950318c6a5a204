import { canonicalModel } from '../../../pricing/model-id.js';
import type { Found } from '../../../settings/in-force.js';
import type { SettingsLayer } from '../../../settings/layers.js';
import { arrayOf } from '../../../support/json.js';
import { isManaged } from './layers.js';

export interface AllowedModels {
  allows(id: string): boolean;
  origin: string;
  /** The list's first entry, where the list binds the default model too. */
  enforced?: Found<string>;
}

/** A managed `availableModels`. An entry is a family such as `opus`, the start of a version or a whole id. */
export function allowedModels(
  layers: readonly SettingsLayer[],
  idOf: (name: string) => string,
): AllowedModels | undefined {
  const managed = layers.filter(({ origin }) => isManaged(origin));
  const lists = managed.filter(({ values }) => values.availableModels !== undefined);
  if (lists.length === 0) return undefined;
  const origin = `availableModels in ${lists[0].origin}`;
  const entries = lists.toReversed().flatMap(({ values }) => arrayOf(values.availableModels).map(String));
  const isEnforced = managed.map(({ values }) => values.enforceAvailableModels).find((on) => typeof on === 'boolean');
  const stem = (name: string): string => `${canonicalModel(name).replace(/^claude-/, '')}-`;
  return {
    origin,
    allows: (id) => entries.some((entry) => stem(id).startsWith(stem(entry)) || stem(id) === stem(idOf(entry))),
    enforced:
      isEnforced && entries.length > 0
        ? { value: idOf(entries[0].replace(/^(?=(opus|sonnet|haiku|fable)-\d)/, 'claude-')), origin }
        : undefined,
  };
}
