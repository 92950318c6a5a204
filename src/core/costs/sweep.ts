import { least } from 'd3-array';
import { withStandIns } from '../../pricing/derived-prices.js';
import { canonicalModel } from '../../pricing/model-id.js';
import { type HistoryFacts, historyFacts, requireReplayable } from '../audit/history.js';
import { recordedAndReplayed, type Timeline } from '../audit/timeline.js';
import type { Calibration } from '../calibrate/calibrate.js';
import { fixedRange } from '../calibrate/rediscovery.js';
import { calibrateWork, type ReplayChoices, type Work } from '../calibrate/work.js';
import type { Config } from '../config/config.js';
import { billFor, configure, limitUnder } from '../config/configure.js';
import { checkWindow, resolveWindow, type WindowSetting } from '../replay/profile.js';
import type { Bill } from '../replay/tally.js';
import type { Trace } from '../trace/trace.js';
import { percentSaved } from './curve.js';
import { evaluate } from './evaluate.js';
import { isExtrapolated, largestContext } from './reach.js';
import { windowGrid } from './windows.js';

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
  /** The rest of the config, which is the same at every window. */
  config?: Config;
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

/** `auto` is each session's default, so it is no one size. */
function billsAt(work: Work, config: Config, settings: readonly WindowSetting[]): Bill[] {
  const windows = settings.filter((window) => window !== 'auto');
  const levels = fixedRange(work.calibration.range.likely);
  const bills = windows.length > 0 ? evaluate(work, config, { windows, levels, asOne: true }).bills : [];
  return settings.map((window) =>
    window === 'auto' ? billFor(work, { ...config, window }) : bills[windows.indexOf(window)],
  );
}

export function sweepOf(trace: Trace, inputs: SweepInputs): WindowSweep {
  const { profile, prices, model, config = {} } = inputs;
  requireReplayable(trace);
  for (const window of inputs.windows ?? []) checkWindow(window, profile);
  const work = calibrateWork(trace, inputs);
  const { workload, rules } = configure(work, config);
  const limitTokens = limitUnder(work, { workload, rules });
  const settings = inputs.windows ?? roundWindows(windowGrid(profile, limitTokens));
  const bills = billsAt(work, config, settings);
  const mainModel = canonicalModel(work.mainModel);
  const pricedLike = prices.standInFor?.(mainModel);
  const compared = pricedLike ? billsAt(work, { ...config, prices: withStandIns(prices) }, settings) : bills;
  const cheapest = least(compared, ({ usd, thrashes }) => (thrashes > 0 ? Infinity : usd)) ?? compared[0];
  const largestTokens = largestContext(trace, model);
  const rows = settings.map((setting, i) => {
    const window = resolveWindow(setting, profile, limitTokens, mainModel);
    const changePercent = cheapest.usd > 0 ? -percentSaved(cheapest.usd, compared[i].usd) || 0 : undefined;
    return { window, ...bills[i], changePercent, extrapolated: isExtrapolated(window, profile, largestTokens) };
  });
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
