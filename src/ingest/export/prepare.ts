import { isDeepStrictEqual } from 'node:util';
import { groups } from 'd3-array';
import { rateFinder } from '../../core/audit/spend.js';
import { bestFit, fitReadings, storedFitsOf } from '../../core/limits/fit.js';
import { TraceBuilder } from '../../core/trace/builder.js';
import { sessionOffsets } from '../../core/trace/clock.js';
import { assemble } from '../../core/trace/merge/assemble.js';
import { meteredThreads } from '../../core/trace/meter-periods.js';
import type { LimitFit } from '../../core/trace/meters.js';
import { byClient } from '../../core/trace/select.js';
import { DERIVED, type Trace } from '../../core/trace/trace.js';
import { PriceList } from '../../pricing/price-list.js';
import { utcDayOf } from '../../support/time.js';
import { Pseudonyms } from './pseudonyms.js';

/**
 * Moves each session to start at midnight UTC of its local date, so that nobody's working hours are stored. A call
 * that lands on a day with other prices keeps the prices of its real day.
 */
function moveToMidnight(builder: TraceBuilder): void {
  const trace = builder.snapshot();
  const { time, terms } = trace.calls;
  const offsetOf = sessionOffsets(trace);
  const ratesOf = rateFinder(trace, new PriceList());
  for (const thread of builder.threads) {
    const offset = offsetOf(thread);
    for (let row = thread.start; row < thread.end && offset !== 0; row++) {
      if (time[row] === 0) continue;
      const day = utcDayOf(time[row]);
      const rates = utcDayOf(time[row] - offset) === day ? undefined : ratesOf(row);
      time[row] -= offset;
      if (rates && !isDeepStrictEqual(rates, ratesOf(row)))
        terms[row] = builder.termsIndex({ ...builder.terms[terms[row]], priceDay: day });
    }
    thread.compactions = thread.compactions.map((one) => ({ ...one, time: one.time && one.time - offset }));
  }
}

/** Readings would show when someone works, so only what was fitted to them is stored. */
function storableFits(trace: Trace, pseudonyms: Pseudonyms, label: string | undefined): LimitFit[] {
  const fitted = byClient(trace).flatMap((ofClient) => {
    const fit = fitReadings(ofClient, new PriceList());
    const [thread] = fit ? meteredThreads(ofClient, fit.client) : [];
    return fit && thread ? { ...fit, person: pseudonyms.thread(thread, label).person } : [];
  });
  return [...fitted, ...storedFitsOf(trace).map((fit) => ({ ...fit, person: fit.person ?? label }))];
}

function storable(trace: Trace, pseudonyms: Pseudonyms, person: string | undefined): Trace {
  const builder = new TraceBuilder();
  builder.addTrace(trace);
  moveToMidnight(builder);
  const moved = builder.snapshot();
  // Derived calls are worked out again on reading. With no total to do that from, they become plain calls.
  if (moved.totals.length === 0) moved.calls.flags = moved.calls.flags.map((flags) => flags & ~DERIVED);
  return {
    ...moved,
    meterLogs: [],
    limitFits: storableFits(trace, pseudonyms, person),
    models: moved.models.map((model) => pseudonyms.model(model)),
    threads: moved.threads.map((thread) => pseudonyms.thread(thread, person)),
    totals: moved.totals.map((total) => ({ ...total, model: pseudonyms.model(total.model) })),
  };
}

/** The history as it will be stored, merged with what a trace file already holds. */
export function prepareExport(trace: Trace, options: { secret(): string; person?: string; existing?: Trace }): Trace {
  const pseudonyms = new Pseudonyms(options.secret);
  const builder = new TraceBuilder();
  builder.addTrace(storable(trace, pseudonyms, options.person));
  if (options.existing) builder.addTrace(storable(options.existing, pseudonyms, undefined));
  const byOwner = groups(builder.limitFits, ({ client, person }) => JSON.stringify([client, person]));
  builder.limitFits = byOwner.flatMap(([, fits]) => bestFit(fits) ?? []);
  return assemble(builder);
}
