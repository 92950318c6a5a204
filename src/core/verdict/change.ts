import { sort } from 'd3-array';
import { localCalendar, utcDayOf } from '../../support/time.js';
import type { Pace } from '../calibrate/pace.js';
import { lostCallsBetween, paceOf } from '../calibrate/pace.js';
import type { Estimate } from '../calibrate/posterior.js';
import { WINDOW_LEVER } from '../plan/levers/index.js';
import type { Change } from '../plan/recommendation.js';
import type { Profile } from '../replay/profile.js';
import { sessionOffsets } from '../trace/clock.js';
import { select } from '../trace/select.js';
import type { Thread, Trace } from '../trace/trace.js';
import { ttlChange } from './ttl-change.js';
import { MIN_CHANGE_TOKENS, windowChange } from './window-change.js';

/** Changes that begin this near each other were made at once. */
const SAME_CHANGE_DAYS = 3;

/** One setting that changed. `to` is missing for a window that has not been reached since. */
export type ChangedSetting = Pick<Change, 'lever' | 'model'> & { from: string | number; to?: string | number };

/** Settings that changed together. */
export interface SettingsChange {
  /** The first day under the new settings, counted from 1970. */
  day: number;
  settings: ChangedSetting[];
  /** It was the default of a new model or version of the client, and not the person's doing. */
  cameWith?: { model: string } | { version: string };
  /** Where `--apply` made it. */
  applied?: Applied;
}

/** What `--apply` records, so that a verdict outlives the logs from before the change. */
export interface Applied {
  epochSeconds: number;
  settings: ChangedSetting[];
  /** The project that it governs, unless it governs all work. */
  folder?: string;
  promisedPercent: number;
  /** The promise was in a subscription's limits, and not in dollars. */
  isInLimits: boolean;
  pace: Pace;
  /** How many sessions a day it was expected to make a difference to. */
  sessionsPerDay: number;
  undoneSeconds?: number;
}

/** One person's logs, as a change is looked for in them. */
export interface Seen {
  trace: Trace;
  profile: Profile;
  limitFor(model: string): number;
}

/** The latest change of settings: the one that `--apply` recorded, unless the logs show a later one. */
export function latestChange(seen: Seen, applied: Applied | undefined): SettingsChange | undefined {
  const { dayOf } = localCalendar();
  const logged = sort(
    [windowChange(seen), ttlChange(seen)].filter((one) => one !== undefined),
    ({ day }) => -day,
  );
  const [latest] = logged;
  const together = logged.filter(({ day }) => latest.day - day <= SAME_CHANGE_DAYS);
  const shown = latest && {
    day: together[together.length - 1].day,
    settings: together.flatMap(({ settings }) => settings),
    cameWith: together.find(({ cameWith }) => cameWith)?.cameWith,
  };
  if (!applied) return shown;
  // An undo shows in the logs as a change too.
  const isAccountedFor = ({ lever, to, from }: ChangedSetting): boolean =>
    applied.settings.some((one) => one.lever === lever && isNear(one.to, applied.undoneSeconds ? from : to));
  const isLater =
    shown && shown.day > dayOf(applied.undoneSeconds ?? applied.epochSeconds) && !shown.settings.every(isAccountedFor);
  if (isLater || applied.undoneSeconds) return isLater ? shown : undefined;
  return { day: dayOf(applied.epochSeconds), settings: applied.settings, applied };
}

export const isNear = (a: ChangedSetting['to'], b: ChangedSetting['to']): boolean =>
  a === b || b === undefined || Math.abs(Number(a) - Number(b)) < MIN_CHANGE_TOKENS;

/** The threads that a change governs, of the sessions that began before it and of those since. */
export function splitByChange(trace: Trace, { day, applied }: SettingsChange): [before: Thread[], since: Thread[]] {
  const offsetOf = sessionOffsets(trace);
  const { threads } = select(trace, { folder: applied?.folder });
  const isSince = (thread: Thread): boolean =>
    applied && !thread.exported
      ? trace.calls.time[thread.start] >= applied.epochSeconds
      : utcDayOf(trace.calls.time[thread.start] - offsetOf(thread)) >= day;
  return [threads.filter((thread) => !isSince(thread)), threads.filter(isSince)];
}

/** What a change of window says of the calls that are lost after a compaction. */
export function controlOf(trace: Trace, change: SettingsChange | undefined): Estimate | undefined {
  if (!change?.settings.some(({ lever }) => lever === WINDOW_LEVER)) return undefined;
  const [before, since] = splitByChange(trace, change).map((threads) => paceOf(trace, threads));
  return lostCallsBetween(change.applied?.pace ?? before, since);
}
