import { sort, sum } from 'd3-array';
import { canonicalModel } from '../../pricing/model-id.js';
import { isObject } from '../../support/json.js';
import { hasOnlyTotals } from '../audit/history.js';
import { paidFor } from '../audit/paid.js';
import type { Period } from '../audit/period.js';
import { monthlyShareOf } from '../audit/period.js';
import { percentSaved } from '../costs/curve.js';
import type { ChangedSetting } from '../verdict/change.js';
import { rolledOutAmong } from '../verdict/rolled-out.js';
import { hasClearlyLost, verdictOf } from '../verdict/verdict.js';
import type { WorkThread } from '../workload/workload.js';
import type { Unit } from './bills.js';
import { PeriodBills } from './bills.js';
import type { Candidate } from './changes.js';
import { candidatesOf, capOf, decidingBills, worthMaking } from './changes.js';
import { basisFor } from './choice/basis.js';
import type { Plan } from './choice/costs.js';
import { panelOf } from './choice/panel.js';
import { findPlan, searchFor } from './choice/search.js';
import { differencesOf } from './differences.js';
import { evidenceFor, rangeAround } from './evidence.js';
import { savingInterval } from './interval.js';
import { leverNamesFor, WINDOW_LEVER } from './levers/index.js';
import { billingOf, LimitBills } from './limits.js';
import { priceOptions, whyNothing } from './options.js';
import type { ModelInUse, Person } from './person.js';
import type { Obstacle, Recommendation } from './recommendation.js';
import { planOf } from './recommendation.js';
import { choicesOf } from './switches.js';
import { peopleFrom, personRows } from './team.js';

/** A month of real use has thousands, and fewer than this show no working pattern at all. */
export const MIN_CALLS = 50;
const MIN_SESSIONS_TO_BE_FIRM = 8;
/** A model below this share of the spend gets no window of its own. */
const MIN_MODEL_SHARE = 0.15;

export interface PlanOptions {
  /** By default, all that the client has. */
  levers?: readonly string[];
  /** By default, a subscription where the logs look like a subscriber's. */
  billing?: 'api' | 'plan';
  /** `screen` leaves out the evidence that the first screen doesn't show, and `page` adds all that a page's controls can ask for. */
  detail?: 'screen' | 'full' | 'page';
}

function obstacleTo({ whole, work, activity, config, models }: Person): Obstacle | undefined {
  const { model } = models[0];
  const isOverridden = ({ recorded }: WorkThread): boolean =>
    config.projectWindows?.some((one) => one.model === model && one.project === recorded?.project) === true;
  if (hasOnlyTotals(whole.trace)) return 'only totals';
  if (!work.prices.priceOf({ model })) return 'unpriced';
  if (activity.calls < MIN_CALLS || work.workload.threads.length === 0) return 'too little history';
  return work.workload.threads.every(isOverridden) ? 'all overridden' : undefined;
}

/** A model with no price gets percentages, and never dollars. */
function withoutDollars<Value>(value: Value): Value {
  if (Array.isArray(value)) return value.map(withoutDollars) as Value;
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, inner]) => (/^usd$|Usd/.test(key) ? [] : [[key, withoutDollars(inner)]])),
  ) as Value;
}

type ModelFacts = Pick<
  Recommendation,
  'model' | 'share' | 'window' | 'current' | 'currentSource' | 'range' | 'overridingProjects' | 'ttl' | 'currentTtl'
>;

function factsOf({ config }: Person, { model, share, window, windowSource }: ModelInUse): ModelFacts {
  const overriding = config.projectWindows?.filter((one) => one.model === model) ?? [];
  return {
    model,
    share,
    window,
    current: window,
    currentSource: windowSource,
    range: [window, window],
    ttl: config.ttl,
    currentTtl: config.ttl,
    overridingProjects: overriding.map(({ project }) => project).sort(),
  };
}

function savingOf(beforeUsd: number, afterUsd: number, period: Period | undefined): Partial<Recommendation> {
  const savingPercent = percentSaved(beforeUsd, afterUsd);
  const savingUsd = savingPercent && beforeUsd - afterUsd;
  const monthlyShare = monthlyShareOf(period);
  const savingUsdPerMonth = monthlyShare === undefined ? undefined : savingUsd * monthlyShare;
  return { beforeUsd, afterUsd, savingUsd, savingPercent, monthlyShare, savingUsdPerMonth };
}

