import { max, sort, sum } from 'd3-array';
import { monthlyWeights } from '../audit/activity.js';
import { hasOnlyTotals } from '../audit/history.js';
import { LEVEL_WEIGHTS, LEVELS } from '../calibrate/rediscovery.js';
import { differencesOf } from './baseline.js';
import { backtest, FIXED_WINDOW, laterSessions } from './choice/backtest.js';
import { Costs } from './choice/costs.js';
import { percentSaved } from './choice/curve.js';
import type { SessionCosts } from './choice/interval.js';
import { findPlan, type Plan, type Search } from './choice/search.js';
import { coarse, isLarge, largestWindow, typicalWindow, windowGrid } from './choice/windows.js';
import { configure } from './configure.js';
import { workableAmong } from './evaluate.js';
import { evidenceFor, largestContext, sessionCostsOf } from './evidence.js';
import { OPTION_LEVERS, PLAN_LEVERS, WINDOW_LEVER } from './levers/index.js';
import type { Proposal } from './levers/lever.js';
import { testOwnWindow } from './own-window.js';
import type { Person } from './person.js';
import { changesOf, optionsOf, totalAt } from './price-plan.js';
import type { Evidence, Obstacle, Recommendation } from './recommendation.js';

/** A month of real use has thousands, and fewer than this show no working pattern at all. */
export const MIN_CALLS = 50;
const MIN_SESSIONS_TO_BE_FIRM = 8;

export interface PlanChoices {
  /** By default, all that the client has. */
  levers?: readonly string[];
  /** By default, a subscription where the logs look like one's. */
  billing?: 'api' | 'plan';
  /** The client's name for its instruction files. */
  instructionFiles?: string;
}

/** A plan, with all that went into it. */
export interface Planned {
  search: Search;
  plan: Plan;
  billing: 'api' | 'plan';
  beforeUsd: number;
  afterUsd: number;
}

export function obstacleTo({ trace, choices, activity, obstacle }: Person): Obstacle | undefined {
  if (obstacle) return obstacle;
  if (hasOnlyTotals(trace)) return 'only totals';
  if (!choices.prices.priceOf({ model: choices.model ?? '' })) return 'unpriced';
  return activity.calls < MIN_CALLS ? 'too little history' : undefined;
}

/** The windows that some people may choose among, and each person's costs at those and at any `others`. */
export function costsFor(
  persons: readonly Person[],
  others: readonly number[] = [],
): Pick<Search, 'people' | 'candidates'> {
  const situations = persons.map(({ situation }) => situation);
  const grid = windowGrid(situations[0].work.rules.profile, max(situations, ({ limitTokens }) => limitTokens) ?? 0);
  const works = situations.map(({ work }) => work);
  const typical = (): number[] => situations.map(({ work, config }) => typicalWindow(configure(work, config)));
  const candidates = workableAmong(works.every(isLarge) ? coarse(grid, typical()) : grid, works);
  const own = situations.flatMap(({ window, work, limitTokens }) => [
    window,
    largestWindow(work.rules.profile, limitTokens),
  ]);
  const windows = sort(new Set([...candidates, ...others, FIXED_WINDOW, ...own]));
  return { candidates, people: situations.map((situation) => new Costs(situation, windows)) };
}

/**
 * The one plan that is best for some people together, each on their own model and from their own config.
 * `known` are costs that another plan has worked out, and are used again where they are over the same windows.
 */
export function planFor(persons: readonly Person[], choices: PlanChoices, known: readonly Costs[] = []): Planned {
  const { profile } = persons[0].situation.work.rules;
  const isWanted = (name: string): boolean => profile.levers.includes(name) && (choices.levers?.includes(name) ?? true);
  const billing =
    choices.billing ??
    (persons.filter((person) => person.seemsSubscribed).length > persons.length / 2 ? 'plan' : 'api');
  const { candidates, people: fresh } = costsFor(persons);
  const people = fresh.map((costs, i) => (String(known[i]?.windows) === String(costs.windows) ? known[i] : costs));
  const search = {
    candidates,
    people,
    levers: PLAN_LEVERS.filter(({ name }) => isWanted(name)),
    searchesWindow: isWanted(WINDOW_LEVER),
    hasLimits: billing === 'plan',
  };
  const plan = findPlan(search);
  return {
    search,
    plan,
    billing,
    beforeUsd: totalAt(people, {}),
    afterUsd: totalAt(people, plan.changes, plan.window),
  };
}

