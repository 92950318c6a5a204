import type { CalibratedWork } from '../../calibrate/work.js';
import type { Config } from '../../config.js';
import type { WorkThread } from '../../workload/workload.js';

/** One person's work, and the config that they run it under. */
export interface Situation {
  /** Already under the parts of the config that no lever of a plan changes. */
  work: CalibratedWork;
  /** The parts that one may change. A TTL that is left out can't be judged from these logs. */
  config: Pick<Config, 'ttl' | 'subagentTtl' | 'idle'>;
  window: number;
  limitTokens: number;
}

/** A lever that changes no more than the bill. A plan searches these together with the window, and `--apply` sets them. */
export interface PlanLever {
  name: string;
  key: keyof Situation['config'];
  /** Levers on different threads hardly interact, so they are first tried apart. */
  threads: 'main' | 'subagents';
  values(situation: Situation): NonNullable<Config[this['key']]>[];
  /** Whether it does anything under a config. */
  worksUnder?(config: Situation['config']): boolean;
  /** Whether it can change a thread's bill. Others are not replayed to find out. */
  reaches?(thread: WorkThread, situation: Situation): boolean;
  /** A subscription weighs it differently. */
  dependsOnBilling?: boolean;
  describe(value: string | number): string;
  show(value: string | number): string;
}

export interface Proposal {
  config: Config;
  /** The saving is given for this share of the change. */
  share?: number;
  model?: string;
  /** Skills or servers. */
  names?: string[];
  tokens?: number;
}

/** A lever that changes what the agent sees or who does the work. It is priced, and left to the person. */
export interface OptionLever {
  name: string;
  propose(situation: Situation, known: { instructionTokens?: number }): Proposal[];
  describe(proposal: Omit<Proposal, 'config'>, instructionFiles: string): string;
  caveat?: string;
}
