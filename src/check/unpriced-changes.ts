import { join } from 'node:path';
import { modelNamed, PROFILE_NAMES, profileNamed } from '../clients/index.js';
import type { Prices } from '../pricing/billing.js';
import { MODEL_SETTING, otherClientPrefix, SKIPPED_PREFIX } from '../scenario/repository.js';
import { SERVER_REMOVED } from '../scenario/trace-parts.js';
import type { Variant } from '../scenario/variant.js';
import type { Files } from '../settings/surroundings.js';
import { lowersEffort, PROSE_PREFIX, SERVER_PREFIX, type Unpriced } from '../settings/unpriced.js';
import { changedInputs, type InputChange } from './inputs.js';

/** The profiles that the gates in a folder name. A change to their settings is for those gates to judge. */
export function profilesGatedIn(folder: string, files: Files): string[] {
  const gates = files
    .list(folder)
    .flatMap((name) =>
      /\.ya?ml$/.test(name) && !/[-.]lock\./.test(name) ? (files.read(join(folder, name)) ?? []) : [],
    )
    .filter((text) => /^budget:/m.test(text));
  const named = gates.flatMap((text) => Array.from(text.matchAll(/\bprofile: *["']?([\w-]+)/g), ([, name]) => name));
  return PROFILE_NAMES.filter((name) => named.includes(name));
}

/** Of the models that a change gives rates, those that had no price before it. */
export const newlyRated = (models: object | undefined, earlier: Prices): string[] =>
  Object.keys(models ?? {}).filter((name) => !earlier.priceOf({ model: modelNamed(name) }));

export const describeNewRates = (model: string): string => `the rates of ${model} (given in this change)`;

/** Names a changed setting that has no price because nothing in this work is affected by it. */
function withoutEffect({ input, after }: InputChange, { workload: { threads, models } }: Variant): string[] {
  if (input === 'subagentModel' && !threads.some(({ subagent }) => subagent))
    return ['the subagent model (this work has no subagents)'];
  if (input === 'settings.fast' && after === 'true' && !models.some(({ service }) => service === 'fast'))
    return ['fast mode (none of this work can run at a fast rate)'];
  if (input === 'ttl' && after === 'as recorded')
    return ['the cache lifetime (no longer set, so it is 5m on the API and 1h on a subscription)'];
  return [];
}

/** A change from one model to another is priced. Setting or unsetting the key depends on what people choose. */
function modelChange({ before, after }: InputChange, { fromFiles: { withoutModel, inForce } }: Variant): string[] {
  if (inForce?.switchingModel || (before !== undefined && after !== undefined)) return [];
  if (withoutModel === 'hidden')
    return ['the model (this work ran on several, which the "model" in the scenario hides. Remove that key)'];
  return withoutModel === 'recorded' && after === undefined
    ? ['the model (no longer set, so each person chooses)']
    : [];
}

function isPriced({ input, after }: InputChange, { fromFiles: { priced = {} } }: Variant): boolean {
  return input.startsWith(SERVER_PREFIX) ? priced[input] === SERVER_REMOVED : after !== undefined && input in priced;
}

function isAllowed({ input, before, after }: InputChange, { fromFiles }: Variant): boolean {
  return (
    input.startsWith(PROSE_PREFIX) ||
    (input.startsWith(SERVER_PREFIX) && after === undefined) ||
    lowersEffort(input, before, after) ||
    fromFiles.canOnlySave?.(input, before, after) === true
  );
}

/** Lists the changes that can move the bill but that no replay can price. `before` holds the earlier values. */
export function unpricedChanges(
  before: Unpriced,
  now: Variant,
  inputChanges: InputChange[],
  gatedProfiles: string[],
): { unpriced: string[]; allowedUnpriced: string[] } {
  const all = changedInputs(before, now.fromFiles.unpriced);
  const wholes = all.filter((change) => change.before === undefined || change.after === undefined);
  const judgedElsewhere = [SKIPPED_PREFIX, ...gatedProfiles.map((name) => otherClientPrefix(profileNamed(name)))];
  const changes = all.filter(
    (change) =>
      change.input !== MODEL_SETTING &&
      !isPriced(change, now) &&
      !judgedElsewhere.some((prefix) => change.input.startsWith(prefix)) &&
      // The parts of something that was added or removed go without saying.
      !wholes.some(({ input }) => change.input.endsWith(` of ${input}`)),
  );
  const describe = ({ input, before: old, after }: InputChange): string =>
    `${input} (${old === undefined ? 'added' : after === undefined ? 'removed' : 'changed'})`;
  return {
    unpriced: [
      ...all.flatMap((change) => (change.input === MODEL_SETTING ? modelChange(change, now) : [])),
      ...changes.map(describe),
      ...inputChanges.flatMap((change) => withoutEffect(change, now)),
    ],
    allowedUnpriced: changes.filter((change) => isAllowed(change, now)).map(describe),
  };
}

/** A sentence for each settings file that the client skips after a change, and did not skip before it. */
export function newlySkipped(before: Unpriced, { fromFiles: { skippedFiles = {} } }: Variant): string[] {
  return Object.entries(skippedFiles).flatMap(([name, why]) => (SKIPPED_PREFIX + name in before ? [] : `${why}.`));
}
