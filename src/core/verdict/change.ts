import { greatest, least, sort } from 'd3-array';
import { entryOf } from '../../support/collections.js';
import { localCalendar, utcDayOf } from '../../support/time.js';
import { isAtLeast } from '../../support/version.js';
import type { Pace } from '../calibrate/pace.js';
import { lostCallsBetween, paceOf } from '../calibrate/pace.js';
import type { Estimate } from '../calibrate/posterior.js';
import type { Sighting, WindowSpell } from '../calibrate/triggers.js';
import { firstOverrun, sightingsOf, windowSpellsOf } from '../calibrate/triggers.js';
import { WINDOW_LEVER } from '../plan/levers/index.js';
import type { Change } from '../plan/recommendation.js';
import type { Ttl } from '../replay/cache.js';
import { TTLS } from '../replay/cache.js';
import type { Profile } from '../replay/profile.js';
import { triggerOf } from '../replay/profile.js';
import { sessionOffsets } from '../trace/clock.js';
import { select } from '../trace/select.js';
import type { Thread, Trace } from '../trace/trace.js';
import { UNBILLED, UNSTATED_TTL } from '../trace/trace.js';

/** A window only 10k away may be the same one, seen through a different reserve. */
const MIN_CHANGE_TOKENS = 20_000;
/** Changes that begin this near each other were made at once. */
const SAME_CHANGE_DAYS = 3;
/** A day is on a TTL if this share of its main threads' writes are. A change needs a few such days before it. */
const TTL_DAY = { share: 0.9, leastBefore: 3 };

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

interface Seen {
  trace: Trace;
  profile: Profile;
  limitFor(model: string): number;
}

/** The latest change of trigger that the compactions show. */
function windowChange({ trace, profile, limitFor }: Seen): SettingsChange | undefined {
  const offsetOf = sessionOffsets(trace);
  const all = sightingsOf(trace, offsetOf);
  const model = all.at(-1)?.model;
  if (model === undefined) return undefined;
  const main = trace.threads.filter(({ kind, start, end }) => kind === 'main' && end > start);
  const timeOf = (thread: Thread): number => trace.calls.time[thread.start] - offsetOf(thread);
  const modelOf = ({ end }: Thread): string => trace.models[trace.calls.model[end - 1]];
  const spellsOn = (name: string): WindowSpell[] =>
    windowSpellsOf(
      all.filter((one) => one.model === name),
      profile,
      limitFor(name),
    );
  const endOf = ({ sightings }: WindowSpell): Sighting => sightings[sightings.length - 1];
  const isUnusedFrom = (name: string, seconds: number): boolean =>
    !main.some((thread) => modelOf(thread) === name && timeOf(thread) >= seconds);
  const changeFrom = (old: WindowSpell, seconds: number, on: string, to: number | undefined): SettingsChange => {
    const last = endOf(old);
    const version = least(
      main.filter((thread) => timeOf(thread) >= seconds),
      timeOf,
    )?.version;
    const usual = profile.defaultWindow(limitFor(on), on);
    const isNewDefault =
      version !== undefined &&
      version !== last.version &&
      (to ?? usual) === usual &&
      old.window !== usual &&
      !isAtLeast(last.version, profile.defaultSince ?? '0') &&
      isAtLeast(version, profile.defaultSince ?? '0');
    return {
      day: utcDayOf(Math.max(seconds, last.time)),
      settings: [{ lever: WINDOW_LEVER, model: profile.hasWindowPerModel ? on : undefined, from: old.window, to }],
      cameWith: on !== last.model ? { model: on } : isNewDefault ? { version } : undefined,
    };
  };

  const spells = spellsOn(model);
  const latest = spells[spells.length - 1];
  // Contexts that run past the last trigger show a larger window, on this model or on one that has replaced it.
  const sinceSeconds = endOf(latest).time + 1;
  const trigger = triggerOf(profile, latest.window, limitFor(model)) + MIN_CHANGE_TOKENS;
  const newest = modelOf(greatest(main, timeOf) ?? endOf(latest).thread);
  for (const on of new Set([model, newest])) {
    const overrun = firstOverrun(trace, { model: on, trigger, sinceSeconds }, offsetOf);
    if (overrun !== undefined && (on === model || isUnusedFrom(model, overrun)))
      return changeFrom(latest, overrun, on, undefined);
  }
  const differs = ({ window }: WindowSpell): boolean => Math.abs(window - latest.window) >= MIN_CHANGE_TOKENS;
  const index = spells.findLastIndex(differs);
  const { threadTime } = spells[index + 1].sightings[0];
  if (index >= 0) return changeFrom(spells[index], threadTime, model, latest.window);
  const earlier = all.findLast((one) => one.model !== model)?.model;
  const old = earlier !== undefined && isUnusedFrom(earlier, threadTime) ? spellsOn(earlier).at(-1) : undefined;
  return old && differs(old) ? changeFrom(old, threadTime, model, latest.window) : undefined;
}

/** The latest lasting change in the TTL that main threads write at. */
function ttlChange({ trace, profile }: Seen): SettingsChange | undefined {
  if (!profile.settable.includes('ttl')) return undefined;
  const { calls } = trace;
  const offsetOf = sessionOffsets(trace);
  const writesByDay = new Map<number, Record<Ttl, number>>();
  for (const thread of trace.threads.filter(({ kind, start }) => kind === 'main' && calls.time[start] > 0)) {
    const writes = entryOf(writesByDay, utcDayOf(calls.time[thread.start] - offsetOf(thread)), () => ({
      '5m': 0,
      '1h': 0,
    }));
    for (let row = thread.start; row < thread.end; row++) {
      if (calls.flags[row] & (UNBILLED | UNSTATED_TTL)) continue;
      if (calls.cacheWrite1h[row] > 0) writes['1h']++;
      else if (calls.cacheWrite5m[row] > 0) writes['5m']++;
    }
  }
  const days = sort(writesByDay, ([day]) => day)
    .filter(([, writes]) => writes['5m'] + writes['1h'] > 0)
    .map(([day, writes]) => ({
      day,
      ttl: TTLS.find((one) => writes[one] >= TTL_DAY.share * (writes['5m'] + writes['1h'])),
    }));
  const to = days.at(-1)?.ttl;
  const from = TTLS.find((one) => one !== to);
  const last = days.findLastIndex(({ ttl }) => ttl === from);
  const before = days.slice(Math.max(0, last + 1 - TTL_DAY.leastBefore), last + 1).filter(({ ttl }) => ttl === from);
  // The day of the change itself may be mixed.
  const isLasting = days.slice(last + 2).every(({ ttl }) => ttl === to);
  return to && from && before.length === TTL_DAY.leastBefore && isLasting
    ? { day: days[last + 1].day, settings: [{ lever: 'ttl', from, to }] }
    : undefined;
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

const isNear = (a: ChangedSetting['to'], b: ChangedSetting['to']): boolean =>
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
