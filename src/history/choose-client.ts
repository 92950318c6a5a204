import { greatest, sort } from 'd3-array';
import type { ClientProfile } from '../clients/client.js';
import { clientOf, clientWith, profileFor, profileNamed } from '../clients/index.js';
import type { Period } from '../core/audit/period.js';
import { inPeriod, periodOf } from '../core/audit/period.js';
import { rateFinder } from '../core/audit/spend.js';
import { busiestModel } from '../core/calibrate/work.js';
import { byClient, select } from '../core/trace/select.js';
import type { Thread, Trace } from '../core/trace/trace.js';
import { isBilled, tokensAt } from '../core/trace/trace.js';
import type { Prices } from '../pricing/billing.js';
import { withStandIns } from '../pricing/derived-prices.js';
import { canonicalModel } from '../pricing/model-id.js';
import { PriceList } from '../pricing/price-list.js';
import { allTokens, usdOf } from '../pricing/tokens.js';
import { stringOf, valueAt } from '../support/json.js';

/** One history for each client, by what it cost in the period, dearest first. Where most of a client's work has no price, all go by tokens. */
export function mainClientFirst(whole: Trace, prices: Prices = new PriceList(), period?: Period): Trace[] {
  const traces = byClient(whole);
  if (traces.length < 2) return traces;
  const billed = inPeriod(whole, period ?? periodOf(whole));
  const { calls } = billed;
  const ratesOf = rateFinder(whole, withStandIns(prices));
  const spends = traces.map((trace) => {
    const spend = { trace, usd: 0, tokens: 0, unpricedTokens: 0 };
    for (const { start, end } of select(billed, { client: trace.threads[0].log.client }).threads) {
      for (let row = start; row < end; row++) {
        if (!isBilled(calls, row)) continue;
        const [rates, tokens] = [ratesOf(row), tokensAt(calls, row)];
        spend.tokens += allTokens(tokens);
        if (rates) spend.usd += usdOf(tokens, rates);
        else spend.unpricedTokens += allTokens(tokens);
      }
    }
    return spend;
  });
  const measure = spends.some(({ tokens, unpricedTokens }) => unpricedTokens > tokens / 2) ? 'tokens' : 'usd';
  return sort(spends, (spend) => -spend[measure]).map(({ trace }) => trace);
}

/** The profile of a client that writes logs picks that client's, if there are any. Any other is for logs that name no client. */
export function pickedBy(profile: string | undefined, whole: Trace): Trace | undefined {
  const client = profile === undefined ? undefined : clientWith(profile);
  const picked = client && !client.assumedProfile ? select(whole, { client: client.name }) : undefined;
  return picked?.threads.length ? picked : undefined;
}

/** Beside another client's logs, a profile that was asked for applies only to the logs that name no client. */
export function profileNameFor(part: Trace, clientCount: number, asked: string | undefined): string | undefined {
  return clientCount === 1 || clientOf(part).assumedProfile ? asked : undefined;
}

/** A window means something else to each client, so one is replayed at a time: the profile's, or else the main one. */
export function oneClient(whole: Trace, profile?: string, prices?: Prices): { trace: Trace; otherClients: string[] } {
  const traces = mainClientFirst(whole, prices);
  const named = profile === undefined ? undefined : traces.find((one) => clientOf(one) === clientWith(profile));
  return {
    trace: named ?? traces[0] ?? whole,
    otherClients: named ? [] : traces.slice(1).map((one) => clientOf(one).name),
  };
}

/** A client's name leaves its version open. That is the `installed` one if known, and otherwise the one that ran last. */
export function profileOf(trace: Trace, name?: string, installed?: string): ClientProfile {
  const client = clientOf(trace);
  if (name && name !== client.name) return profileNamed(name);
  const versioned = trace.threads.filter(({ log, start, end }) => log.profile && end > start);
  const version = installed ?? greatest(versioned, ({ end }) => trace.calls.time[end - 1])?.log.profile;
  return version ? profileNamed(version) : profileFor(client, busiestModel(trace));
}

/** How the latest thread on a model had it named. */
export function settingNameIn({ threads, calls }: Trace, model: string): string {
  const nameIn = (thread: Thread | undefined): unknown => valueAt(thread?.settingNames, [canonicalModel(model)]);
  return stringOf(nameIn(greatest(threads.filter(nameIn), ({ end }) => calls.time[end - 1]))) ?? model;
}
