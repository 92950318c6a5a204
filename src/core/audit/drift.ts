import { greatest, groups, max, min } from 'd3-array';
import type { Prices } from '../../pricing/billing.js';
import { firstOverrun, sightingsOf, windowSpellsOf } from '../calibrate/triggers.js';
import { roomiestLimit } from '../calibrate/work.js';
import { maxWindow, type Profile, resolveWindow, triggerOf, type WindowSetting } from '../replay/profile.js';
import type { Trace } from '../trace/trace.js';
import type { WorkModel } from '../workload/workload.js';
import type { Activity } from './activity.js';

export interface DriftRow {
  profile: string;
  person?: string;
  version: string | undefined;
  model: string;
  compactions: number;
  /** The window that the compactions point to, and its trigger. */
  window: number;
  trigger: number;
  /** What the settings say now, where they are known. */
  configured?: number;
  drifted?: boolean;
  firstSeconds: number;
  lastSeconds: number;
}

export interface DriftInputs {
  trace: Trace;
  models: readonly WorkModel[];
  profile: Profile;
  prices: Prices;
  configured(model: string): WindowSetting | undefined;
}

/** The limit that a setting meets today: the last one that the client logged for a model, or else the roomiest. */
function latestLimit(inputs: DriftInputs, model: string): number {
  const { calls, models, threads } = inputs.trace;
  const logged = threads.filter(
    ({ kind, end, limitTokens }) => kind === 'main' && limitTokens && models[calls.model[end - 1]] === model,
  );
  const latest = greatest(logged, ({ start }) => calls.time[start]);
  return roomiestLimit(latest ? [{ model, limitTokens: latest.limitTokens }] : inputs.models, model, inputs);
}

/** The trigger seen against the one configured, by client version and model, oldest first. */
export function driftRows(inputs: DriftInputs): DriftRow[] {
  const { trace, profile } = inputs;
  const rows = groups(sightingsOf(trace), ({ version, model }) => `${version} ${model}`).flatMap(([, sightings]) => {
    const { version, model } = sightings[0];
    const limitTokens = roomiestLimit(inputs.models, model, inputs);
    const setting = inputs.configured(model);
    const limitNow = latestLimit(inputs, model);
    const configured =
      setting && Math.min(resolveWindow(setting, profile, limitNow, model), maxWindow(profile, limitNow));
    // Projects with different windows take turns, and each window deserves one row.
    return groups(windowSpellsOf(sightings, profile, limitTokens), ({ window }) => window).map(([window, spells]) => {
      const seen = spells.flatMap((spell) => spell.sightings);
      return {
        profile: profile.name,
        person: trace.threads[0].person,
        version,
        model,
        compactions: seen.length,
        window,
        trigger: triggerOf(profile, window, limitTokens),
        configured,
        drifted: configured === undefined ? undefined : Math.abs(configured - window) >= 10_000,
        firstSeconds: min(seen, ({ time }) => time) ?? 0,
        lastSeconds: max(seen, ({ time }) => time) ?? 0,
      };
    });
  });
  return rows.sort((a, b) => a.firstSeconds - b.firstSeconds);
}

/** The configured window, if recent contexts grew past it with no compaction. Drift rows alone would miss that. */
export function ignoredWindow(inputs: DriftInputs, model: string, activity: Activity): number | undefined {
  const window = inputs.configured(model);
  if (typeof window !== 'number') return undefined;
  const trigger = triggerOf(inputs.profile, window, roomiestLimit(inputs.models, model, inputs));
  const recently = { model, trigger, sinceSeconds: activity.recentSeconds };
  return firstOverrun(inputs.trace, recently, activity.offsetOf) === undefined ? undefined : window;
}