function otherModelsOf({ work, models }: Person): ModelInUse[] {
  return work.profile.hasWindowPerModel ? models.slice(1).filter(({ share }) => share >= MIN_MODEL_SHARE) : [];
}

/** The other levers serve every model, so another model's search is for its window alone. */
function otherWindowOf(person: Person, inUse: ModelInUse, unit: Unit): Candidate[] {
  const { model, window: from } = inUse;
  const basis = basisFor(person, inUse, unit);
  if (basis.work.workload.threads.length === 0) return [];
  const { window: to } = findPlan(searchFor([basis], { levers: [WINDOW_LEVER] }));
  return to === undefined ? [] : [{ lever: WINDOW_LEVER, model, from, to, plan: { otherWindows: { [model]: to } } }];
}

/**
 * The one plan that is best for some people together, with what it saves over the period and how sure that is.
 * The first recommendation holds all of it. Each later one is the part that concerns another model.
 */
export function recommend(
  everyone: readonly Person[],
  about: Pick<Recommendation, 'history' | 'profileAssumed' | 'peopleEndedEarly'>,
  { levers: wanted, billing: given, detail = 'full' }: PlanOptions = {},
): Recommendation[] {
  const payments = new Map(everyone.map((one) => [one, paidFor(one.billed.trace, one.billed.recorded, one.inputs)]));
  const paidBy = (person: Person): number => sum(payments.get(person)?.usdByModel.values() ?? []);
  const dearestFirst = sort(everyone, (person) => -paidBy(person));
  // One person's few calls shouldn't deny a team its answer. They have no say in the plan, but they are on the bill.
  const deciding = dearestFirst.filter((person) => !obstacleTo(person));
  const people = [
    ...deciding,
    ...dearestFirst.filter((person) => obstacleTo(person) && !hasOnlyTotals(person.whole.trace)),
  ];
  const [first = dearestFirst[0]] = deciding;
  const { profile } = first.work;
  const { period } = first.inputs;
  const isTeam = first.inputs.isInTeam === true;
  const paidUsd = sum(people, paidBy);
  // A team's plan stays in dollars.
  const { subscription, ...billing } = billingOf(first, isTeam ? 'api' : given, paidUsd);
  const unchanged: Recommendation = {
    profile: profile.name,
    ...factsOf(first, first.models[0]),
    pricedLike: people.find((person) => person.pricedLike)?.pricedLike,
    windowVariable: first.inputs.settings?.windowVariable,
    period,
    ...billing,
    action: 'keep',
    confidence: 'none',
    obstacle: obstacleTo(first),
    savingPercent: 0,
    differences: [],
    changes: [],
    options: [],
    leftModels: first.leftModels.map((model) => ({ model, toModel: canonicalModel(first.choices.model ?? '') })),
    ...about,
  };
  const dollars = new PeriodBills(people);
  // A team's total counts a client that has too little work for a plan.
  if (unchanged.obstacle)
    return [
      {
        ...unchanged,
        peopleWithoutPlan: isTeam && !unchanged.pricedLike ? personRows(dollars, {}, paidBy) : undefined,
      },
    ];

  const limits = subscription && new LimitBills(dollars, subscription);
  const bills = { dollars, limits };
  const { unit } = decidingBills(bills);
  const levers = leverNamesFor(profile, wanted);
  const searchOptions = { levers, isSafe: limits?.isSafe.bind(limits) };
  const seats = panelOf(
    dollars
      .byPerson({})
      .slice(0, deciding.length)
      .map(({ usd }) => usd),
  );
  const panel = Array.from(seats.keys(), (position) => deciding[position]);
  const bases = Array.from(seats, ([position, multiple]) => {
    const basis = basisFor(deciding[position], deciding[position].models[0], unit);
    return { ...basis, weight: basis.weight * multiple };
  });
  const search = searchFor(bases, { ...searchOptions, others: deciding.filter((_, i) => !seats.has(i)) });
  const otherModels = isTeam ? [] : otherModelsOf(first);
  const otherWindowsOf = (person: Person, models: readonly ModelInUse[]): Candidate[] =>
    search.searchesWindow ? models.flatMap((one) => otherWindowOf(person, one, unit)) : [];
  const verdict = isTeam ? undefined : verdictOf(first, subscription?.weightings);
  // A change that clearly lost money goes back, where the search has nothing better for that setting.
  const undoing = (settings: readonly ChangedSetting[] = []): Plan =>
    planOf({ model: unchanged.model, changes: settings.map((one) => ({ ...one, to: one.from })) });
  const back = hasClearlyLost(verdict) ? undoing(verdict?.settings.filter(({ lever }) => levers.includes(lever))) : {};
  const ignored = verdict?.unused.filter(({ cause }) => cause === undefined) ?? [];
  const found = { ...back, ...findPlan(search) };
  const { plan, changes } = worthMaking(bills, candidatesOf(people, found, otherWindowsOf(first, otherModels)));
  const priced = isTeam ? [] : priceOptions(bills, plan, levers);
  const options = priced.map(({ option }) => option);
  const evidence = evidenceFor(bills, search, plan, detail !== 'screen');
  if (isTeam) {
    const personalPlanOf = (person: Person): { window: number; usd: number } | undefined => {
      // Most people in a large team need a search of their own, which the first screen doesn't wait for.
      if (!deciding.includes(person) || (panel.length < deciding.length && detail === 'screen')) return undefined;
      const known = search.costsByPerson[panel.indexOf(person)];
      const basis = known?.basis ?? basisFor(person, person.models[0]);
      const alone = new PeriodBills([{ ...person, inputs: { ...person.inputs, isInTeam: false } }]);
      const best = findPlan(searchFor([basis], searchOptions, [known]));
      const candidates = candidatesOf(alone.people, best, otherWindowsOf(person, otherModelsOf(person)));
      const { plan: personal } = worthMaking({ dollars: alone }, candidates);
      return { window: personal.window ?? person.config.window, usd: alone.usd(personal) };
    };
    evidence.people = peopleFrom(personRows(dollars, plan, paidBy, personalPlanOf));
    evidence.peopleLeftOut = everyone.length - people.length;
  }
  const { window = unchanged.window } = plan;
  const sessions = changes.length > 0 ? evidence.differingSessions : about.history.sessions;
  const isKeptAgainstTheChoice = plan.window === undefined && found.window !== undefined;
  const main: Recommendation = {
    ...unchanged,
    ...savingOf(dollars.usd({}), dollars.usd(plan), period),
    limits: limits?.savingOf(
      plan,
      changes.length > 0 ? savingInterval(limits.mean.bySession({}), limits.mean.bySession(plan)) : undefined,
    ),
    action: changes.length > 0 ? 'set' : 'keep',
    confidence: sessions >= MIN_SESSIONS_TO_BE_FIRM ? 'firm' : 'provisional',
    window,
    cap: isKeptAgainstTheChoice ? capOf(evidence.curve, evidence.best, window) : undefined,
    ttl: plan.ttl ?? unchanged.ttl,
    paidUsd,
    changes,
    range: rangeAround(evidence.curve, window),
    options,
    emptyLevers: wanted
      ?.filter((name) => ![...changes, ...options].some(({ lever }) => lever === name))
      .map((lever) => ({ lever, reason: whyNothing(lever, people) })),
    verdict,
    ignoredCostPercent: ignored.length > 0 ? -decidingBills(bills).percentBetween({}, undoing(ignored)) : undefined,
    rolledOut: isTeam ? rolledOutAmong(people) : undefined,
    differences: differencesOf(dollars, paidUsd),
    evidence,
  };
  const others = otherModels.map((inUse): Recommendation => {
    const change = changes.find(({ model }) => model === inUse.model);
    const beforeUsd = dollars.usdOn(inUse.model, {});
    const advised = Number(change?.to ?? inUse.window);
    return {
      ...unchanged,
      ...factsOf(first, inUse),
      ...savingOf(beforeUsd, beforeUsd - (change?.savingUsd ?? 0), period),
      action: change ? 'set' : 'keep',
      confidence: main.confidence,
      window: advised,
      range: [advised, advised],
      paidUsd: payments.get(first)?.usdByModel.get(inUse.model),
      changes: change ? [change] : [],
    };
  });
  const all = unchanged.pricedLike ? withoutDollars([main, ...others]) : [main, ...others];
  if (detail === 'page') {
    const [proposals, windows] = [priced.map(({ proposal }) => proposal), evidence.curve.map((row) => row.window)];
    all[0].choices = choicesOf(decidingBills(bills), search, plan, { proposals, windows });
  }
  return all;
}
