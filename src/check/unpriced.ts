import type { Variant } from '../scenario/variant.js';
import { changedInputs, type InputChange } from './inputs.js';

/** Why a change of setting has no price here, where the work gives it nothing to act on. */
function outOfReach({ input, after }: InputChange, { workload: { threads, models } }: Variant): string[] {
  if (input === 'subagentModel' && !threads.some(({ subagent }) => subagent))
    return ['the subagent model (this work has no subagents)'];
  if (input === 'settings.fast' && after === 'true' && !models.some(({ service }) => service === 'fast'))
    return ['fast mode (none of this work can run at a fast rate)'];
  if (input === 'ttl' && after === 'as recorded')
    return ['the cache lifetime (no longer set, so it is 5m on the API and 1h on a subscription)'];
  return [];
}

/** The changes that can move the bill, and that no replay can price. `before` is what the earlier files had of them. */
export function unpricedChanges(before: Record<string, string>, now: Variant, changes: InputChange[]): string[] {
  return [
    ...changedInputs(before, now.fromFiles.unpriced).map(
      ({ input, before: old, after }) =>
        `${input} (${old === undefined ? 'added' : after === undefined ? 'removed' : 'changed'})`,
    ),
    ...changes.flatMap((change) => outOfReach(change, now)),
  ];
}
