import { sort } from 'd3-array';
import type { FixedCall, Workload, WorkThread } from '../../workload/workload.js';
import { triggerOf } from '../profile.js';
import { prepare, tallyFixedCalls } from '../replay.js';
import { type ReplayRules, withWindow } from '../rules.js';
import { addTally, type Bill, type CounterPrices, type Ledger, type Tally } from '../tally.js';
import { Engine } from './engine.js';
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
  private readonly ledger: Ledger;
  private readonly usdPerPlace: Float64Array;
  /** Ascending, each with its place in the order that they were given in. */
  private readonly windows: readonly number[];
  private readonly places: readonly number[];
  private readonly pauses: number[];
  private readonly engines: Engine[] = [];
  /**
   * Tallies by window. `alone` is what only that window pays, and `shared` is what every larger window pays too.
   * The first two cover the current batch of threads, and the last two every batch.
   */
  private readonly alone: Tally[];
  private readonly shared: Tally[];
  private readonly allAlone: Tally[];
  private readonly allShared: Tally[];

  constructor(
    original: Workload,
    private readonly rules: ReplayRules,
    windows: readonly number[],
    counterUsd?: CounterPrices,
  ) {
    const { workload, ledger } = prepare(original, rules);
    this.workload = workload;
    this.ledger = ledger;
    this.usdPerPlace = ledger.usdPerPlace(counterUsd);
    this.places = sort(windows.keys(), (place) => windows[place]);
    this.windows = this.places.map((place) => windows[place]);
    this.pauses = this.windows.map((window, i) =>
      i < windows.length - 1
        ? Math.floor(firingPoint(triggerOf(rules.profile, window, Infinity), rules.assumptions))
        : Infinity,
    );
    [this.alone, this.shared, this.allAlone, this.allShared] = [0, 1, 2, 3].map(() =>
      ledger.newTallies(windows.length),
    );
  }

  /** Replays some of the work, and writes its dollars at each window into `usd` from `offset` on. */
  add(threads: readonly WorkThread[], fixedCalls: readonly FixedCall[], usd: Float64Array, offset: number): void {
    const { alone, shared, allAlone, allShared, usdPerPlace, places } = this;
    let branches = 0;
    for (const thread of threads) branches = Math.max(branches, this.replay(thread));
    tallyFixedCalls(fixedCalls, this.ledger, shared[0]);
    let common = 0;
    for (let i = 0; i < places.length; i++) {
      if (i <= branches) common += drain(shared[i], allShared[i], usdPerPlace);
      usd[offset + places[i]] = common + (i < branches ? drain(alone[i], allAlone[i], usdPerPlace) : 0);
    }
  }

  /** Each window's bill for all that was added. */
  bills(): Bill[] {
    const common = this.ledger.newTally();
    const bills: Bill[] = [];
    for (const [i, place] of this.places.entries())
      bills[place] = this.ledger.bill(addTally(this.allAlone[i].slice(), addTally(common, this.allShared[i])));
    return bills;
  }

  /** Returns how many windows branched off. */
  private replay(thread: WorkThread): number {
    const { pauses, alone, shared } = this;
    const trunk = this.engineAt(pauses.length - 1);
    trunk.begin(thread);
    let i = 0;
    for (; !trunk.advance(shared[i], pauses[i]); i++) {
      const branch = this.engineAt(i);
      branch.follow(trunk);
      branch.advance(alone[i], Infinity);
    }
    return i;
  }

  private engineAt(i: number): Engine {
    this.engines[i] ??= new Engine(this.workload, withWindow(this.rules, this.windows[i]), this.ledger);
    return this.engines[i];
  }
}
