import { greatest, sum } from 'd3-array';
import type { Prices } from '../../pricing/billing.js';
import { subscriptionOf } from '../limits/subscription.js';
import type { Weighting } from '../limits/weighting.js';
import type { Profile } from '../replay/profile.js';
import { byClient, byPerson } from '../trace/select.js';
import type { Trace } from '../trace/trace.js';
import { activityOf, recentUse } from './activity.js';
import { rateFinder } from './spend.js';

export interface SubscriptionRow {
  client: string;
  /** The client's name in a sentence. */
  title: string;
  person?: string;
  /** Without readings, only cache writes of an hour suggest a subscription. */
  hasReadings: boolean;
  /** Without `measured`, it is the middle of the client's prior. */
  readWeight: number;
  measured: boolean;
  interval?: [number, number];
  overageUsd: number;
}

/** One person's history from one client, where that is on a subscription. */
export interface Subscriber {
  trace: Trace;
  profile: Profile;
  weighting: Pick<Weighting, 'readWeight'>;
  /** What stands for a weight that was not measured. */
  priorWeight: number;
  row: SubscriptionRow;
}

/** The API's price of a cached token as a share of a new one's, on the model of the longest thread. */
function apiReadWeight(trace: Trace, prices: Prices): number {
  const ratesOf = rateFinder(trace, prices, true);
  const priced = trace.threads.filter(({ start, end }) => end > start && ratesOf(start));
  const longest = greatest(priced, ({ start, end }) => end - start);
  const rates = longest && ratesOf(longest.start);
  return rates?.input ? Number((rates.cacheRead / rates.input).toPrecision(3)) : 0.1;
}

function subscriberOf(trace: Trace, profile: Profile, prices: Prices): Subscriber[] {
  const { hasReadings, measured, readWeight, interval, overageUsd } = subscriptionOf(trace, { profile, prices });
  const [{ log, person }] = trace.threads;
  const writesForAnHour = (): boolean =>
    profile.hasSubscriptions === true && !log.isFreeForm && recentUse(trace, activityOf(trace), prices).ttl === '1h';
  if (!hasReadings && !writesForAnHour()) return [];
  const prior = profile.limitPrior[profile.limitPrior.length >> 1];
  const priorWeight = prior.readWeight ?? apiReadWeight(trace, prices);
  const row = {
    client: log.client,
    title: profile.title,
    person,
    hasReadings,
    readWeight: readWeight ?? priorWeight,
    measured,
    interval,
    overageUsd: overageUsd(trace),
  };
  return [{ trace, profile, weighting: measured ? { readWeight } : prior, priorWeight, row }];
}

export function subscribersOf(trace: Trace, profileOf: (part: Trace) => Profile, prices: Prices): Subscriber[] {
  return byClient(trace).flatMap((client) => {
    const profile = profileOf(client);
    return byPerson(client).flatMap((person) => subscriberOf(person, profile, prices));
  });
}

/** Two clients' limits can't be added up, so shares are of those of the client with most calls. */
export function mainSubscriber(subscribers: readonly Subscriber[]): Subscriber | undefined {
  return greatest(subscribers, ({ trace }) => sum(trace.threads, ({ start, end }) => end - start));
}
