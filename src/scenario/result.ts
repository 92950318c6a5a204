import type { HistoryFacts } from '../core/audit/history.js';
import type { Period } from '../core/audit/period.js';
import type { Timeline } from '../core/audit/timeline.js';
import type { Cause } from '../core/replay/tally.js';
import type { Tokens } from '../pricing/tokens.js';

/** What a variant costs. For a random workload, each figure is the mean of its draws. */
export interface Measurement {
  /** Tokens and extras together. */
  usd: number;
  byCause: Record<Cause | 'penalty' | 'waiting', number>;
  /** By the traces' period, as a plan takes it. Missing for synthetic work, and for under a week. */
  usdPerMonth?: number;
  tokens: Tokens;
  calls: number;
  compactions: number;
  /** Changes to the context that need no summary, such as clearing tool results. */
  edits: number;
  webSearches: number;
  waitSeconds: number;
  above200kPercent: number;
  /** False when a context overflows the model, or the client would thrash. */
  feasible: boolean;
  problem?: 'overflows' | 'thrashes';
  /** The tenth and ninetieth percentile of a random workload's draws. */
  spread?: [number, number];
  dearestSessionUsd: number;
  mostCompactionsInASession: number;
  unpriced: string[];
}

export interface VariantResult extends Measurement {
  name: string;
  model: string;
  profile: string;
  /** The model's limit, where nothing summarises on size. */
  window: number;
  trigger: number | null;
  ttl: string;
  /** Against the first variant with the same workload. */
  changePercent: number;
  /** Which of the scenario's workloads it ran on, from 0. */
  workload: number;
  /** Against the client's default window alone, where that is on behind the policies and the first variant lacks it. */
  policyChangePercent?: number;
  /** The defaults that this result rests on, by the key that would replace each. */
  assumed: Record<string, string>;
}

export interface BreakEven {
  key: string;
  /** Missing when one variant is cheaper over the whole range. */
  value?: number;
  /** The value as a scenario would write it. */
  shown?: string;
  /** The cheaper variant at the low end, and after the first crossing. */
  cheaperBelow: string;
  cheaperAbove: string;
  /** Every place where the two change places, of which `value` is the first. */
  crossings: { value: number; shown: string; cheaperAbove: string }[];
}

export interface ScenarioResult {
  name: string;
  description?: string;
  synthetic: boolean;
  /** The dates that are priced, where the scenario ran on a person's logs. */
  period?: Period;
  /** The scenario's one `model` is not the one that did most of the work in those logs. */
  movesWork?: boolean;
  /** Of the first variant's traces. */
  history?: HistoryFacts;
  /** Lines and files of the traces that could not be used. */
  skipped: number;
  /** Clients whose logs were read and left out. */
  otherClients: string[];
  /** Settings in the repository that the client skips. */
  ignored: string[];
  variants: VariantResult[];
  breakEven?: BreakEven;
  /** The longest session under each of the first few variants. */
  timelines: Timeline[];
  /** Only with `timelines`: for each variant, the keys that set it apart. */
  differingKeys?: string[][];
}
