import type { Trace } from '../core/trace/trace.js';

export interface LoadOptions {
  /** Dotted keys and values, as `--set` takes them: `policy.window=200k`. */
  set?: readonly string[];
  /** A price file, whose rates go on top of the scenario's. */
  pricesFile?: string;
  /** Gives the text of the scenario and the price file, in place of the disk. */
  read?(path: string): string;
}

export interface RunOptions extends LoadOptions {
  timelines?: boolean;
  /** A history to replay the variants on, in place of the scenario's workload. They start from the plan's period and config. */
  on?: Trace;
}
