import { Engine, type Setup } from './engine.js';
import { summarise } from './policies/summarise.js';
import { prepare, tallyFixedCalls } from './replay.js';
import { addTally, type Bill } from './tally.js';
import type { Workload } from './workload.js';

export function withWindow(setup: Setup, window: number): Setup {
  return { ...setup, policies: [...setup.policies, summarise({ window })] };
}

/**
 * A bill for each window, in the order given. All windows agree on a thread until the smallest fires, so
 * it is replayed once at the largest, and each other window branches off only as its trigger comes near.
 */
export function replayWindows(original: Workload, setup: Setup, windows: readonly number[]): Bill[] {
  const { workload, ledger } = prepare(original, setup);
  const ascending = [...new Set(windows)].sort((a, b) => a - b);
  const engines = ascending.map((window) => new Engine(workload, withWindow(setup, window), ledger));
  const own = ascending.map(() => ledger.newTally());
  /** What this window and every larger one have in common. */
  const shared = ascending.map(() => ledger.newTally());
  const last = ascending.length - 1;
  for (const thread of last < 0 ? [] : workload.threads) {
    const trunk = engines[last];
    trunk.begin(thread);
    for (let i = 0; !trunk.advance(shared[i], i < last ? ascending[i] - setup.profile.reserveTokens : Infinity); i++) {
      engines[i].follow(trunk);
      engines[i].advance(own[i], Infinity);
    }
  }
  const common = tallyFixedCalls(workload.fixedCalls, ledger, ledger.newTally());
  const bills = new Map(
    ascending.map((window, i) => [window, ledger.bill(addTally(own[i], addTally(common, shared[i])))]),
  );
  return windows.flatMap((window) => bills.get(window) ?? []);
}
