import { least } from 'd3-array';
import { withStandIns } from '../../pricing/derived-prices.js';
import { type HistoryFacts, historyFacts, requireReplayable } from '../audit/history.js';
import { recordedAndReplayed, type Timeline } from '../audit/timeline.js';
import type { Calibration } from '../calibrate/calibrate.js';
import { fixedRange } from '../calibrate/rediscovery.js';
import { busiestModel, type CalibratedWork, calibrateWork, mainLimit, type ReplayChoices } from '../calibrate/work.js';
import type { Config } from '../config.js';
import type { Ttl } from '../replay/cache.js';
import { checkWindow, resolveWindow, type WindowSetting } from '../replay/profile.js';
import { replay } from '../replay/replay.js';
import { withWindow } from '../replay/rules.js';
import type { Bill } from '../replay/tally.js';
import type { Trace } from '../trace/trace.js';
import { percentSaved } from './choice/curve.js';
import { windowGrid } from './choice/windows.js';
import { configure } from './configure.js';
import { evaluate } from './evaluate.js';
import { isExtrapolated, largestContext } from './evidence.js';

export interface WindowRow extends Bill {
  window: number;
  /** Against the cheapest of the windows. For a model that is newer than the prices, it is all that is known. */
  changePercent?: number;
  /** Its trigger is above any recorded context, so it rests on work that was done under a smaller window. */
  extrapolated: boolean;
}

export interface SweepInputs extends ReplayChoices {
  /** By default, about a dozen across the client's range. */
  windows?: readonly WindowSetting[];
  /** The main thread's, in place of the recorded one. */
  ttl?: Ttl;
}

export interface WindowSweep {
  profile: string;
  windows: WindowRow[];
  /** The percentages take a model with no price to have the ratios of this one. */
  pricedLike?: string;
  calibration: Calibration;
  history: HistoryFacts;
  /** The longest session, as recorded and at the cheapest of the windows. */
  timelines: Timeline[];
}

const ROUND_WINDOWS = [40, 60, 80, 100, 120, 150, 180, 200, 250, 300, 400, 500, 700].map(
  (thousands) => thousands * 1000,
);

/** The round ones among the windows, and the largest. */
export function roundWindows(windows: readonly number[]): number[] {
  return windows.filter((window, i) => ROUND_WINDOWS.includes(window) || i === windows.length - 1);
}

/** `auto` is each session's own default, so it is no one size. */
function billsAt(work: CalibratedWork, config: Config, settings: readonly WindowSetting[]): Bill[] {
  const windows = [...new Set(settings.filter((window) => window !== 'auto'))].sort((a, b) => a - b);
  const levels = fixedRange(work.rules.assumptions.rediscovery);
  const bills = windows.length > 0 ? evaluate(work, config, { windows, levels, asOne: true }).bills : [];
  const { workload, rules } = configure(work, config);
  return settings.map((window) =>
    window === 'auto' ? replay(workload, withWindow(rules, window)) : bills[windows.indexOf(window)],
  );
}

export function sweepOf(trace: Trace, inputs: SweepInputs): WindowSweep {
  const { profile, prices, model, ttl } = inputs;
  requireReplayable(trace);
  for (const window of inputs.windows ?? []) checkWindow(window, profile);
  const work = calibrateWork(trace, inputs);
  const limitTokens = mainLimit(work);
  const settings = inputs.windows ?? roundWindows(windowGrid(profile, limitTokens));
  const bills = billsAt(work, { ttl }, settings);
  const mainModel = work.model ?? busiestModel(trace);
  const pricedLike = prices.standInFor?.(mainModel);
  const compared = pricedLike
    ? billsAt({ ...work, rules: { ...work.rules, prices: withStandIns(prices) } }, { ttl }, settings)
    : bills;
  const cheapest = least(compared, ({ usd, thrashes }) => (thrashes > 0 ? Infinity : usd)) ?? compared[0];
  const largestTokens = largestContext(trace, model);
  const rows = settings.map((setting, i) => {
    const window = resolveWindow(setting, profile, limitTokens, mainModel);
    const changePercent = cheapest.usd > 0 ? -percentSaved(cheapest.usd, compared[i].usd) || 0 : undefined;
    return { window, ...bills[i], changePercent, extrapolated: isExtrapolated(window, profile, largestTokens) };
  });
  const { workload, rules } = configure(work, { ttl });
  return {
    profile: profile.name,
    windows: rows,
    pricedLike,
    calibration: work.calibration,
    history: historyFacts(trace, prices),
    timelines:
      rows.length > 0
        ? recordedAndReplayed(trace, workload, rules, rows[compared.indexOf(cheapest)].window, work.model)
        : [],
  };
}
