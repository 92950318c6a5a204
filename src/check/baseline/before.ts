import { isDeepStrictEqual } from 'node:util';
import type { Prices } from '../../pricing/billing.js';
import { PriceList } from '../../pricing/price-list.js';
import { type AgentSetup, type ReadVariant, withAgent } from '../../scenario/configure.js';
import { mergeLayers } from '../../scenario/language/layers.js';
import { measure } from '../../scenario/measure.js';
import type { Measurement } from '../../scenario/result.js';
import type { Variant } from '../../scenario/variant.js';
import { DISK } from '../../settings/surroundings.js';
import { listSome } from '../../support/format.js';
import { objectOf } from '../../support/json.js';
import { stricterOf } from '../budget.js';
import type { Before, GateWork, Side } from '../compare.js';
import { changedInputs } from '../inputs.js';
import { increaseOf, ROUNDING_USD } from '../result.js';
import { describeNewRates, newlyRated, profilesGatedIn } from '../unpriced-changes.js';
import type { Snapshot } from './file.js';
import { priceSnapshot } from './snapshot.js';

/** Inputs that describe the work. A baseline can't restore the work as it was. */
const WORK_INPUTS = /^(traces$|workload\.|compaction\.|costs\.|cache\.(missRate|sharedPrefix)$)/;
const PRICING_INPUTS = /^(prices|context)\./;
const NOT_IN_VERSION_1 = /^(settings\.|context limit$|skill listing$|subagentModel$)/;
const RESTORABLE_FROM_VERSION_1 = /^(model|window|policy\.trigger|ttl|context files)$/;

/** Rebuilds a version 1 baseline's setup: today's setup, with the changed inputs put back. */
function restoredAgent({ partialAgent = {} }: Snapshot, now: AgentSetup, changed: string[]): AgentSetup {
  const { model, policy, ttl, instructionBytes } = partialAgent;
  const restored = {
    ...(changed.includes('model') && model && { model }),
    ...((changed.includes('window') || changed.includes('policy.trigger')) && { policy }),
    ...(changed.includes('ttl') && { cache: { ttl } }),
  };
  const layers = [now.keys, restored].map((values) => ({ values, placeOf: () => 'the baseline' }));
  // Version 1 never read a subagent model from the settings, so one that they set counts as new.
  const { cache, subagentModel: _, ...keys } = mergeLayers(layers);
  return {
    keys: { ...keys, cache: { ttl: null, ...objectOf(cache) } },
    config: changed.includes('model') ? {} : { limitTokens: now.config.limitTokens },
    instructionBytes,
    skillBytes: now.skillBytes,
  };
}

/** Replays the old and the new setup on today's work at the baseline's rates, so that a change to either moves both. */
async function replayBoth(
  { builder, layers }: GateWork,
  variant: Variant,
  stored: Snapshot,
  agent: AgentSetup,
): Promise<[before: Measurement, after: Measurement]> {
  const { files, recordedBytes, recordedSkillBytes } = variant.keys.context ?? {};
  // Cap the recorded sizes, since one far above the files' real size would take both sides down to nothing.
  const capped = (recorded: number | undefined, input: string, bytes = 0): number | undefined =>
    recorded && Math.min(recorded, Math.max(bytes, Number(stored.inputs[input] ?? 0)));
  const context = {
    files,
    recordedBytes: capped(recordedBytes, 'context.recordedBytes', agent.instructionBytes),
    recordedSkillBytes: capped(recordedSkillBytes, 'context.recordedSkillBytes', agent.skillBytes),
  };
  const storedPrices = new PriceList(stored.prices);
  const replay = async (read: ReadVariant): Promise<Measurement> => {
    const built = await builder.build({ ...read, keys: { ...read.keys, context } });
    const priceOf: Prices['priceOf'] = (call) => storedPrices.priceOf(call) ?? built.rules.prices.priceOf(call);
    return measure(built, { prices: { webSearchUsd: storedPrices.webSearchUsd, priceOf } }).measurement;
  };
  return [await replay(withAgent(builder.scenario, layers, variant, agent)), await replay(variant)];
}

