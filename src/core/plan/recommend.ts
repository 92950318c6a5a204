import { sort, sum } from 'd3-array';
import { isObject } from '../../support/json.js';
import { hasOnlyTotals } from '../audit/history.js';
import { percentSaved } from '../costs/curve.js';
import { backtestOf } from './choice/backtest.js';
import { totalAt } from './choice/costs.js';
import type { SearchOptions } from './choice/search.js';
import { billingOf, findPlan, searchFor } from './choice/search.js';
import { differencesOf } from './differences.js';
import { evidenceFor, lastMonthUsd } from './evidence.js';
import { leverNamesFor, WINDOW_LEVER } from './levers/index.js';
import type { Person } from './person.js';
import { changesOf, priceOptions } from './price-plan.js';
import type { Evidence, Obstacle, Recommendation } from './recommendation.js';
import { testReplay } from './replay-test.js';
import { choicesOf } from './switches.js';
import { peopleOf } from './team.js';

/** A month of real use has thousands, and fewer than this show no working pattern at all. */
export const MIN_CALLS = 50;
const MIN_SESSIONS_TO_BE_FIRM = 8;

export interface PlanOptions extends SearchOptions {
  /** What only the whole history can say. */
  about: Pick<Recommendation, 'share' | 'history' | 'overridingProjects' | 'profileAssumed' | 'obstacle'>;
  /** A model other than the main one gets a window alone, since the other levers serve every model. */
  isOtherModel?: boolean;
  /** Also prices all that a page's controls can ask for. */
  withChoices?: boolean;
}

function obstacleTo({ trace, work, activity }: Person): Obstacle | undefined {
  if (hasOnlyTotals(trace)) return 'only totals';
  if (!work.prices.priceOf({ model: work.mainModel })) return 'unpriced';
  return activity.calls < MIN_CALLS ? 'too little history' : undefined;
}

/** A model with no price gets percentages, and never dollars. */
function withoutDollars<Value>(value: Value): Value {
  if (Array.isArray(value)) return value.map(withoutDollars) as Value;
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, inner]) => (/^usd$|Usd/.test(key) ? [] : [[key, withoutDollars(inner)]])),
  ) as Value;
}

function noChange(people: readonly Person[], options: PlanOptions): Recommendation {
  const [{ work, config, windowSource }] = people;
  return {
    profile: work.profile.name,
    model: work.model ?? '',
    pricedLike: people.find((person) => person.pricedLike)?.pricedLike,
    billing: billingOf(people, options),
    action: 'keep',
    confidence: 'none',
    window: config.window,
    current: config.window,
    currentSource: windowSource,
    ttl: config.ttl,
    currentTtl: config.ttl,
    savingPercent: 0,
    differences: [],
    changes: [],
    options: [],
    range: [config.window, config.window],
    ...options.about,
    obstacle: options.about.obstacle ?? obstacleTo(people[0]),
  };
}

/** The one plan that is best for some people together, with what it saves and how sure that is. */
export function recommend(everyone: readonly Person[], given: PlanOptions): Recommendation {
  // One person's few calls shouldn't deny a team its answer.
  const usable = everyone.filter((person) => !obstacleTo(person));
  const people = sort(usable.length > 0 ? usable : everyone, ({ paidUsd }) => -paidUsd);
  const unchanged = noChange(people, given);
  if (unchanged.obstacle) return unchanged;

  const wanted = leverNamesFor(people[0].work.profile, given.levers);
  const options = { ...given, levers: wanted.filter((name) => !given.isOtherModel || name === WINDOW_LEVER) };
  const search = searchFor(people, options);
  const plan = findPlan(search);
  const { costsByPerson } = search;
  const [beforeUsd, afterUsd] = [totalAt(costsByPerson, {}), totalAt(costsByPerson, plan)];
  const [monthBefore, monthAfter = 0] = [{}, plan].map((one) =>
    beforeUsd ? lastMonthUsd(costsByPerson, one) : undefined,
  );
  const alone = people.length === 1 && !given.isOtherModel ? costsByPerson[0] : undefined;
  const priced = alone ? priceOptions(alone, plan, options.levers) : [];
  const evidence: Evidence = {
    ...evidenceFor(search, plan),
    lastMonthSavingPercent: monthBefore === undefined ? undefined : percentSaved(monthBefore, monthAfter),
    backtest: alone && search.searchesWindow ? backtestOf(alone, search.candidates) : undefined,
    ownWindow: alone && testReplay(alone.person),
    ...(everyone.length > 1 && {
      people: peopleOf(costsByPerson, plan, options),
      peopleLeftOut: everyone.length - people.length,
    }),
  };
  const changes = changesOf(costsByPerson, plan);
  const savingPercent = percentSaved(beforeUsd, afterUsd);
  const savingUsd = savingPercent && beforeUsd - afterUsd;
  const monthlyShare = monthBefore === undefined ? undefined : monthBefore / beforeUsd;
  const { window = unchanged.window } = plan;
  const { near } = evidence;
  const sessions = changes.length > 0 ? evidence.differingSessions : sum(people, ({ activity }) => activity.sessions);
  const recommendation: Recommendation = {
    ...unchanged,
    action: changes.length > 0 ? 'set' : 'keep',
    confidence: sessions >= MIN_SESSIONS_TO_BE_FIRM ? 'firm' : 'provisional',
    window,
    ttl: plan.ttl ?? unchanged.ttl,
    paidUsd: sum(people, ({ paidUsd }) => paidUsd),
    beforeUsd,
    afterUsd,
    savingUsd,
    savingPercent,
    monthlyShare,
    savingUsdPerMonth: monthlyShare === undefined ? undefined : savingUsd * monthlyShare,
    changes,
    range: plan.window === undefined ? near : [Math.min(near[0], window), Math.max(near[1], window)],
    options: priced.map(({ option }) => option),
    differences: alone ? differencesOf(alone) : [],
    evidence,
  };
  const shown = unchanged.pricedLike ? withoutDollars(recommendation) : recommendation;
  if (!given.withChoices) return shown;
  const [proposals, windows] = [priced.map(({ proposal }) => proposal), evidence.curve.map((row) => row.window)];
  return { ...shown, choices: choicesOf(search, plan, proposals, windows) };
}
