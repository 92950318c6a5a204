import { withStandIns } from '../../../pricing/derived-prices.js';
import type { Work } from '../../calibrate/work.js';
import { calibrateWork } from '../../calibrate/work.js';
import type { Config } from '../../config/config.js';
import { withHalfLeftOpen } from '../../workload/left-open.js';
import { withThreads } from '../../workload/workload.js';
import { DOLLARS } from '../bills.js';
import type { ModelInUse, Person } from '../person.js';

/** What a window is chosen on. */
export interface Basis {
  work: Work;
  config: Config & { window: number };
  limitTokens: number;
}

/** All of a person's history: on the model, where each model has a window, and otherwise as it is priced. */
export function basisFor(
  { whole, config, choices }: Person,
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
  return {
    work: { ...work, prices: unit(prices), mainModel: name, workload: overriding.size > 0 ? governed : all },
    config: {
      ...config,
      window,
      windowModel: config.windowModel && model,
      projectWindows: undefined,
      leavesHalfOpen: false,
    },
    limitTokens,
  };
}
