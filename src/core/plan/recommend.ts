import { sum } from 'd3-array';
import type { HistoryOptions } from '../../history/analyse.js';
import { profileOf } from '../../history/choose-client.js';
import type { Prices } from '../../pricing/billing.js';
import { canonicalModel, isClaude } from '../../pricing/model-id.js';
import { PriceList } from '../../pricing/price-list.js';
import { InputError } from '../../support/errors.js';
import { type Activity, activityOf, type RecentUse, recentUse } from '../audit/activity.js';
import { type HistoryFacts, hasOnlyTotals, historyFacts } from '../audit/history.js';
import { currentWindow, type SettingsSource } from '../calibrate/window-in-force.js';
import { type CalibratedWork, study } from '../calibrate/work.js';
import { checkWindow, triggerOf, type WindowSetting } from '../replay/profile.js';
import { byClient } from '../trace/select.js';
import type { Trace } from '../trace/trace.js';
import { recordedWorkload } from '../workload/from-trace.js';
import { type Workload, withThreads } from '../workload/workload.js';
import { leastWorkableWindow, windowGrid } from './curves.js';
import { decide, MIN_SESSIONS_FOR_INTERVAL } from './decide.js';
import { evidenceFor } from './evidence.js';
import { replayErrorPercent } from './fidelity.js';
import { FIXED_WINDOW, laterSessions } from './groups.js';
import type { Obstacle, Recommendation } from './recommendation.js';
import { largestContext, mainLimit } from './sweep.js';

export interface RecommendOptions extends HistoryOptions {
  /** The setting in force, in place of the one found in the settings or the logs. */
  current?: WindowSetting;
  settings?: SettingsSource;
}

/** A model below this share of recent spend gets no row. */
const MIN_MODEL_SHARE = 0.15;
const MIN_CALLS = 50;
const MIN_DAYS_FOR_A_MONTH = 7;
const MONTH_DAYS = 30;

/** One client's history, and what all of its rows share. */
interface Subject {
  trace: Trace;
  recorded: Workload;
  activity: Activity;
  use: RecentUse;
  history: HistoryFacts;
  options: RecommendOptions & { prices: Prices };
}

/** The threads that the setting governs: those on this model, outside projects with a window of their own. */
function governed(
  { options }: Subject,
  { workload, rules }: CalibratedWork,
  model: string,
): { workload: Workload; projects: string[] } {
  const folders = new Set(options.settings ? workload.threads.flatMap(({ recorded }) => recorded?.project || []) : []);
  const projects = [...folders]
    .filter((folder) => options.settings?.overrides(rules.profile.name, model, folder))
    .sort();
  const { steps, models } = workload;
  return {
    workload: withThreads(
      workload,
      ({ start, recorded }) =>
        models[steps.model[start]].model === model && !projects.includes(recorded?.project ?? ''),
    ),
    projects,
  };
}

