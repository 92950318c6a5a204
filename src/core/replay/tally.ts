import { billingName, type Prices } from '../../pricing/billing.js';
import { type ModelPrice, type Tier, tierIndex } from '../../pricing/model-price.js';
import { addTokens, allTokens, noTokens, TOKEN_CLASSES, type Tokens, usdOf } from '../../pricing/tokens.js';
import { recordOf } from '../../support/collections.js';
import type { WorkModel } from '../workload/workload.js';
import type { Profile } from './profile.js';

export const CAUSES = [
  'reads',
  'newTokens',
  'output',
  'expiry',
  'otherMisses',
  'summaries',
  'rewrites',
  'rediscovery',
  'sideCalls',
] as const;
export type Cause = (typeof CAUSES)[number];

const CLASS = recordOf(TOKEN_CLASSES, (_, index) => index);
export const { input: INPUT, cacheRead: CACHE_READ, output: OUTPUT } = CLASS;
/** The token class that a step writes, by its write bits. */
export const WRITE_CLASS = [CLASS.input, CLASS.cacheWrite5m, CLASS.cacheWrite1h];
/** Where each cause's tokens start within a slot. */
export const CAUSE = recordOf(CAUSES, (_, index) => index * TOKEN_CLASSES.length);

export const COUNTERS = [
  'calls',
  'callsAbove200k',
  'compactions',
  'edits',
  /** Edits with no summary, each as the share of the conversation that it dropped. */
  'droppedShares',
  'webSearches',
  'waitSeconds',
  'thrashes',
  'overflows',
] as const;
export const COUNTER = recordOf(COUNTERS, (_, index) => index);
/** Dollars for what tokens don't show, by the counter that counts it. */
export type CounterPrices = Partial<Record<(typeof COUNTERS)[number], number>>;
const SLOT_SIZE = CAUSES.length * TOKEN_CLASSES.length;

/** Counters, then tokens by rate, cause and class. Tallies add up, and are priced once at the end. */
export type Tally = Float64Array;

/** The tokens that one model billed at one tier. */
export interface BillLine {
  billing: WorkModel;
  aboveTokens: number;
  byCause: Record<Cause, Tokens>;
}

export interface Bill extends Record<(typeof COUNTERS)[number], number> {
  usd: number;
  byCause: Record<Cause, number>;
  tokens: Tokens;
  /** Models whose tokens are in `tokens` and not in the dollars. */
  unpriced: string[];
}

export interface RatedModel {
  billing: WorkModel;
  price: ModelPrice | undefined;
  tiers: readonly Pick<Tier, 'aboveTokens'>[];
  limitTokens: number;
  firstSlot: number;
}

/** Lays out a tally for some models, and turns it into a bill. */
export class Ledger {
  readonly models: RatedModel[];
  /** Steps that are not billed are tallied here. It is never read. */
  readonly discard: Tally;
  private readonly size: number;
  private readonly webSearchUsd: number;

  constructor(models: readonly WorkModel[], prices: Prices, profile: Profile) {
    let next = COUNTERS.length;
    this.models = models.map((billing) => {
      const price = prices.priceOf(billing);
      // Copies, so that the engine sees one layout whatever made the price.
      const tiers = Array.from(price?.tiers.map((tier) => tier.aboveTokens) ?? [0], (aboveTokens) => ({ aboveTokens }));
      const firstSlot = next;
      next += tiers.length * SLOT_SIZE;
      return { billing, price, tiers, firstSlot, limitTokens: limitOf(billing, prices, profile) };
    });
    this.size = next;
    this.webSearchUsd = prices.webSearchUsd;
    this.discard = this.newTally();
  }

  newTally(): Tally {
    return new Float64Array(this.size);
  }

  /** Many tallies in one allocation. */
  newTallies(count: number): Tally[] {
    const all = new Float64Array(count * this.size);
    return Array.from({ length: count }, (_, i) => all.subarray(i * this.size, (i + 1) * this.size));
  }

