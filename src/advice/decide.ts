import { min } from 'd3-array';
import { TTLS, type Ttl } from '../replay/cache.js';
import type { Setup } from '../replay/engine.js';
import { replayWindows, withWindow } from '../replay/windows.js';
import type { Workload } from '../replay/workload.js';
import { type Choice, choose } from './choose.js';
import { type Survey, survey } from './groups.js';
import { percentSaved, savingInterval, sessionCosts } from './interval.js';
import { withTtl } from './study.js';

export const MIN_SAVING_PERCENT = 2;
export const MIN_SESSIONS_FOR_INTERVAL = 8;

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

export function usdAt({ windows, curves }: Survey, window: number): number {
  return curves.likely[windows.indexOf(window)];
}

/** Searches the window and the TTL together, and says whether the evidence supports a change. */
export function decide(
  workload: Workload,
  setup: Setup,
  current: Setting,
  plan: Parameters<typeof survey>[2],
): Decision {
  const now = survey(workload, withTtl(setup, current.ttl), plan);
  let [after, ttl] = [now, current.ttl];
  let otherTtl: Decision['otherTtl'];
  const alternative = current.ttl && TTLS.find((one) => one !== current.ttl);
  if (current.ttl && alternative) {
    const calm = (bills: Survey['bills']): number =>
      min(bills, (bill) => (bill.thrashes > 0 ? undefined : bill.usd)) ?? Infinity;
    const [ownUsd, otherUsd] = [now.bills, replayWindows(workload, withTtl(setup, alternative), now.windows)].map(calm);
    const switches = percentSaved(ownUsd, otherUsd) >= MIN_SAVING_PERCENT;
    if (switches) [after, ttl] = [survey(workload, withTtl(setup, alternative), plan), alternative];
    otherTtl = switches
      ? { ttl: current.ttl, extraPercent: -percentSaved(otherUsd, ownUsd) }
      : { ttl: alternative, extraPercent: -percentSaved(ownUsd, otherUsd) || 0 };
  }

  const choice = choose(plan.candidates, after.curves);
  const windowAddsLittle = percentSaved(usdAt(after, current.window), usdAt(after, choice.best)) < MIN_SAVING_PERCENT;
  const candidate = { window: ttl !== current.ttl && windowAddsLittle ? current.window : choice.best, ttl };
  const under = (setting: Setting): Setup => withWindow(withTtl(setup, setting.ttl), setting.window);
  const savingPercent = percentSaved(usdAt(now, current.window), usdAt(after, candidate.window));

  // A new TTL changes every session, which must not vouch for a window that few of them reach.
  const compared = candidate.window === current.window ? current : { ...candidate, window: current.window };
  const [before, changed] = [compared, candidate].map((setting) => sessionCosts(workload, under(setting)));
  const differingSessions = before.filter((usd, i) => Math.abs(usd - changed[i]) > usd * 1e-9).length;
  const interval =
    differingSessions >= MIN_SESSIONS_FOR_INTERVAL
      ? savingInterval(workload, under(current), under(candidate), plan.levels)
      : undefined;
  return {
    candidate,
    isWorthIt: savingPercent >= MIN_SAVING_PERCENT && (interval === undefined || interval[0] > 0),
    choice,
    now,
    after,
    savingPercent,
    interval: interval && [Math.min(interval[0], savingPercent), Math.max(interval[1], savingPercent)],
    differingSessions,
    otherTtl,
  };
}
