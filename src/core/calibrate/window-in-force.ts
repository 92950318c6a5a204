import { isAtLeast } from '../../support/version.js';
import type { Activity } from '../audit/activity.js';
import type { Config } from '../config/config.js';
import {
  MAX_WINDOW,
  maxWindow,
  type Profile,
  resolveWindow,
  triggerOf,
  type WindowSetting,
} from '../replay/profile.js';
import type { Thread, Trace } from '../trace/trace.js';
import { firstOverrun, fits, sightingsOf, windowSpellsOf } from './triggers.js';

export interface WindowInForce {
  window: number;
  isDefault: boolean;
  /** `exceeded` means that recent contexts ran past the default, so the model's limit stands in. */
  source: 'given' | 'settings' | 'compactions' | 'default' | 'exceeded';
  /** Recent contexts ran past the trigger that the settings ask for. */
  overrun?: boolean;
}

interface RecentWork {
  trace: Trace;
  activity: Activity;
  model: string;
  profile: Profile;
  limitTokens: number;
}

/** The window in force: as given, else as configured, else as recent compactions show, else the default. */
export function windowInForce(work: RecentWork, given?: WindowSetting, configured?: Config['window']): WindowInForce {
  const { trace, activity, model, profile, limitTokens } = work;
  const largest = Math.min(maxWindow(profile, limitTokens), MAX_WINDOW);
  const fallback = Math.min(profile.defaultWindow(limitTokens, model), largest);
  const ranPast = (threads: Thread[], window: number, sinceSeconds: number, on?: string): boolean =>
    firstOverrun(
      { ...trace, threads },
      { model: on, trigger: triggerOf(profile, window, limitTokens), sinceSeconds },
      activity.offsetOf,
    ) !== undefined;
  const found = (window: WindowSetting, source: WindowInForce['source']): WindowInForce => {
    const tokens = Math.min(resolveWindow(window, profile, limitTokens, model), largest);
    return {
      window: tokens,
      isDefault: tokens === fallback && (window === 'auto' || source === 'compactions'),
      source,
    };
  };
  if (given !== undefined) return found(given, 'given');
  if (configured === 'none') return found(largest, 'settings');
  if (typeof configured === 'number')
    return {
      ...found(configured, 'settings'),
      overrun: ranPast(trace.threads, configured, activity.recentSeconds, model),
    };

  const recent = sightingsOf(trace, activity.offsetOf).filter(
    (one) => one.model === model && one.time >= activity.recentSeconds,
  );
  const latest = windowSpellsOf(recent, profile, limitTokens).at(-1);
  const last = latest?.sightings.at(-1);
  // An older client's default was another, so what it did at a model's limit says nothing about today's.
  const hasTodaysDefault = ({ version }: { version?: string }): boolean =>
    version === undefined || isAtLeast(version, profile.defaultSince ?? '0');
  const wasAtCap = last && latest && fits(last, maxWindow(profile, last.thread.limitTokens ?? limitTokens), profile);
  if (latest && last && !wasAtCap && !ranPast(trace.threads, latest.window, last.time, model))
    return found(latest.window, 'compactions');
  // The default belongs to the client, so a context on any model can disprove it.
  const isDisproved =
    fallback < largest && ranPast(trace.threads.filter(hasTodaysDefault), fallback, activity.recentSeconds);
  return isDisproved ? found(largest, 'exceeded') : found('auto', 'default');
}
