import { group, range } from 'd3-array';
import { entryOf } from '../../support/collections.js';
import type { Workload, WorkThread } from '../workload/workload.js';
import { Engine } from './engine.js';
import { triggerOf } from './profile.js';
import { prepare, tallyFixedCalls } from './replay.js';
import { type ReplayRules, withWindow } from './rules.js';
import { addTally, type Bill, type Ledger, type Tally } from './tally.js';

/**
 * Replays many windows at once. They all agree on a thread until the smallest fires, so it is replayed
 * once at the largest, and each other window branches off only as its trigger comes near.
 */
export class WindowReplay {
  private readonly workload: Workload;
  private readonly rules: ReplayRules;
  private readonly ledger: Ledger;
  private readonly ascending: number[];
  private readonly positions: Map<number, number[]>;
  private readonly engines = new Map<number, Engine>();
  private readonly own: Tally[];
  /** What this window and every larger one have in common. */
  private readonly shared: Tally[];

  constructor(original: Workload, rules: ReplayRules, windows: readonly number[]) {
    const { workload, ledger } = prepare(original, rules);
    this.workload = workload;
    this.rules = rules;
    this.ledger = ledger;
    this.positions = group(range(windows.length), (position) => windows[position]);
    this.ascending = [...this.positions.keys()].sort((a, b) => a - b);
    this.own = ledger.newTallies(this.ascending.length);
    this.shared = ledger.newTallies(this.ascending.length);
  }

  /** What `keep` makes of each window's bill for some of the threads, in the order that the windows were given. */
  map<Kept>(keep: (bill: Bill, position: number) => Kept, threads = this.workload.threads): Kept[] {
    const { ledger, own, shared } = this;
    let branches = 0;
    for (const thread of this.ascending.length > 0 ? threads : []) branches = Math.max(branches, this.replay(thread));

    const common = tallyFixedCalls(this.workload.fixedCalls, ledger, ledger.newTally());
    const kept: Kept[] = [];
    let bill: Bill | undefined;
    for (const [i, window] of this.ascending.entries()) {
      // Past the last window that anything branched off for, the bills are all the same.
      if (!bill || i <= branches) {
        bill = ledger.bill(addTally(own[i], addTally(common, shared[i])));
        own[i].fill(0);
        shared[i].fill(0);
      }
      for (const position of this.positions.get(window) ?? []) kept[position] = keep(bill, position);
    }
    return kept;
  }

  /** Returns how many windows branched off. */
  private replay(thread: WorkThread): number {
    const { ascending, own, shared } = this;
    const last = ascending.length - 1;
    const trunk = this.engineAt(last);
    trunk.begin(thread);
    let i = 0;
    for (; !trunk.advance(shared[i], i < last ? this.firesAt(ascending[i]) : Infinity); i++) {
      const branch = this.engineAt(i);
      branch.follow(trunk);
      branch.advance(own[i], Infinity);
    }
    return i;
  }

  private firesAt(window: number): number {
    return Math.floor(triggerOf(this.rules.profile, window, Infinity) * this.rules.assumptions.firesAtShare);
  }

  private engineAt(i: number): Engine {
    return entryOf(
      this.engines,
      i,
      () => new Engine(this.workload, withWindow(this.rules, this.ascending[i]), this.ledger),
    );
  }
}

export function replayWindows(workload: Workload, rules: ReplayRules, windows: readonly number[]): Bill[] {
  return new WindowReplay(workload, rules, windows).map((bill) => bill);
}
