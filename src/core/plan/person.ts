import { withStandIns } from '../../pricing/derived-prices.js';
import { canonicalModel, isClaude } from '../../pricing/model-id.js';
import type { Activity, RecentUse } from '../audit/activity.js';
import { activityOf, recentUse } from '../audit/activity.js';
import { paidFor } from '../audit/paid.js';
import type { WindowInForce } from '../calibrate/window-in-force.js';
import { windowInForce } from '../calibrate/window-in-force.js';
import type { ReplayChoices, Work } from '../calibrate/work.js';
import { calibrateWork, mainLimit } from '../calibrate/work.js';
import type { Config } from '../config/config.js';
import { profileUnder } from '../config/config.js';
import type { Rediscovery, WindowSetting } from '../replay/profile.js';
import type { Trace } from '../trace/trace.js';
import { recordedWorkload } from '../workload/from-trace.js';
import type { Workload } from '../workload/workload.js';

/** One person's logs from one client, with what every plan for them starts from. */
export interface Logs {
  trace: Trace;
  /** With its compactions still in place. */
  recorded: Workload;
  activity: Activity;
  recent: RecentUse;
  paidUsd: number;
}

/** One person's work, moved to the model that the advice is for, and the config that they run it under. */
export interface Person extends Logs {
  work: Work;
  /** All that is in force. A TTL is left out where these logs can't judge it. */
  config: Config & { window: number };
  windowSource: Omit<WindowInForce, 'window'>;
  limitTokens: number;
  /** The model has no price, and has been given the ratios and limit of this one. */
  pricedLike?: string;
  /** The size of their instruction files, where the settings show it. */
  instructionTokens?: number;
  /** They get the one-hour cache without asking for it, as only a subscriber does. */
  seemsSubscribed: boolean;
  /** What the work was measured with, so that it can be measured again. */
  choices: ReplayChoices;
}

export interface PersonInputs extends ReplayChoices, Pick<Person, 'instructionTokens'> {
  model: string;
  /** What their settings say. */
  config?: Config;
  /** In place of the window found in the settings or the logs. */
  current?: WindowSetting;
}

export function logsOf(trace: Trace, choices: Pick<ReplayChoices, 'profile' | 'prices'>): Logs {
  const recorded = recordedWorkload(trace);
  const activity = activityOf(trace);
  const { recordedUsd, estimated } = paidFor(trace, recorded, choices);
  const recent = recentUse(trace, activity, withStandIns(choices.prices));
  return { trace, recorded, activity, recent, paidUsd: recordedUsd + estimated.usd };
}

/** Finds the config in force: as it is set, else as the recent logs show it, else the client's default. */
export function personOf(logs: Logs, inputs: PersonInputs): Person {
  const { trace, recorded, activity, recent } = logs;
  const { model: _, limitTokens: limit, ...set } = inputs.config ?? {};
  const choices = {
    model: inputs.model,
    rediscovery: inputs.rediscovery,
    profile: profileUnder(inputs.profile, { tailTokens: set.tailTokens }),
    prices: withStandIns(inputs.prices),
    limitTokens: limit,
  };
  const work = calibrateWork(trace, choices, recorded);
  const profile = profileUnder(work.profile, set);
  const model = canonicalModel(inputs.model);
  const limitTokens = mainLimit(work);
  const { window, ...windowSource } = windowInForce(
    { trace, activity, model, profile, limitTokens },
    inputs.current,
    set.window,
  );
  const canJudge = (key: 'ttl' | 'subagentTtl'): boolean =>
    set[key] === 'none' ||
    (profile.settable.includes(key) && isClaude(model) && recorded.knows.gaps && recent.ttl !== undefined);
  const config = {
    ...set,
    window,
    windowModel: profile.hasWindowPerModel ? model : undefined,
    ttl: canJudge('ttl') ? (set.ttl ?? recent.ttl) : undefined,
    subagentTtl: canJudge('subagentTtl') ? (set.subagentTtl ?? recent.subagentTtl ?? '5m') : undefined,
    idle: profile.idle && (set.window === 'none' ? 'off' : (set.idle ?? profile.idle.aboveTokens)),
  };
  return {
    ...logs,
    work,
    config,
    windowSource,
    limitTokens,
    pricedLike: inputs.prices.standInFor?.(model),
    instructionTokens: inputs.instructionTokens,
    seemsSubscribed:
      profile.hasSubscriptions === true && !set.ttl && recent.ttl === '1h' && !trace.threads[0].log.isFreeForm,
    choices,
  };
}

/** The same person, with an amount of re-discovery in place of the measured range. */
export function assuming(person: Person, rediscovery: Rediscovery): Person {
  return { ...person, work: calibrateWork(person.trace, { ...person.choices, rediscovery }, person.recorded) };
}
