import type { Activity } from '../audit/activity.js';
import type { Ttl } from '../replay/cache.js';
import {
  MAX_WINDOW,
  maxWindow,
  type Profile,
  resolveWindow,
  triggerOf,
  type WindowSetting,
} from '../replay/profile.js';
import type { Trace } from '../trace/trace.js';
import { firstOverrun, periodsOf, sightingsOf } from './triggers.js';

/** What a client's settings say. */
export interface Configured {
  window?: WindowSetting;
  ttl?: Ttl;
}

/** The person's own settings. They say nothing about anyone else's history. */
export interface SettingsSource {
  configured(profile: string, model: string, limitTokens: number): Configured;
  /** Whether a project sets a window of its own. */
  overrides(profile: string, model: string, project: string): boolean;
}

export interface Current {
  window: number;
  isDefault: boolean;
  /** `exceeded` means that recent contexts ran past the default, so the model's limit stands in. */
  source: 'given' | 'settings' | 'compactions' | 'default' | 'exceeded';
  /** Recent contexts ran past the trigger that the settings ask for. */
  overrun?: boolean;
}

interface Evidence {
  trace: Trace;
  activity: Activity;
  model: string;
  profile: Profile;
  limitTokens: number;
}

/** The setting in force: as given, else as configured, else as recent compactions show, else the default. */
export function currentWindow(evidence: Evidence, given?: WindowSetting, configured?: WindowSetting): Current {
  const { trace, activity, model, profile, limitTokens } = evidence;
  const largest = Math.min(maxWindow(profile, limitTokens), MAX_WINDOW);
  const fallback = Math.min(profile.defaultWindow(limitTokens, model), largest);
  const ranPast = (window: number, sinceSeconds: number, on?: string): boolean =>
    firstOverrun(
      trace,
      { model: on, trigger: triggerOf(profile, window, limitTokens), sinceSeconds },
      activity.offsetOf,
    ) !== undefined;
  const found = (window: WindowSetting, source: Current['source']): Current => {
    const tokens = Math.min(resolveWindow(window, profile, limitTokens, model), largest);
    return {
      window: tokens,
      isDefault: tokens === fallback && (window === 'auto' || source === 'compactions'),
      source,
    };
  };
  if (given !== undefined) return found(given, 'given');
  // `auto` has meant different things in different clients, so the logs get to speak.
  if (typeof configured === 'number')
    return { ...found(configured, 'settings'), overrun: ranPast(configured, activity.recentSeconds, model) };

  const recent = sightingsOf(trace, activity.offsetOf).filter(
    (one) => one.model === model && one.time >= activity.recentSeconds,
  );
  const latest = periodsOf(recent, profile, limitTokens).at(-1);
  const lastSeen = latest?.sightings.at(-1)?.time ?? 0;
  if (latest && !ranPast(latest.window, lastSeen, model)) return found(latest.window, 'compactions');
  // The default belongs to the client, so a context on any model can disprove it.
  return fallback < largest && ranPast(fallback, activity.recentSeconds)
    ? found(largest, 'exceeded')
    : found('auto', 'default');
}
