import { withStandIns } from '../../../pricing/derived-prices.js';
import type { Work } from '../../calibrate/work.js';
import { calibrateWork } from '../../calibrate/work.js';
import type { Config } from '../../config/config.js';
import { withHalfLeftOpen } from '../../workload/left-open.js';
import { withThreads } from '../../workload/workload.js';
import { DOLLARS } from '../bills.js';
import type { ModelInUse, Person } from '../person.js';
import { callsIn, recentSessions } from './recent.js';

/** What a window is chosen on. */
export interface Basis {
  work: Work;
  config: Config & { window: number };
  limitTokens: number;
  /** How many calls the work holds. */
  calls: number;
  /** The whole history as a multiple of this work, so that a heavy user keeps their weight in a team. */
  weight: number;
}

/** A person's history, or the recent part of a long one: on the model, where each model has a window, and otherwise as it is priced. */
export function basisFor(
  { whole, config, choices, activity }: Person,
  { name, model, limitTokens, window }: ModelInUse,
  unit = DOLLARS,
): Basis {
  const move = choices.profile.hasWindowPerModel && { model: name, onlyFrom: undefined, limitTokens };
  const prices = withStandIns(choices.prices);
  const work = calibrateWork(whole.trace, { ...choices, ...move, prices }, whole.recorded);
  const overriding = new Set(config.projectWindows?.flatMap((one) => (one.model === model ? one.project : [])));
  // The search replays parts of this work, which must all leave the same sessions open.
  const all = withHalfLeftOpen(work.workload, work.profile);
  const governed = withThreads(all, ({ recorded }) => !overriding.has(recorded?.project ?? ''));
  const full = overriding.size > 0 ? governed : all;
  const recent = recentSessions({ ...work, workload: full }, whole.trace.calls);
  const isRecent = ({ session }: { session: number }): boolean => recent?.has(session) ?? true;
  const workload = { ...full, threads: full.threads.filter(isRecent), fixedCalls: full.fixedCalls.filter(isRecent) };
  return {
    work: { ...work, prices: unit(prices), mainModel: name, workload },
    config: {
      ...config,
      window,
      windowModel: config.windowModel && model,
      projectWindows: undefined,
      leavesHalfOpen: false,
    },
    limitTokens,
    calls: recent ? callsIn(workload.threads) : activity.calls,
    weight: recent ? callsIn(full.threads) / callsIn(workload.threads) : 1,
  };
}