function recommendFor(subject: Subject, name: string, share: number, main?: Recommendation): Recommendation {
  const isMain = main === undefined;
  const { trace, recorded, activity, history, options } = subject;
  const model = canonicalModel(name);
  const whole = study(trace, { ...options, profile: profileOf(trace, options.profile), model: name }, recorded);
  const { profile } = whole.rules;
  const { workload, projects } = governed(subject, whole, model);
  const prepared = { ...whole, workload, largestTokens: largestContext(trace, model) };
  const limitTokens = mainLimit(whole);
  if (options.current !== undefined) checkWindow(options.current, profile);
  const configured = options.settings?.configured(profile.name, model, limitTokens) ?? {};
  const { window, ...currentSource } = currentWindow(
    { trace, activity, model, profile, limitTokens },
    options.current,
    configured.window,
  );
  const judgesTtl =
    profile.levers.includes('ttl') && isClaude(model) && workload.knows.gaps && subject.use.ttl !== undefined;
  const current = { window, ttl: judgesTtl ? (main?.ttl ?? configured.ttl ?? subject.use.ttl) : undefined };
  const keep: Recommendation = {
    profile: profile.name,
    profileAssumed: options.profile === undefined && trace.threads[0].log.client === 'api',
    model,
    share,
    action: 'keep',
    confidence: 'none',
    window,
    current: window,
    currentSource,
    ttl: current.ttl,
    currentTtl: current.ttl,
    savingPercent: 0,
    savingUsd: 0,
    range: [window, window],
    overridingProjects: projects,
    replayErrorPercent: isMain ? replayErrorPercent(trace, recorded, whole.rules) : undefined,
    history,
  };
  const obstacles: [Obstacle, () => boolean][] = [
    ['only totals', () => hasOnlyTotals(trace)],
    ['unpriced', () => options.prices.priceOf({ model }) === undefined],
    ['all overridden', () => workload.threads.length === 0],
    [
      'too little history',
      () => activity.calls < MIN_CALLS || sum(workload.threads, ({ start, end }) => end - start) < MIN_CALLS,
    ],
    [
      'never large enough',
      () =>
        trace.threads.every(({ compactions }) => compactions.length === 0) &&
        prepared.largestTokens < triggerOf(profile, profile.minWindow, limitTokens),
    ],
  ];
  const obstacle = obstacles.find(([, applies]) => applies())?.[0];
  if (obstacle) return { ...keep, obstacle };

  const grid = windowGrid(profile, limitTokens);
  const least = leastWorkableWindow(workload, whole.rules, whole.calibration.range.likely);
  const decision = decide(workload, whole.rules, current, {
    candidates: grid.filter((one, i) => one >= least || i === grid.length - 1),
    // One TTL serves every model, so the main model decides it.
    searchesTtl: isMain,
    others: [window, FIXED_WINDOW, profile.defaultWindow(limitTokens, model)],
    levels: whole.calibration.range,
    later: laterSessions(trace, workload),
  });
  const chosen = decision.isWorthIt ? decision.candidate : current;
  const evidence = evidenceFor(trace, prepared, model, current, chosen, decision);
  const savingUsd = (evidence.before.usd - evidence.after.usd) * share;
  const { near } = decision.choice;
  return {
    ...keep,
    ...chosen,
    action: decision.isWorthIt ? 'set' : 'keep',
    confidence:
      decision.interval || (!decision.isWorthIt && activity.sessions >= MIN_SESSIONS_FOR_INTERVAL)
        ? 'firm'
        : 'provisional',
    savingPercent: decision.isWorthIt ? decision.savingPercent : 0,
    savingUsd,
    savingUsdPerMonth: activity.days >= MIN_DAYS_FOR_A_MONTH ? (savingUsd * MONTH_DAYS) / activity.days : undefined,
    range: decision.isWorthIt ? [Math.min(near[0], chosen.window), Math.max(near[1], chosen.window)] : near,
    evidence,
  };
}

/** The cheapest safe setting for each client in a history, and for each model with a real share of recent use. */
export function recommend(whole: Trace, given: RecommendOptions = {}): Recommendation[] {
  const prices = given.prices ?? new PriceList();
  if (given.model && !prices.priceOf({ model: given.model }))
    throw new InputError(`${given.model} has no price. Check its name, or give its rates with --prices.`);
  const traces = byClient(whole);
  return traces.flatMap((trace) => {
    // Beside another client's logs, a model or profile applies only to the client that can run it.
    const { client } = trace.threads[0].log;
    const fits = (model: string): boolean =>
      traces.length === 1 || client === 'api' || isClaude(canonicalModel(model)) === (client === 'claude-code');
    const model = given.model && fits(given.model) ? given.model : undefined;
    const profile = traces.length === 1 || client === 'api' ? given.profile : undefined;
    const options = { ...given, prices, profile, current: trace === traces[0] ? given.current : undefined };
    const activity = activityOf(trace);
    const use = recentUse(trace, activity, prices);
    const subject = {
      trace,
      recorded: recordedWorkload(trace),
      activity,
      use,
      history: historyFacts(trace, prices, activity),
      options,
    };
    const rows = model
      ? [{ model, share: 1 }]
      : use.models.filter(({ share }, i) => i === 0 || share >= MIN_MODEL_SHARE);
    const covered = sum(rows, ({ share }) => share);
    const advice: Recommendation[] = [];
    for (const row of rows) advice.push(recommendFor(subject, row.model, row.share / covered, advice[0]));
    return advice;
  });
}
