import { recordedAndReplayed } from '../audit/timeline.js';
import { type CalibratedWork, withTtl } from '../calibrate/work.js';
import type { Trace } from '../trace/trace.js';
import { bestAtLevel } from './choose.js';
import { LEVELS } from './curves.js';
import type { Decision, Setting } from './decide.js';
import { backtest, people, type Survey } from './groups.js';
import type { Evidence } from './recommendation.js';
import { mainLimit, type WindowRow, windowRows } from './sweep.js';

/** The figures behind a decision, for the setting that it led to. */
export function evidenceFor(
  trace: Trace,
  prepared: CalibratedWork & { largestTokens: number },
  model: string,
  current: Setting,
  chosen: Setting,
  decision: Decision,
): Evidence {
  const { workload, rules, calibration } = prepared;
  const { now, after: advised, choice } = decision;
  const rowsOf = ({ windows, bills }: Survey): WindowRow[] =>
    windowRows(windows, bills, rules.profile, prepared.largestTokens);
  const rowAt = (own: Survey, window: number): WindowRow => rowsOf(own)[own.windows.indexOf(window)];
  return {
    best: decision.candidate.window,
    cheapest: choice.cheapest,
    near: choice.near,
    bestSavingPercent: decision.savingPercent,
    interval: decision.interval,
    differingSessions: decision.differingSessions,
    before: rowAt(now, current.window),
    after: rowAt(advised, chosen.window),
    otherTtl: decision.otherTtl,
    curve: rowsOf(advised)
      .map((row, i) => ({ ...row, lowUsd: advised.curves.low[i], highUsd: advised.curves.high[i] }))
      .filter(({ window }) => window === current.window || advised.candidates.includes(window))
      .sort((a, b) => a.window - b.window),
    sensitivity: LEVELS.map((level) => ({
      ...calibration.range[level],
      window: bestAtLevel(advised.candidates, advised.curves, level),
    })),
    backtest: backtest(now, current.window, rules.profile.defaultWindow(mainLimit(prepared), '')),
    people: people(advised, chosen.window, current.window),
    calibration,
    timelines: recordedAndReplayed(trace, workload, withTtl(rules, chosen.ttl), chosen.window, model),
  };
}
