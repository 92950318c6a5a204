import { groups, max, min } from 'd3-array';
import type { Prices } from '../../pricing/billing.js';
import { firstOverrun, type Sighting, sightingsOf, windowSpellsOf } from '../calibrate/triggers.js';
import { maxWindow, type Profile, resolveWindow, triggerOf, type WindowSetting } from '../replay/profile.js';
import { limitOf } from '../replay/tally.js';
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

/** The limit that the client logged for a model, or else the largest that its contexts show. */
function limitFor({ models, prices, profile }: DriftInputs, model: string): number {
  const variants = models.filter((one) => one.model === model);
  return max(variants, (one) => limitOf(one, prices, profile)) ?? limitOf({ model }, prices, profile);
}

/** The trigger seen against the one configured, by client version and model, oldest first. */
export function driftRows(inputs: DriftInputs): DriftRow[] {
  const { trace, profile } = inputs;
  const rows = groups(sightingsOf(trace), ({ version, model }) => `${version} ${model}`).flatMap(([, sightings]) => {
    const { version, model } = sightings[0];
    const limitTokens = limitFor(inputs, model);
    const setting = inputs.configured(model);
    const configured =
      setting && Math.min(resolveWindow(setting, profile, limitTokens, model), maxWindow(profile, limitTokens));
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
  const trigger = triggerOf(inputs.profile, window, limitFor(inputs, model));
  const recently = { model, trigger, sinceSeconds: activity.recentSeconds };
  return firstOverrun(inputs.trace, recently, activity.offsetOf) === undefined ? undefined : window;
}

export interface TriggerChange {
  model: string;
  epochSeconds: number;
  oldWindow: number;
  /** Missing when contexts ran past the old trigger and have not compacted since. */
  newWindow?: number;
}

/** A window only 10k away may be the same one, seen through a different reserve. */
const MIN_CHANGE_TOKENS = 20_000;

/** The latest change of trigger on the model that compacted last. */
export function latestChange(inputs: DriftInputs): TriggerChange | undefined {
  const { trace, profile } = inputs;
  const all = sightingsOf(trace);
  const model = all.at(-1)?.model;
  if (model === undefined) return undefined;
  const limitTokens = limitFor(inputs, model);
  const ofModel = all.filter((one) => one.model === model);
  const spells = windowSpellsOf(ofModel, profile, limitTokens);
  const lastOf = (sightings: Sighting[]): number => sightings[sightings.length - 1].time + 1;
  const latest = spells[spells.length - 1];
  const sinceSeconds = lastOf(latest.sightings);
  const trigger = triggerOf(profile, latest.window, limitTokens) + MIN_CHANGE_TOKENS;
  const overrun = firstOverrun(trace, { model, trigger, sinceSeconds });
  if (overrun !== undefined) return { model, epochSeconds: Math.max(overrun, sinceSeconds), oldWindow: latest.window };

  const index = spells.findLastIndex(({ window }) => Math.abs(window - latest.window) >= MIN_CHANGE_TOKENS);
  if (index < 0) return undefined;
  const epochSeconds = Math.max(spells[index + 1].sightings[0].threadTime, lastOf(spells[index].sightings));
  return { model, epochSeconds, oldWindow: spells[index].window, newWindow: latest.window };
}
