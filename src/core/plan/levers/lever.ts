import type { Work } from '../../calibrate/work.js';
import type { Config } from '../../config/config.js';
import type { Profile } from '../../replay/profile.js';
import type { WorkThread } from '../../workload/workload.js';
import type { Basis } from '../choice/basis.js';
import type { Person } from '../person.js';

interface Lever {
  /** As `--levers` takes it. */
  name: string;
  /** By default, every client has it. */
  isFor?(profile: Profile): boolean;
}

/** A lever that changes no more than the bill. A plan searches these together with the window, and `--apply` sets them. */
export interface PlanLever extends Lever {
  /** It is left alone for a person whose config in force has no value here, since their logs can't judge it. */
  key: 'ttl' | 'subagentTtl' | 'idle';
  /** Levers on different threads hardly interact, so they are first tried apart. */
  threads: 'main' | 'subagents';
  values(basis: Basis): NonNullable<Config[this['key']]>[];
  /** Whether it does anything under a config. */
  worksUnder?(config: Config): boolean;
  /** Whether it can change a thread's bill. Other threads are not replayed to find out. */
  reaches?(thread: WorkThread, work: Work): boolean;
  /** A subscription weighs it differently. */
  dependsOnBilling?: boolean;
  /** What a person would call the setting. */
  noun: string;
  describe(value: string | number): string;
  show(value: string | number): string;
}

export interface Proposal {
  /** Merged into the plan's config. It may name policies, with `choosePolicy`. */
  config: Config;
  text: string;
  /** The saving is given for this share of the change. */
  share?: number;
  model?: string;
  /** Skills or servers. */
  names?: string[];
  tokens?: number;
}

/** A lever that changes what the agent sees or who does the work. It is priced, and left to the person. */
export interface OptionLever extends Lever {
  propose(person: Person): Proposal[];
  /** Why it proposes nothing, as the end of a sentence. */
  whenNothing: string;
  caveat?: string;
}
