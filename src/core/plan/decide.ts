import { min } from 'd3-array';
import { withTtl } from '../calibrate/work.js';
import { TTLS, type Ttl } from '../replay/cache.js';
import { type ReplayRules, withWindow } from '../replay/rules.js';
import { replayWindows } from '../replay/windows.js';
import type { Workload } from '../workload/workload.js';
import { bestAtLevel, type Choice, choose } from './choose.js';
import { type Plan, type Survey, survey } from './groups.js';
import { percentSaved, type SessionCosts, savingInterval, sessionCosts } from './interval.js';

export const MIN_SAVING_PERCENT = 2;
export const MIN_SESSIONS_FOR_INTERVAL = 8;

const PROMISING_RATIO = 1.1;

export interface Setting {
  window: number;
  /** Undefined where the client has no choice of TTL, or the logs can't judge one. */
  ttl: Ttl | undefined;
}

export interface Decision {
  /** The best setting found, whether or not it is worth changing to. */
  candidate: Setting;
  isWorthIt: boolean;
  choice: Choice;
  /** At the current TTL, and at the candidate's. */
  now: Survey;
  after: Survey;
  savingPercent: number;
  /** Missing when too few sessions differ between the two settings. */
  interval?: [number, number];
  differingSessions: number;
  /** How much more the TTL that was not chosen costs, at its own cheapest window. */
  otherTtl?: { ttl: Ttl; extraPercent: number };
}

function usdAt({ windows, curves }: Survey, window: number): number {
  return curves.likely[windows.indexOf(window)];
}

interface Question {
  workload: Workload;
  rules: ReplayRules;
  plan: Plan;
  current: Setting;
  now: Survey;
  /** The cost of each session under the current setting. */
  old: SessionCosts;
}

function costsAt(
  { workload, rules, plan }: Pick<Question, 'workload' | 'rules' | 'plan'>,
  { window, ttl }: Setting,
): SessionCosts {
  return sessionCosts(workload, withWindow(withTtl(rules, ttl), window), plan.levels);
}

/** Weighs a candidate against the current setting. `after` is the survey at the candidate's TTL. */
function weigh(question: Question, after: Survey, candidate: Setting): Omit<Decision, 'choice'> {
  const { plan, current, now, old } = question;
  const savingPercent = percentSaved(usdAt(now, current.window), usdAt(after, candidate.window));
  const changed = costsAt(question, candidate);
  // A new TTL changes every session, which must not vouch for a window that few of them reach.
  const changesBoth = candidate.window !== current.window && candidate.ttl !== current.ttl;
  const [, compared] = changesBoth ? costsAt(question, { ...candidate, window: current.window }) : old;
  const differingSessions = compared.filter((usd, i) => Math.abs(usd - changed[1][i]) > usd * 1e-9).length;
  const interval =
    differingSessions >= MIN_SESSIONS_FOR_INTERVAL ? savingInterval(old, changed, plan.levels) : undefined;
  return {
    candidate,
    isWorthIt: savingPercent >= MIN_SAVING_PERCENT && (interval === undefined || interval[0] > 0),
    now,
    after,
    savingPercent,
    interval: interval && [Math.min(interval[0], savingPercent), Math.max(interval[1], savingPercent)],
    differingSessions,
  };
}

function decideAt(question: Question, ttl: Ttl | undefined): Decision {
  const { workload, rules, plan, current, now } = question;
  const after = ttl === current.ttl ? now : survey(workload, withTtl(rules, ttl), plan);
  const choice = choose(plan.candidates, after.curves);
  const { best } = choice;
  const weighed = (window: number): Decision => ({ ...weigh(question, after, { window, ttl }), choice });
  const windowAddsLittle = percentSaved(usdAt(after, current.window), usdAt(after, best)) < MIN_SAVING_PERCENT;
  const decision = weighed(ttl !== current.ttl && windowAddsLittle ? current.window : best);
  // Where the best window could lose to heavy re-discovery, a smaller step may still be a sure gain.
  const cautious = bestAtLevel(plan.candidates, after.curves, 'high');
  if (decision.isWorthIt || windowAddsLittle || cautious <= best || cautious >= current.window) return decision;
  const fallback = weighed(cautious);
  return fallback.isWorthIt && fallback.interval ? fallback : decision;
}

function cheapestUsd(bills: Survey['bills']): number {
  return min(bills, (bill) => (bill.thrashes > 0 ? undefined : bill.usd)) ?? Infinity;
}

/** Searches the window and the TTL together, and says whether the evidence supports a change. */
export function decide(workload: Workload, rules: ReplayRules, current: Setting, plan: Plan): Decision {
  const now = survey(workload, withTtl(rules, current.ttl), plan);
  const old = costsAt({ workload, rules, plan }, current);
  const at = (ttl: Ttl | undefined): Decision => decideAt({ workload, rules, plan, current, now, old }, ttl);
  const other = TTLS.find((ttl) => ttl !== current.ttl);
  if (!current.ttl || !other || !plan.searchesTtl) return at(current.ttl);

  const ownUsd = cheapestUsd(now.bills);
  // A first look at the other TTL needs only the windows that could be its cheapest.
  const promising = now.windows.filter((_, i) => now.bills[i].usd <= ownUsd * PROMISING_RATIO);
  const otherUsd = cheapestUsd(replayWindows(workload, withTtl(rules, other), promising));
  const switched = percentSaved(ownUsd, otherUsd) >= MIN_SAVING_PERCENT ? at(other) : undefined;
  if (switched?.isWorthIt)
    return { ...switched, otherTtl: { ttl: current.ttl, extraPercent: -percentSaved(otherUsd, ownUsd) } };
  return { ...at(current.ttl), otherTtl: { ttl: other, extraPercent: -percentSaved(ownUsd, otherUsd) || 0 } };
}
