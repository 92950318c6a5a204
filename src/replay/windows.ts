import { group, range } from 'd3-array';
import { Engine, type Setup } from './engine.js';
import { summarise } from './policies/summarise.js';
import { prepare, tallyFixedCalls } from './replay.js';
import { addTally, type Bill } from './tally.js';
import type { Workload } from './workload.js';

export function withWindow(setup: Setup, window: number): Setup {
  return { ...setup, policies: [...setup.policies, summarise({ window })] };
}

/**
 * What `keep` makes of each window's bill, in the order given. All windows agree on a thread until the smallest fires, so
 * it is replayed once at the largest, and each other window branches off only as its trigger comes near.
 */
export function mapWindows<Kept>(
  original: Workload,
  setup: Setup,
  windows: readonly number[],
  keep: (bill: Bill, position: number) => Kept,
): Kept[] {
  const { workload, ledger } = prepare(original, setup);
  const ascending = [...new Set(windows)].sort((a, b) => a - b);
  const engines: Engine[] = [];
  const engineAt = (i: number): Engine => {
    engines[i] ??= new Engine(workload, withWindow(setup, ascending[i]), ledger);
    return engines[i];
  };
  const own = ledger.newTallies(ascending.length);
  /** What this window and every larger one have in common. */
  const shared = ledger.newTallies(ascending.length);
  const last = ascending.length - 1;
  if (last < 0) return [];
  const trunk = new Engine(workload, withWindow(setup, ascending[last]), ledger);
  for (const thread of workload.threads) {
    trunk.begin(thread);
    for (let i = 0; !trunk.advance(shared[i], i < last ? ascending[i] - setup.profile.reserveTokens : Infinity); i++) {
      engineAt(i).follow(trunk);
      engineAt(i).advance(own[i], Infinity);
    }
  }

  const common = tallyFixedCalls(workload.fixedCalls, ledger, ledger.newTally());
  const kept = new Array<Kept>(windows.length);
  const positions = group(range(windows.length), (position) => windows[position]);
  let bill: Bill | undefined;
  for (const [i, window] of ascending.entries()) {
    // Past the last window that anything branched off for, the bills are all the same.
    if (!bill || i <= engines.length) bill = ledger.bill(addTally(own[i], addTally(common, shared[i])));
    for (const position of positions.get(window) ?? []) kept[position] = keep(bill, position);
  }
  return kept;
}

export function replayWindows(workload: Workload, setup: Setup, windows: readonly number[]): Bill[] {
  return mapWindows(workload, setup, windows, (bill) => bill);
}
