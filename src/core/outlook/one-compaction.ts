import { noTokens, type Rates, usdOf } from '../../pricing/tokens.js';
import { contextsOf, replay } from '../replay/replay.js';
import type { ReplayRules } from '../replay/rules.js';
import type { Bill } from '../replay/tally.js';
import { CONTEXT_ONLY, EXPIRED, emptySteps, emptyWorkload, type WorkModel, workThread } from '../workload/workload.js';

/** A context as it stands, with no history behind it. */
export interface Moment {
  billing: WorkModel;
  contextTokens: number;
  /** What the next call adds. */
  roundTokens: number;
  prefixTokens: number;
  /** `WRITES_5M`, `WRITES_1H`, or 0 for an implicit cache. */
  writes: number;
  warm: boolean;
}

export interface CompactionPrice {
  /** The next call as it is, and with a compaction before it and the re-discovery after. Neither has the call's output. */
  kept: Bill;
  compacted: Bill;
  /** The context once re-discovery is over. */
  landingTokens: number;
}

/** What compacting now would cost, from the engine. */
export function priceCompaction(
  moment: Moment,
  { profile, prices, assumptions }: Omit<ReplayRules, 'policies'>,
): CompactionPrice {
  const { contextTokens, roundTokens, prefixTokens, writes } = moment;
  const steps = emptySteps(2);
  steps.growth.set([contextTokens, roundTokens]);
  steps.flags.set([writes | CONTEXT_ONLY, writes | (moment.warm ? 0 : EXPIRED)]);
  const threads = [
    workThread({ start: 0, end: 2, session: 0, subagent: false, prefixTokens: Math.min(prefixTokens, contextTokens) }),
  ];
  const workload = { ...emptyWorkload(), steps, threads, models: [moment.billing] };
  const rules = { profile, prices, assumptions, policies: [], trigger: 0 };
  return {
    kept: replay(workload, { ...rules, trigger: undefined }),
    compacted: replay(workload, rules),
    landingTokens: contextsOf(workload, rules, threads[0])[1].tokens,
  };
}

/** After how many calls the smaller context has saved what a compaction cost. Undefined means never. */
export function paybackCalls(costUsd: number, droppedTokens: number, rates: Rates): number | undefined {
  const savedPerCall = usdOf({ ...noTokens(), cacheRead: droppedTokens }, rates);
  return savedPerCall > 0 ? Math.max(0, Math.ceil(costUsd / savedPerCall)) : undefined;
}
