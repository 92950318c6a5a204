import type { HistoryFacts } from '../audit/history.js';
import type { Period } from '../audit/period.js';
import type { Calibration } from '../calibrate/calibrate.js';
import type { Pace } from '../calibrate/pace.js';
import type { WindowInForce } from '../calibrate/window-in-force.js';
import type { Config } from '../config/config.js';
import type { RolledOut } from '../verdict/rolled-out.js';
import type { Verdict } from '../verdict/verdict.js';
import type { Backtest } from './choice/backtest.js';
import type { Plan } from './choice/costs.js';
import type { Difference } from './differences.js';
import { PLAN_LEVERS } from './levers/index.js';
import type { Proposal } from './levers/lever.js';
import type { LimitSaving } from './limits.js';
import type { ReplayTest } from './replay-test.js';
import type { Choices } from './switches.js';

/** Why no window can be recommended. */
export type Obstacle = 'unpriced' | 'only totals' | 'too little history' | 'all overridden';

/** Dollars are for the period. They are absent throughout for a model with no price. */
export interface Saving {
  savingUsd?: number;
  /** Of the baseline. */
  savingPercent: number;
  /** For a subscriber: of the limits that the work uses with nothing changed. */
  limitsPercent?: number;
}

/** One row of a plan, priced on top of those before it. `from` is absent where people differ. */
export interface Change extends Saving {
  lever: string;
  /** Whose window it is, where the client has one for each model. */
  model?: string;
  from?: string | number;
  to: string | number;
}

/** Priced on top of the whole plan, and apart from the other options. */
export interface PricedOption extends Saving, Omit<Proposal, 'config' | 'share'> {
  lever: string;
}

/** What the period costs at a window, with the plan's other changes. */
export interface CurveRow {
  window: number;
  usd?: number;
  /** Against the baseline. */
  changePercent: number;
  limitsChangePercent?: number;
  /** At the ends of the range of re-discovery. */
  lowUsd?: number;
  highUsd?: number;
  compactions: number;
  thrashes: boolean;
  /** Its trigger is above any recorded context, so it rests on work that was done under a smaller window. */
  extrapolated: boolean;
}

export interface Effects {
  compactions: number;
  waitSeconds: number;
  above200kPercent: number;
}

export interface PersonRow {
  person: string;
  model: string;
  current: number;
  paidUsd?: number;
  beforeUsd?: number;
  /** Under the plan for all. */
  afterUsd?: number;
  savingPercent: number;
  /** Under a plan for them alone. */
  window: number;
  ownAfterUsd?: number;
  ownSavingPercent: number;
}

export interface People {
  /** Dearest first. */
  each: PersonRow[];
  /** The tenth and ninetieth percentile of the windows that would suit each person alone. */
  spread: [number, number];
  /** What a plan for each would save beyond the one for all. It is chosen and scored on the same work. */
  extraSavingPercent: number;
}

/** The figures behind a recommendation. */
export interface Evidence {
  /** The best window, even where the advice is to keep the current one. */
  best: number;
  /** False where the window was not among the levers. */
  searchedWindow: boolean;
  /** The cheapest over the period, in the unit of the headline. */
  cheapest: number;
  /** The 95% interval of the plan's saving. */
  interval?: [number, number];
  differingSessions: number;
  /** How the period's turns went, which `--apply` records for a later verdict. */
  pace: Pace;
  /** The calls that the plan was chosen on: all of them, or the recent part of a long history. */
  chosenOnCalls: number;
  /** Their logs don't show whether they were closed, and half are priced as left open. */
  sessionsThatMayBeOpen: number;
  before: Effects;
  after: Effects;
  curve: CurveRow[];
  /** What the plan saves if re-discovery is as heavy as the published figure. */
  stressSavingPercent?: number;
  backtest?: Backtest;
  ownWindow?: ReplayTest;
  people?: People;
  /** People whose logs hold only totals, and are in no figure. */
  peopleLeftOut?: number;
  calibration: Calibration;
}

export interface Recommendation extends Omit<Saving, 'limitsPercent'> {
  profile: string;
  /** The logs name no client, so the profile was taken from the model. */
  profileAssumed: boolean;
  model: string;
  /** The model has no price, and has been given the ratios and limit of this one. */
  pricedLike?: string;
  /** This model's share of what main threads spent in the period. */
  share: number;
  /** Missing for logs with no times, which are priced whole. */
  period?: Period;
  billing: 'api' | 'plan';
  /** Present where the plan was chosen in a subscription's limits. */
  limits?: LimitSaving;
  /** Present where a subscriber's plan was chosen in dollars, since this much of the spend was past a limit. */
  overagePercent?: number;
  action: 'set' | 'keep';
  confidence: 'firm' | 'provisional' | 'none';
  obstacle?: Obstacle;
  window: number;
  /** Where the window is kept: a smaller one that costs no more, as a guard against longer sessions. */
  cap?: number;
  current: number;
  currentSource: Omit<WindowInForce, 'window'>;
  /** A variable that is set, and that no setting of the window can beat. */
  windowVariable?: string;
  ttl?: Config['ttl'];
  currentTtl?: Config['ttl'];
  /** What the logs cost, with what they leave out estimated. */
  paidUsd?: number;
  /** The same work today: with nothing changed, and under the plan. */
  beforeUsd?: number;
  afterUsd?: number;
  /** Why the first of those is not what was paid. Empty where it is within 5%. */
  differences: Difference[];
  /** What turns the period's dollars into a month's. Missing for under a week. */
  monthlyShare?: number;
  savingUsdPerMonth?: number;
  changes: Change[];
  options: PricedOption[];
  /** What the latest change of settings did. */
  verdict?: Verdict;
  /** How much more the work comes to while the client ignores settings that are still in its files. */
  ignoredCostPercent?: number;
  /** For a team: what a setting that many of them changed to has done. */
  rolledOut?: RolledOut;
  /** For a team with too little work on this client for a plan: what each person's cost. */
  peopleWithoutPlan?: PersonRow[];
  /** Levers that were asked for by name, and offer nothing. */
  emptyLevers?: { lever: string; reason: string }[];
  /** The windows on either side of this one that cost within 3% of it. */
  range: [number, number];
  /** Models that are no longer used, whose work is priced on the one in the settings. */
  leftModels: { model: string; toModel: string }[];
  /** In a team: people whose logs end over a week before the period does. Those with no work in it are left out. */
  peopleEndedEarly?: { person: string; isLeftOut: boolean }[];
  /** Projects that set a window for themselves, which the plan leaves as it is. */
  overridingProjects: string[];
  /** Of the period. */
  history: HistoryFacts;
  evidence?: Evidence;
  /** Only for a page. */
  choices?: Choices;
}

/** What a recommendation sets. Another model's window is left to that model's recommendation. */
export function planOf({
  changes,
  model,
}: {
  model: string;
  changes: readonly Pick<Change, 'lever' | 'model' | 'to'>[];
}): Plan {
  return Object.fromEntries(
    changes
      .filter((change) => (change.model ?? model) === model)
      .map(({ lever, to }) => [PLAN_LEVERS.find(({ name }) => name === lever)?.key ?? 'window', to]),
  );
}

export const isForTeam = ({ evidence, peopleWithoutPlan }: Recommendation): boolean =>
  (evidence?.people ?? peopleWithoutPlan) !== undefined;