/** What the last 30 days cost with nothing changed, and under the plan. Undefined if anyone has under a week. */
function lastMonthOf(
  persons: readonly Person[],
  { search, plan }: Planned,
): [before: number, after: number] | undefined {
  const months = persons.flatMap(({ trace, activity }, i) => {
    const weights = monthlyWeights(trace, activity);
    if (!weights) return [];
    const costs = search.people[i];
    const { sessions } = costs.table({});
    const weighted = (usd: SessionCosts): number =>
      sum(
        LEVELS,
        (level) =>
          LEVEL_WEIGHTS[level] * sum(sessions, (session, row) => usd[level][row] * (weights.get(session) ?? 0)),
      );
    return [[sessionCostsOf([costs], {}), sessionCostsOf([costs], plan.changes, plan.window)].map(weighted)];
  });
  if (months.length < persons.length) return undefined;
  return [sum(months, ([before]) => before), sum(months, ([, after]) => after)];
}

type Findings = Pick<
  Recommendation,
  | 'action'
  | 'confidence'
  | 'window'
  | 'ttl'
  | 'billing'
  | 'paidUsd'
  | 'beforeUsd'
  | 'afterUsd'
  | 'savingUsd'
  | 'savingPercent'
  | 'monthlyShare'
  | 'savingUsdPerMonth'
  | 'changes'
  | 'range'
> & { evidence: Evidence };

/** What a plan changes and saves, and how sure that is. */
export function findingsOf(persons: readonly Person[], planned: Planned): Findings {
  const { search, plan, billing, beforeUsd, afterUsd } = planned;
  const { people } = search;
  const { window: current, config } = persons[0].situation;
  const largestTokens = max(persons, ({ trace, choices }) => largestContext(trace, choices.model)) ?? 0;
  const evidence = evidenceFor(search, plan, beforeUsd, largestTokens);
  const changes = changesOf(people, plan, beforeUsd);
  if (billing === 'plan' && changes.length > 0)
    evidence.limitsSavingPercent = percentSaved(
      totalAt(people, {}, undefined, 'limits'),
      totalAt(people, plan.changes, plan.window, 'limits'),
    );
  const savingPercent = percentSaved(beforeUsd, afterUsd);
  const savingUsd = savingPercent && beforeUsd - afterUsd;
  const month = beforeUsd === 0 ? undefined : lastMonthOf(persons, planned);
  const monthlyShare = month && month[0] / beforeUsd;
  evidence.lastMonthSavingPercent = month && percentSaved(...month);
  const window = plan.window ?? current;
  const { near } = evidence;
  const sessions = changes.length > 0 ? evidence.differingSessions : sum(persons, ({ activity }) => activity.sessions);
  return {
    action: changes.length > 0 ? 'set' : 'keep',
    confidence: sessions >= MIN_SESSIONS_TO_BE_FIRM ? 'firm' : 'provisional',
    window,
    ttl: plan.changes.ttl ?? config.ttl,
    billing,
    paidUsd: sum(persons, ({ paidUsd }) => paidUsd),
    beforeUsd,
    afterUsd,
    savingUsd,
    savingPercent,
    monthlyShare,
    savingUsdPerMonth: monthlyShare === undefined ? undefined : savingUsd * monthlyShare,
    changes,
    range: plan.window === undefined ? near : [Math.min(near[0], window), Math.max(near[1], window)],
    evidence,
  };
}

/** What only one person's history can say about a plan. */
export function personalFindings(
  person: Person,
  planned: Planned,
  choices: PlanChoices & { instructionTokens?: number },
): Pick<Recommendation, 'options' | 'differences'> &
  Pick<Evidence, 'backtest' | 'ownWindow'> & { proposals: Proposal[] } {
  const { search, plan, beforeUsd, afterUsd } = planned;
  const [costs] = search.people;
  const { work, window: current } = person.situation;
  const levers = OPTION_LEVERS.filter(
    ({ name }) => work.rules.profile.levers.includes(name) && (choices.levers?.includes(name) ?? true),
  );
  const { instructionTokens, instructionFiles = 'the instructions' } = choices;
  const priced = optionsOf(costs, plan, levers, { beforeUsd, afterUsd, instructionTokens, instructionFiles });
  return {
    options: priced.map(({ option }) => option),
    proposals: priced.map(({ proposal }) => proposal),
    differences: differencesOf(person, { costs, fixed: person.fixed, paidUsd: person.paidUsd, beforeUsd }),
    backtest: search.searchesWindow
      ? backtest(costs.table({}), laterSessions(work), {
          score: (curve) => costs.score({}, curve),
          candidates: search.candidates,
          current,
        })
      : undefined,
    ownWindow: testOwnWindow(person),
  };
}
