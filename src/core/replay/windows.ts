import type { FixedCall, Workload, WorkThread } from '../workload/workload.js';
import { Engine } from './engine.js';
import { triggerOf } from './profile.js';
import { prepare, tallyFixedCalls } from './replay.js';
import { type ReplayRules, withWindow } from './rules.js';
import { addTally, type Bill, type CounterPrices, type Ledger, type Tally } from './tally.js';
import { firingPoint } from './watch.js';

/** Empties a tally into another, and gives its dollars. */
function drain(tally: Tally, total: Tally, usdPerPlace: Float64Array): number {
  let usd = 0;
  for (let i = 0; i < tally.length; i++) {
    const amount = tally[i];
    if (amount === 0) continue;
    usd += amount * usdPerPlace[i];
    total[i] += amount;
    tally[i] = 0;
  }
  return usd;
}

/**
 * Replays many windows at once. They all agree on a thread until the smallest fires, so it is replayed
 * once at the largest, and each other window branches off only as its trigger comes near.
 */
export class WindowReplay {
  readonly workload: Workload;
  private readonly rules: ReplayRules;
  private readonly ledger: Ledger;
  private readonly usdPerPlace: Float64Array;
  private readonly windows: readonly number[];
  private readonly pauses: number[];
  private readonly engines: Engine[] = [];
  /** By window: what it alone has, and what it has in common with every larger one. First for the threads in hand, then for all. */
  private readonly own: Tally[];
  private readonly shared: Tally[];
  private readonly allOwn: Tally[];
  private readonly allShared: Tally[];

  /** `windows` ascend. */
  constructor(original: Workload, rules: ReplayRules, windows: readonly number[], counterUsd?: CounterPrices) {
    const { workload, ledger } = prepare(original, rules);
    this.workload = workload;
    this.rules = rules;
    this.ledger = ledger;
    this.usdPerPlace = ledger.usdPerPlace(counterUsd);
    this.windows = windows;
    this.pauses = windows.map((window, i) =>
      i < windows.length - 1
        ? Math.floor(firingPoint(triggerOf(rules.profile, window, Infinity), rules.assumptions))
        : Infinity,
    );
    [this.own, this.shared, this.allOwn, this.allShared] = [0, 1, 2, 3].map(() => ledger.newTallies(windows.length));
  }

  /** Replays some of the work, and writes its dollars at each window into `usd` from `offset` on. */
  add(threads: readonly WorkThread[], fixedCalls: readonly FixedCall[], usd: Float64Array, offset: number): void {
    const { own, shared, allOwn, allShared, usdPerPlace } = this;
    let branches = 0;
    for (const thread of threads) branches = Math.max(branches, this.replay(thread));
    tallyFixedCalls(fixedCalls, this.ledger, shared[0]);
    let common = 0;
    for (let i = 0; i <= branches; i++) {
      common += drain(shared[i], allShared[i], usdPerPlace);
      usd[offset + i] = common + (i < branches ? drain(own[i], allOwn[i], usdPerPlace) : 0);
    }
    usd.fill(common, offset + branches + 1, offset + own.length);
  }

  /** Each window's bill for all that was added. */
  bills(): Bill[] {
    const common = this.ledger.newTally();
    return this.allOwn.map((own, i) => this.ledger.bill(addTally(own.slice(), addTally(common, this.allShared[i]))));
  }

  /** Returns how many windows branched off. */
  private replay(thread: WorkThread): number {
    const { pauses, own, shared } = this;
    const trunk = this.engineAt(pauses.length - 1);
    trunk.begin(thread);
    let i = 0;
    for (; !trunk.advance(shared[i], pauses[i]); i++) {
      const branch = this.engineAt(i);
      branch.follow(trunk);
      branch.advance(own[i], Infinity);
    }
    return i;
  }

  private engineAt(i: number): Engine {
    this.engines[i] ??= new Engine(this.workload, withWindow(this.rules, this.windows[i]), this.ledger);
    return this.engines[i];
  }
}
