import type { LimitFit, MeasuredWeight, MeterSize } from '../../core/trace/meters.js';
import { arrayOf, type JsonObject, objectOf, stringOf } from '../../support/json.js';
import { BadRecord, tokenCount } from '../source.js';

const MOST_CASES = 5;

/** Fields are listed one by one, so that nothing added to a fit later can leak into an export. */
export function fitRecord({ client, person, day, steps, weight, week }: LimitFit): object {
  return {
    limits: client,
    person,
    day,
    steps,
    weight: weight && { readWeight: weight.readWeight, interval: weight.interval, cases: weight.cases },
    week: week && { points: week.points, newUsd: week.newUsd, cachedUsd: week.cachedUsd, apiUsd: week.apiUsd },
  };
}

function amountOf(value: unknown, least = Number.MIN_VALUE): number {
  if (typeof value !== 'number' || !(value >= least && value < Infinity)) throw new BadRecord();
  return value;
}

function weightOf(stored: JsonObject): MeasuredWeight {
  const [low, high] = arrayOf(stored.interval);
  const cases = arrayOf(stored.cases).map((one) => amountOf(one));
  if (cases.length === 0 || cases.length > MOST_CASES) throw new BadRecord();
  return { readWeight: amountOf(stored.readWeight), interval: [amountOf(low), amountOf(high)], cases };
}

function sizeOf({ points, newUsd, cachedUsd, apiUsd }: JsonObject): MeterSize {
  return {
    points: amountOf(points),
    newUsd: amountOf(newUsd),
    cachedUsd: amountOf(cachedUsd, 0),
    apiUsd: amountOf(apiUsd),
  };
}

export function storedFit({ limits, person, day, steps, weight, week }: JsonObject): LimitFit {
  const client = stringOf(limits);
  if (!client) throw new BadRecord();
  return {
    client,
    person: stringOf(person),
    day: tokenCount(day),
    steps: tokenCount(steps),
    weight: weight === undefined ? undefined : weightOf(objectOf(weight)),
    week: week === undefined ? undefined : sizeOf(objectOf(week)),
  };
}
