import { clientOf } from '../clients/index.js';
import { historyFacts } from '../core/audit/history.js';
import type { Period } from '../core/audit/period.js';
import { inPeriod, periodOf } from '../core/audit/period.js';
import { LEVER_NAMES } from '../core/plan/levers/index.js';
import { peopleOf } from '../core/plan/person.js';
import type { PlanOptions } from '../core/plan/recommend.js';
import { recommend } from '../core/plan/recommend.js';
import type { Recommendation } from '../core/plan/recommendation.js';
import { endedEarly } from '../core/plan/team.js';
import type { WindowSetting } from '../core/replay/profile.js';
import { checkWindow } from '../core/replay/profile.js';
import { hasSeveralPeople } from '../core/trace/select.js';
import type { Trace } from '../core/trace/trace.js';
import { withStandIns } from '../pricing/derived-prices.js';
import { canonicalModel } from '../pricing/model-id.js';
import { InputError } from '../support/errors.js';
import { suggest } from '../support/suggest.js';
import type { HistoryOptions } from './analyse.js';
import { withDefaults } from './analyse.js';
import { mainClientFirst, pickedBy, profileNameFor, profileOf, settingNameIn } from './choose-client.js';
import type { MachineSettings } from './machine-settings.js';

export interface AdviceOptions extends HistoryOptions, Pick<PlanOptions, 'levers' | 'billing'> {
  /** The window in force, in place of the one found in the settings or the logs. */
  current?: WindowSetting;
}

/** A recommendation, and how the client's settings name its model. */
export interface Advice {
  recommendation: Recommendation;
  settingName: string;
  /** The folders that the client's work was done in. */
  projects: string[];
}

/** The period that all clients share, unless the one that was asked for has no work in it. */
export function periodFor(trace: Trace, shared: Period | undefined): Period | undefined {
  return inPeriod(trace, shared).threads.length > 0 ? shared : periodOf(trace);
}

function clientsToAdvise(whole: Trace, period: Period | undefined, { profile, prices }: AdviceOptions): Trace[] {
  const all = mainClientFirst(pickedBy(profile, whole) ?? whole, prices, period);
  return all.length === 1 ? all : all.filter((trace) => inPeriod(trace, period).threads.length > 0);
}

/** The advice for each client with work in the period, the main one first. */
export function advise(
  whole: Trace,
  given: AdviceOptions & Pick<PlanOptions, 'detail'> = {},
  machine?: MachineSettings,
): Advice[] {
  const options = withDefaults(given);
  const { prices, model, levers = [], detail } = options;
  if (model && !withStandIns(prices).priceOf({ model }))
    throw new InputError(`${model} has no price. Check its name, or give its rates with --prices.`);
  const unknown = levers.find((name) => !LEVER_NAMES.includes(name));
  if (unknown !== undefined) throw new InputError(`There is no lever "${unknown}". ${suggest(unknown, LEVER_NAMES)}`);
  const shared = periodOf(whole);
  const isInTeam = hasSeveralPeople(whole);
  const peopleEndedEarly = isInTeam ? endedEarly(whole, shared) : undefined;
  return clientsToAdvise(whole, shared, options).flatMap((trace, i, traces) => {
    // Beside another client's logs, a model or profile applies only to the client that can run it.
    const client = clientOf(trace);
    const isAlone = traces.length === 1;
    const named = profileNameFor(trace, traces.length, options.profile);
    const profile = profileOf(trace, named, machine?.of(client.name)?.profile);
    const current = i === 0 ? options.current : undefined;
    if (current !== undefined) checkWindow(current, profile);
    const period = periodFor(trace, shared);
    const settings = client.assumedProfile ? undefined : machine?.of(profile.name);
    const people = peopleOf(trace, {
      profile,
      prices,
      period,
      settings,
      isInTeam,
      current,
      rediscovery: options.rediscovery,
      model: model && (isAlone || client.runs(canonicalModel(model))) ? model : undefined,
    });
    const billed = people.length === 1 ? people[0].billed.trace : inPeriod(trace, period);
    const about = {
      history: historyFacts(billed, prices, { byCalendar: true }),
      profileAssumed: named === undefined && client.assumedProfile !== undefined,
      peopleEndedEarly: i === 0 ? peopleEndedEarly : undefined,
    };
    const recommendations = recommend(people, about, {
      ...options,
      detail: i > 0 && detail === 'page' ? 'full' : detail,
    });
    const projects = [...new Set(trace.threads.flatMap(({ project }) => project ?? []))];
    return recommendations.map((recommendation) => {
      const name = people[0].models.find((one) => one.model === recommendation.model)?.name ?? recommendation.model;
      return { recommendation, projects, settingName: settings?.settingName(name) ?? settingNameIn(trace, name) };
    });
  });
}
