import { group, quantile, sum } from 'd3-array';
import { addTokens } from '../../pricing/tokens.js';
import { addTo, recordOf } from '../../support/collections.js';
import { DAY_SECONDS } from '../../support/time.js';
import type { RediscoveryRange } from '../calibrate/rediscovery.js';
import type { ReplayRules } from '../replay/rules.js';
import { type Bill, CAUSES, COUNTERS } from '../replay/tally.js';
import type { Trace } from '../trace/trace.js';
import type { Workload, WorkThread } from '../workload/workload.js';
import { choose } from './choose.js';
import { type Curves, curveMaker, LEVELS } from './curves.js';
import { percentSaved } from './interval.js';

/** The curves of one person's earlier or later sessions. Curves add up, so one pass serves every question. */
interface Group {
  person: string | undefined;
  later: boolean;
  curves: Curves;
}

export interface Survey {
  /** Candidates first, then any other window that has to be priced. */
  windows: number[];
  candidates: number[];
  groups: Group[];
  curves: Curves;
  /** At the likely re-discovery. */
  bills: Bill[];
}

export interface Plan {
  candidates: number[];
  /** Windows to price as well, which can't be chosen. */
  others: number[];
  levels: RediscoveryRange;
  later: Set<number>;
  searchesTtl: boolean;
}

const MIN_SESSIONS_TO_BACKTEST = 4;

/** The sessions that make up the later half of the calls. */
export function laterSessions(trace: Trace, { threads }: Workload): Set<number> {
  const calls = new Map<number, number>();
  const days = new Map<number, number>();
  for (const { session, start, end } of threads) {
    addTo(calls, session, end - start);
    days.set(session, Math.min(days.get(session) ?? Infinity, Math.floor(trace.calls.time[start] / DAY_SECONDS)));
  }
  const later = new Set<number>();
  if (calls.size < MIN_SESSIONS_TO_BACKTEST) return later;
  let left = sum(calls.values()) / 2;
  for (const [session] of [...days].sort((a, b) => b[1] - a[1] || a[0] - b[0]).slice(0, -1)) {
    if (left <= 0) break;
    later.add(session);
    left -= calls.get(session) ?? 0;
  }
  return later;
}

function addBill(total: Bill, more: Bill): void {
  for (const name of COUNTERS) total[name] += more[name];
  for (const cause of CAUSES) total.byCause[cause] += more.byCause[cause];
  total.usd += more.usd;
  addTokens(total.tokens, more.tokens);
  for (const model of more.unpriced) if (!total.unpriced.includes(model)) total.unpriced.push(model);
}

function addCurves(groups: readonly Group[]): Curves {
  const { thrashes } = groups[0].curves;
  return {
    ...recordOf(LEVELS, (level) => thrashes.map((_, i) => sum(groups, ({ curves }) => curves[level][i]))),
    thrashes: thrashes.map((_, i) => groups.some(({ curves }) => curves.thrashes[i])),
  };
}

export function survey(workload: Workload, rules: ReplayRules, plan: Plan): Survey {
  const { candidates } = plan;
  const windows = [...new Set([...candidates, ...plan.others])];
  const isLater = (thread: WorkThread): boolean => plan.later.has(thread.session);
  const curvesOf = curveMaker(workload, rules, windows, plan.levels);
  const groups: Group[] = [];
  const bills: Bill[] = [];
  const onBill = (bill: Bill, i: number): void => {
    if (bills[i]) addBill(bills[i], bill);
    else bills[i] = { ...bill, byCause: { ...bill.byCause }, tokens: { ...bill.tokens }, unpriced: [...bill.unpriced] };
  };
  for (const [person, halves] of group(workload.threads, (thread) => thread.recorded?.person, isLater)) {
    for (const [later, threads] of halves) {
      groups.push({
        person,
        later,
        curves: curvesOf({ threads, onBill }),
      });
    }
  }
  return { windows, candidates, groups, curves: addCurves(groups), bills };
}

export interface Backtest {
  /** Chosen on the earlier half alone. */
  window: number;
  /** What that choice saves on the later half, against the current setting. */
  savingPercent: number;
  /** The later half's cost under that choice and under others. */
  laterUsd: { chosen: number; current: number; fixed200k: number; default: number };
}

export const FIXED_WINDOW = 200_000;

export function backtest(
  { windows, candidates, groups }: Survey,
  current: number,
  fallback: number,
): Backtest | undefined {
  const [earlier, later] = [false, true].map((half) => groups.filter((one) => one.later === half));
  if (earlier.length === 0 || later.length === 0) return undefined;
  const window = choose(candidates, addCurves(earlier)).best;
  const { likely } = addCurves(later);
  const at = (one: number): number => likely[windows.indexOf(one)];
  const laterUsd = { chosen: at(window), current: at(current), fixed200k: at(FIXED_WINDOW), default: at(fallback) };
  return { window, savingPercent: percentSaved(laterUsd.current, laterUsd.chosen), laterUsd };
}

export interface People {
  /** Dearest first. `usd` is at the shared window. */
  each: { person: string; window: number; usd: number; savingPercent: number }[];
  /** The tenth and ninetieth percentile of people's own best windows. */
  spread: [number, number];
  /** What a setting per person would save beyond the shared one. It is chosen and scored on the same work. */
  extraSavingPercent: number;
}

export function people({ windows, candidates, groups }: Survey, shared: number, current: number): People | undefined {
  const named = group(groups, ({ person }) => person ?? 'unnamed');
  if (named.size < 2) return undefined;
  const rows = Array.from(named, ([person, own]) => {
    const curves = addCurves(own);
    const window = choose(candidates, curves).best;
    const at = (one: number): number => curves.likely[windows.indexOf(one)];
    return {
      person,
      window,
      usd: at(shared),
      savingPercent: percentSaved(at(current), at(shared)),
      ownUsd: at(window),
    };
  }).sort((a, b) => b.usd - a.usd);
  const windowAt = (share: number): number => Math.round((quantile(rows, share, (row) => row.window) ?? 0) / 1e4) * 1e4;
  return {
    each: rows.map(({ ownUsd: _, ...row }) => row),
    spread: [windowAt(0.1), windowAt(0.9)],
    extraSavingPercent: percentSaved(
      sum(rows, (row) => row.usd),
      sum(rows, (row) => Math.min(row.usd, row.ownUsd)),
    ),
  };
}