  slot(model: number, promptTokens: number): number {
    const { firstSlot, tiers } = this.models[model];
    return firstSlot + tierIndex(tiers, promptTokens) * SLOT_SIZE;
  }

  /** What each place in a tally is worth, so that a tally's dollars are one sum of products. */
  usdPerPlace(counterUsd: CounterPrices = {}): Float64Array {
    const usd = this.newTally();
    for (const name of COUNTERS)
      usd[COUNTER[name]] = name === 'webSearches' ? this.webSearchUsd : (counterUsd[name] ?? 0);
    for (const { price, firstSlot } of this.models) {
      for (const [tier, { rates }] of price?.tiers.entries() ?? []) {
        const each = TOKEN_CLASSES.map((name) => usdOf({ ...noTokens(), [name]: 1 }, rates));
        for (const cause of CAUSES) usd.set(each, firstSlot + tier * SLOT_SIZE + CAUSE[cause]);
      }
    }
    return usd;
  }

  lines(tally: Tally): BillLine[] {
    const lines: BillLine[] = [];
    this.forEachUsedSlot(tally, ({ billing, tiers }, tier, slot) => {
      const byCause = recordOf(CAUSES, (cause) => tokensAt(tally, slot + CAUSE[cause]));
      lines.push({ billing, aboveTokens: tiers[tier].aboveTokens, byCause });
    });
    return lines;
  }

  bill(tally: Tally): Bill {
    const byCause = recordOf(CAUSES, () => 0);
    const tokens = noTokens();
    const unpriced = new Set<string>();
    let usd = tally[COUNTER.webSearches] * this.webSearchUsd;
    byCause.sideCalls = usd;
    this.forEachUsedSlot(tally, ({ billing, price }, tier, slot) => {
      for (const cause of CAUSES) {
        const spent = tokensAt(tally, slot + CAUSE[cause]);
        const cost = price ? usdOf(spent, price.tiers[tier].rates) : 0;
        addTokens(tokens, spent);
        byCause[cause] += cost;
        usd += cost;
        if (!price && allTokens(spent) > 0) unpriced.add(billingName(billing));
      }
    });
    for (const name of TOKEN_CLASSES) tokens[name] = Math.round(tokens[name]);
    const counters = recordOf(COUNTERS, (name) => tally[COUNTER[name]]);
    return Object.assign(counters, { usd, byCause, tokens, unpriced: [...unpriced].sort() });
  }

  private forEachUsedSlot(tally: Tally, visit: (model: RatedModel, tier: number, slot: number) => void): void {
    for (const model of this.models) {
      for (let tier = 0; tier < model.tiers.length; tier++) {
        const slot = model.firstSlot + tier * SLOT_SIZE;
        let index = slot;
        while (index < slot + SLOT_SIZE && tally[index] === 0) index++;
        if (index < slot + SLOT_SIZE) visit(model, tier, slot);
      }
    }
  }
}

export function limitOf({ model, limitTokens }: WorkModel, prices: Prices, profile: Profile): number {
  return limitTokens ?? profile.limitOf(model, prices.priceOf({ model })?.limitTokens);
}

function tokensAt(tally: Tally, index: number): Tokens {
  return {
    input: tally[index + CLASS.input],
    cacheRead: tally[index + CLASS.cacheRead],
    cacheWrite5m: tally[index + CLASS.cacheWrite5m],
    cacheWrite1h: tally[index + CLASS.cacheWrite1h],
    output: tally[index + CLASS.output],
  };
}

export function tallyTokens(tally: Tally, index: number, tokens: Tokens): void {
  for (const name of TOKEN_CLASSES) tally[index + CLASS[name]] += tokens[name];
}

export function addTally(total: Tally, more: Tally): Tally {
  for (let i = 0; i < more.length; i++) total[i] += more[i];
  return total;
}
