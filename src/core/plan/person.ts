import { withStandIns } from '../../pricing/derived-prices.js';
import { canonicalModel, isClaude } from '../../pricing/model-id.js';
import { type Activity, activityOf, type RecentUse, recentUse } from '../audit/activity.js';
import { paidFor } from '../audit/paid.js';
import { type WindowInForce, windowInForce } from '../calibrate/window-in-force.js';
import { calibrateWork, mainLimit, type ReplayChoices } from '../calibrate/work.js';
import { type Config, profileUnder } from '../config.js';
import type { Rediscovery, WindowSetting } from '../replay/profile.js';
import type { Trace } from '../trace/trace.js';
import { recordedWorkload } from '../workload/from-trace.js';
import type { Workload } from '../workload/workload.js';
import type { RecordedWork } from './baseline.js';
import { configure } from './configure.js';
import type { Situation } from './levers/lever.js';
import type { Obstacle } from './recommendation.js';

/** One person's history from one client, and what is known of how they have it set up. */
export interface PersonInputs extends ReplayChoices {
  trace: Trace;
  model: string;
  /** From their settings. */
  config?: Config;
  /** In place of the window found in the settings or the logs. */
  current?: WindowSetting;
}

export interface Person extends RecordedWork {
  situation: Situation;
  /** The parts of their config that no lever of a plan changes. */
  fixed: Config;
  currentSource: Omit<WindowInForce, 'window'>;
  activity: Activity;
  /** They get the one-hour cache without asking for it, as only a subscriber does. */
  seemsSubscribed: boolean;
  paidUsd: number;
  obstacle?: Obstacle;
  /** The same person, with an amount of re-discovery in place of the measured range. */
  assuming(rediscovery: Rediscovery): Person;
}

/** What all of a history's recommendations share. */
export interface Surveyed {
  recorded: Workload;
  activity: Activity;
  use: RecentUse;
  paidUsd: number;
}

export function surveyHistory(trace: Trace, choices: Pick<ReplayChoices, 'profile' | 'prices'>): Surveyed {
  const recorded = recordedWorkload(trace);
  const activity = activityOf(trace);
  const { recordedUsd, estimated } = paidFor(trace, recorded, choices);
  return {
    recorded,
    activity,
    use: recentUse(trace, activity, withStandIns(choices.prices)),
    paidUsd: recordedUsd + estimated.usd,
  };
}

/** Puts a person's work under the config in force: as set, else as their recent logs show, else the client's default. */
export function personOf(inputs: PersonInputs, surveyed: Surveyed): Person {
  const { recorded, activity, use, paidUsd } = surveyed;
  const { trace, config = {} } = inputs;
  const { window: set, ttl, subagentTtl, idle, model: _, limitTokens: __, ...fixed } = config;
  const choices = {
    ...inputs,
    profile: profileUnder(inputs.profile, { tailTokens: config.tailTokens }),
    prices: withStandIns(inputs.prices),
    limitTokens: config.limitTokens,
  };
  const calibrated = calibrateWork(trace, choices, recorded);
  const work = configure(calibrated, { ...fixed, idle: 'off' });
  const { profile } = work.rules;
  const model = canonicalModel(inputs.model);
  if (profile.hasWindowPerModel) work.rules.windowModel = model;
  const limitTokens = mainLimit(work);
  const { window, ...currentSource } = windowInForce(
    { trace, activity, model, profile, limitTokens },
    inputs.current,
    set,
  );
  const judges = (lever: string): boolean =>
    profile.levers.includes(lever) && isClaude(model) && recorded.knows.gaps && use.ttl !== undefined;
  const situation: Situation = {
    work,
    window,
    limitTokens,
    config: {
      ttl: judges('ttl') || ttl === 'none' ? (ttl ?? use.ttl) : undefined,
      subagentTtl:
        judges('subagent-ttl') || subagentTtl === 'none' ? (subagentTtl ?? use.subagentTtl ?? '5m') : undefined,
      idle: profile.idle && (set === 'none' ? 'off' : (idle ?? profile.idle.aboveTokens)),
    },
  };
  const seemsSubscribed =
    profile.hasSubscriptions === true && ttl === undefined && use.ttl === '1h' && !trace.threads[0].log.isFreeForm;
  return {
    trace,
    recorded,
    choices,
    situation,
    fixed,
    currentSource,
    activity,
    seemsSubscribed,
    paidUsd,
    assuming: (rediscovery) => personOf({ ...inputs, rediscovery }, surveyed),
  };
}