/** Objects to an edit to the scenario that could hide a change to the files that it reads. */
function hiddenFileChange(
  { sources: old, partialAgent }: Snapshot,
  { sources: now, agent }: Snapshot,
): string | undefined {
  const dropped =
    partialAgent?.instructionBytes !== undefined && agent?.instructionBytes === undefined
      ? ['its context files']
      : (old?.read ?? []).filter((path) => !now?.read.includes(path));
  if (dropped.length > 0)
    return `The scenario no longer reads ${listSome(dropped)}, so a change there would go unseen. That takes a new baseline.`;
  return old && now && old.files !== now.files && old.scenario !== now.scenario
    ? "The scenario's own settings were changed along with the files that it reads, and could hide their cost. That takes a new baseline."
    : undefined;
}

/** A change may also have edited the work, prices or budget, so each is taken at whichever side is stricter. */
export async function beforeIn(stored: Snapshot, current: Snapshot, work: GateWork, after: Side): Promise<Before> {
  const { variant, result } = after;
  const isVersion1 = !stored.agent;
  const unrecorded = Object.entries(after.inputs).filter(([input]) => isVersion1 && NOT_IN_VERSION_1.test(input));
  const inputs = { ...stored.inputs, ...Object.fromEntries(unrecorded) };
  const changed = changedInputs(inputs, after.inputs).flatMap(({ input }) => (/^budget\./.test(input) ? [] : input));
  const changedSetup = changed.filter((input) => !WORK_INPUTS.test(input) && !PRICING_INPUTS.test(input));
  const agent = stored.agent ?? restoredAgent(stored, variant.agent, changed);

  const fromTokens: Before['costs'] = [priceSnapshot(stored), priceSnapshot(current)];
  const storedUsd = fromTokens[0].usd;
  const replayed = changed.length > 0 || isVersion1 ? await replayBoth(work, variant, stored, agent) : undefined;
  const onSameWork = replayed ?? fromTokens;
  const [byTokens, byReplay] = [fromTokens, onSameWork].map((costs) => increaseOf(...costs).increasePercent);
  // Stored tokens can't be compared if they are from other traces, or from version 1's older replay.
  const hasNewTraces = changed.includes('traces');
  const mustReplay = hasNewTraces || (isVersion1 && changed.every((input) => RESTORABLE_FROM_VERSION_1.test(input)));
  const usesReplay = mustReplay || byReplay > byTokens + 1e-3;
  const usdAtStoredPrices = mustReplay ? onSameWork[1].usd : storedUsd * (1 + byReplay / 100);

  const asJson = (value: unknown): unknown => JSON.parse(JSON.stringify(value));
  const hasNewSetup = isVersion1 ? changedSetup.length > 0 : !isDeepStrictEqual(asJson(agent), asJson(variant.agent));
  const hasLessWork = hasNewTraces
    ? (current.recordedCalls ?? 0) < (stored.recordedCalls ?? 0)
    : changed.some((input) => WORK_INPUTS.test(input)) && onSameWork[0].usd < storedUsd;
  return {
    label: 'baseline',
    budget: stricterOf(variant.keys.budget, inputs),
    // The release that wrote version 1 may have missed an overflow that its setup already had.
    tolerated: { problem: isVersion1 ? replayed?.[0].problem : undefined },
    ceilingScale: usesReplay && result.usd > 0 ? Math.max(1, usdAtStoredPrices / result.usd) : 1,
    agent,
    inputs,
    unpriced: stored.unpriced,
    otherUnpriced: newlyRated(variant.priceOverrides.models, new PriceList(stored.prices)).map(describeNewRates),
    gatedProfiles: profilesGatedIn(work.builder.scenario.folder, DISK),
    costs: usesReplay ? onSameWork : fromTokens,
    replays: replayed,
    priceChangeUsd: Math.abs(storedUsd - stored.usd) > ROUNDING_USD ? storedUsd - stored.usd : 0,
    objections: [
      hasLessWork &&
        hasNewSetup &&
        'The work was cut and the setup was changed at once, so the change cannot be judged. Make them two changes.',
      hiddenFileChange(stored, current),
    ].filter((text) => typeof text === 'string'),
    toTakeBack: () => changedSetup,
  };
}
