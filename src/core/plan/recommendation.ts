import type { HistoryFacts } from '../audit/history.js';
import type { Calibration } from '../calibrate/calibrate.js';
import type { WindowInForce } from '../calibrate/window-in-force.js';
import type { Config } from '../config/config.js';
import type { Backtest } from './choice/backtest.js';
import type { Plan } from './choice/costs.js';
import type { Difference } from './differences.js';
import { PLAN_LEVERS } from './levers/index.js';
import type { Proposal } from './levers/lever.js';
import type { ReplayTest } from './replay-test.js';
import type { Choices } from './switches.js';

/** Why no window can be recommended. */
export type Obstacle = 'unpriced' | 'only totals' | 'too little history' | 'all overridden';

/** Dollars here are for the whole history. They are absent throughout for a model with no price of its own. */
export interface Saving {
  savingUsd?: number;
  /** Of the baseline. */
  savingPercent: number;
}

/** One row of a plan, priced on top of those before it. `from` is absent where people differ. */
export interface Change extends Saving {
  lever: string;
  from?: string | number;
  to: string | number;
}

/** Priced on top of the whole plan, and apart from the other options. */
export interface PricedOption extends Saving, Omit<Proposal, 'config' | 'share'> {
  lever: string;
}

/** A window under the plan's other changes: its expected cost, smoothed. */
export interface CurveRow {
  window: number;
  usd?: number;
  /** Against the baseline. */
  changePercent: number;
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
  /** Their own plan. */
  window: number;
  ownAfterUsd?: number;
  ownSavingPercent: number;
}

export interface People {
  /** Dearest first. */
  each: PersonRow[];
  /** The tenth and ninetieth percentile of people's own windows. */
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
  /** The lowest on this history alone, and the windows within 3% of it. */
  cheapest: number;
  near: [number, number];
  /** The 95% interval of the plan's saving. */
  interval?: [number, number];
  differingSessions: number;
  /** What it saves on the last 30 days alone, which is what the next run's month will show. */
  lastMonthSavingPercent?: number;
  before: Effects;
  after: Effects;
  curve: CurveRow[];
  /** What the plan saves if re-discovery is as heavy as the published figure. */
  stressSavingPercent?: number;
  /** On a subscription: roughly what it saves of the limits. */
  limitsSavingPercent?: number;
  backtest?: Backtest;
  ownWindow?: ReplayTest;
  people?: People;
  /** People whose logs are too few, unpriced or only totals, and are in no figure. */
  peopleLeftOut?: number;
  calibration: Calibration;
}

export interface Recommendation extends Saving {
  profile: string;
  /** The logs name no client, so the profile was taken from the model. */
  profileAssumed: boolean;
  model: string;
  /** The model has no price, and has been given the ratios and limit of this one. */
  pricedLike?: string;
  /** This model's share of recent spend. */
  share: number;
  billing: 'api' | 'plan';
  action: 'set' | 'keep';
  confidence: 'firm' | 'provisional' | 'none';
  obstacle?: Obstacle;
  window: number;
  current: number;
  currentSource: Omit<WindowInForce, 'window'>;
  ttl?: Config['ttl'];
  currentTtl?: Config['ttl'];
  /** What the logs cost, with what they leave out estimated. */
  paidUsd?: number;
  /** The same work today: with nothing changed, and under the plan. */
  beforeUsd?: number;
  afterUsd?: number;
  /** Why the first of those is not what was paid. Empty where it is within 5%. */
  differences: Difference[];
  /** What turns the history's dollars into a month's. Missing for a history of under a week. */
  monthlyShare?: number;
  savingUsdPerMonth?: number;
  changes: Change[];
  options: PricedOption[];
  /** The windows within 3% of the cheapest, widened to take in a recommended change. */
  range: [number, number];
  /** Projects that set their own window, and are left out. */
  overridingProjects: string[];
  history: HistoryFacts;
  evidence?: Evidence;
  /** Only for a page. */
  choices?: Choices;
}

/** What a plan sets. */
export function planOf({ changes }: Pick<Recommendation, 'changes'>): Plan {
  return Object.fromEntries(
    changes.map(({ lever, to }) => [PLAN_LEVERS.find(({ name }) => name === lever)?.key ?? 'window', to]),
  );
}
