import { least, max } from 'd3-array';
import { canonicalModel, tokenMultiple } from '../../pricing/model-id.js';
import { type HistoryFacts, historyFacts, requireReplayable } from '../audit/history.js';
import { recordedAndReplayed, type Timeline } from '../audit/timeline.js';
import type { Calibration } from '../calibrate/calibrate.js';
import { type CalibratedWork, type ReplayChoices, study } from '../calibrate/work.js';
import { checkWindow, type Profile, resolveWindow, type WindowSetting } from '../replay/profile.js';
import { type Bill, limitOf } from '../replay/tally.js';
import { replayWindows } from '../replay/windows.js';
import { contextAt, isConversation, type Trace } from '../trace/trace.js';
import { windowGrid } from './curves.js';

export interface WindowRow extends Bill {
  window: number;
  /** Its trigger is above any recorded context, so it rests on work that was done under a smaller window. */
  extrapolated: boolean;
}

export interface SweepInputs extends ReplayChoices {
  /** By default, about a dozen across the client's range. */
  windows?: readonly WindowSetting[];
}

export interface WindowSweep {
  profile: string;

  windows: WindowRow[];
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

/** The limit of the roomiest model that a main thread runs on. */
export function mainLimit({ workload, rules }: Pick<CalibratedWork, 'workload' | 'rules'>): number {
  const { steps, threads, models } = workload;
  const main = threads.filter(({ subagent }) => !subagent);
  const used = new Set(
    (main.length > 0 ? main : threads).flatMap(({ start, end }) => [steps.model[start], steps.model[end - 1]]),
  );
  return (
    max(used, (index) => limitOf(models[index], rules.prices, rules.profile)) ?? rules.profile.limitOf('', undefined)
  );
}

/** In the tokens of `model`, if the history is to be moved to one. */
export function largestContext({ calls, models, threads }: Trace, model?: string): number {
  const multiples = models.map((recorded) => (model ? tokenMultiple(recorded, canonicalModel(model)) : 1));
  let largest = 0;
  for (const { start, end } of threads.filter(isConversation)) {
    for (let row = start; row < end; row++)
      largest = Math.max(largest, contextAt(calls, row) * multiples[calls.model[row]]);
  }
  return Math.round(largest);
}

export function windowRows(
  windows: readonly number[],
  bills: Bill[],
  profile: Profile,
  largestTokens: number,
): WindowRow[] {
  // A history that compacted at this very window stops just short of its trigger.
  const reach = largestTokens * 1.05 + profile.reserveTokens;
  return windows.map((window, i) => ({ window, ...bills[i], extrapolated: window > reach }));
}

/** What a history would have cost at each window. */
export function sweepOf(trace: Trace, options: SweepInputs): WindowSweep {
  requireReplayable(trace);
  const prepared = study(trace, options);
  const { workload, rules, calibration } = prepared;
  const { profile } = rules;
  const limitTokens = mainLimit(prepared);
  for (const window of options.windows ?? []) checkWindow(window, profile);
  const windows =
    options.windows?.map((window) => resolveWindow(window, profile, limitTokens, '')) ??
    roundWindows(windowGrid(profile, limitTokens));
  const rows = windowRows(
    windows,
    replayWindows(workload, rules, windows),
    profile,
    largestContext(trace, options.model),
  );
  const cheapest = least(rows, ({ usd, thrashes }) => (thrashes > 0 ? Infinity : usd))?.window ?? limitTokens;
  return {
    profile: profile.name,

    windows: rows,
    calibration,
    history: historyFacts(trace, rules.prices),
    timelines: recordedAndReplayed(trace, workload, rules, cheapest, options.model && canonicalModel(options.model)),
  };
}
