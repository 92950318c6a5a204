import { posix } from 'node:path';
import { type Layer, mergeLayers } from '../scenario/language/layers.js';
import type { Scenario } from '../scenario/language/load.js';
import type { Variant } from '../scenario/variant.js';
import { digestOf } from '../settings/in-force.js';
import { listSome } from '../support/format.js';
import { valueAt } from '../support/json.js';
import type { Snapshot } from './baseline.js';

const SETUP_KEYS = [['model'], ['subagentModel'], ['policy'], ['cache', 'ttl'], ['cache', 'subagentTtl']];

/** Where a variant's setup comes from, if any of it is from files. */
export function sourcesOf({ base }: Scenario, layers: Layer[], variant: Variant): Snapshot['sources'] {
  const { keys, agent, fromFiles, rules } = variant;
  const plain = (path: string): string => posix.normalize(path.replaceAll('\\', '/')).replace(/(?<=.)\/$/, '');
  const read = [
    ...(keys.repository === undefined ? [] : [`${rules.profile.name}'s files in ${plain(keys.repository)}`]),
    ...[keys.settings ?? [], keys.context?.files ?? []].flat().map(plain),
  ];
  if (read.length === 0) return undefined;
  // A variant's own keys beat the files, so they count apart from the same keys at the top.
  const written = [[base], layers].map(mergeLayers).map((values) => SETUP_KEYS.map((key) => valueAt(values, key)));
  return {
    read,
    files: digestOf([fromFiles.inForce?.config, agent.instructionBytes, agent.skillBytes]),
    scenario: digestOf(fromFiles.inForce ? written : []),
  };
}

/** Edits to a scenario that could hide a change to the files that it reads. */
export function hidingEdits(stored: Snapshot, { sources: now, inputs }: Snapshot): string[] {
  const { sources: old } = stored;
  const wasUnnamed = !stored.agent && 'context files' in stored.inputs && !('context files' in inputs);
  const dropped = wasUnnamed ? ['its context files'] : (old?.read ?? []).filter((one) => !now?.read.includes(one));
  if (dropped.length > 0)
    return [
      `The scenario no longer reads ${listSome(dropped)}, so a change there would go unseen. That takes a new baseline.`,
    ];
  return old && now && old.files !== now.files && old.scenario !== now.scenario
    ? [
        "The scenario's own settings were changed along with the files that it reads, and could hide their cost. That takes a new baseline.",
      ]
    : [];
}
