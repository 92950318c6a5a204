import { sum } from 'd3-array';
import { addTo } from '../../../support/collections.js';
import type { Work } from '../../calibrate/work.js';
import { type Curve, curveOf, percentSaved, smoothed, usdAt } from '../../costs/curve.js';
import type { CostBySession } from '../../costs/evaluate.js';
import { chooseWindow } from './choose.js';
import type { Costs } from './costs.js';

export const FIXED_WINDOW = 200_000;
const MIN_SESSIONS = 4;

export interface Backtest {
  /** Chosen on the earlier half alone. */
  window: number;
  /** What that choice saves on the later half, against the current window. */
  savingPercent: number;
  /** What a fixed 200k saves there. */
  fixedSavingPercent: number;
}

/** The sessions that make up the later half of the calls. Empty when there are too few to split. */
export function laterSessions({ workload, startDays }: Pick<Work, 'workload' | 'startDays'>): Set<number> {
  const calls = new Map<number, number>();
  for (const { session, start, end } of workload.threads) addTo(calls, session, end - start);
  const later = new Set<number>();
  if (calls.size < MIN_SESSIONS) return later;
  const dayOfSession = (session: number): number => startDays?.get(session) ?? 0;
  let left = sum(calls.values()) / 2;
  for (const session of [...calls.keys()].sort((a, b) => dayOfSession(b) - dayOfSession(a)).slice(0, -1)) {
    if (left <= 0) break;
    later.add(session);
    left -= calls.get(session) ?? 0;
  }
  return later;
}

/** Chooses a window on the earlier sessions by the rule that ships, and prices it on the later ones. */
export function backtest(
  table: CostBySession,
  later: ReadonlySet<number>,
  rule: { score(curve: Curve): Curve; candidates: readonly number[]; current: number },
): Backtest | undefined {
  if (later.size === 0) return undefined;
  const earlier = new Set(table.sessions.filter((session) => !later.has(session)));
  const window = chooseWindow(
    rule.score(smoothed(curveOf(table, { sessions: earlier }))),
    rule.candidates,
    rule.current,
  );
  const paid = curveOf(table, { sessions: later });
  const saving = (other: number): number => percentSaved(usdAt(paid, rule.current), usdAt(paid, other));
  return { window, savingPercent: saving(window), fixedSavingPercent: saving(FIXED_WINDOW) };
}

export function backtestOf(costs: Costs, candidates: readonly number[]): Backtest | undefined {
  const { work, config } = costs.basis;
  const score = (curve: Curve): Curve => costs.score({}, curve);
  return backtest(costs.table({}), laterSessions(work), { score, candidates, current: config.window });
}
