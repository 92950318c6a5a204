import type { HistoryFacts } from '../audit/history.js';
import type { Timeline } from '../audit/timeline.js';
import type { Calibration } from '../calibrate/calibrate.js';
import type { Current } from '../calibrate/window-in-force.js';
import type { Ttl } from '../replay/cache.js';
import type { Backtest, People } from './groups.js';
import type { WindowRow } from './sweep.js';

/** Why no window can be recommended. */
export type Obstacle = 'unpriced' | 'only totals' | 'too little history' | 'never large enough' | 'all overridden';

export interface CurveRow extends WindowRow {
  /** At the ends of the re-discovery range. */
  lowUsd: number;
  highUsd: number;
}

/** The figures behind a recommendation. Dollars are for the whole history, as if it had all run on this model. */
export interface Evidence {
  /** The best window found, even where the advice is to keep the current one. */
  best: number;
  cheapest: number;
  /** The windows within 3% of the cheapest. */
  near: [number, number];
  bestSavingPercent: number;
  /** The 95% interval of `bestSavingPercent`. */
  interval?: [number, number];
  differingSessions: number;
  before: WindowRow;
  after: WindowRow;
  otherTtl?: { ttl: Ttl; extraPercent: number };
  /** At the recommended TTL, in ascending order. */
  curve: CurveRow[];
  /** The cheapest window at each level of re-discovery. */
  sensitivity: { tokens: number; calls: number; window: number }[];
  backtest?: Backtest;
  people?: People;
  calibration: Calibration;
  /** The longest session, as recorded and under the advice. */
  timelines: Timeline[];
}

export interface Recommendation {
  profile: string;
  /** The logs name no client, so the profile was taken from the model. */
  profileAssumed: boolean;
  model: string;
  /** This model's share of recent spend. */
  share: number;
  action: 'set' | 'keep';
  confidence: 'firm' | 'provisional' | 'none';
  obstacle?: Obstacle;
  window: number;
  current: number;
  currentSource: Omit<Current, 'window'>;
  ttl?: Ttl;
  currentTtl?: Ttl;
  savingPercent: number;
  /** Over the history, times `share`. */
  savingUsd: number;
  /** Missing for a history of under a week. */
  savingUsdPerMonth?: number;
  /** The windows within 3% of the cheapest, widened to take in a recommended change. */
  range: [number, number];
  /** Projects that set their own window, and are left out. */
  overridingProjects: string[];
  /** How far a replay with the recorded compactions is from the recorded dollars. */
  replayErrorPercent?: number;
  history: HistoryFacts;
  evidence?: Evidence;
}

export interface PricedOption {
  lever: string;
  model?: string;
  names?: string[];
}
