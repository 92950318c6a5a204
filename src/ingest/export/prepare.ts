import { isDeepStrictEqual } from 'node:util';
import { rateFinder } from '../../core/audit/spend.js';
import { TraceBuilder } from '../../core/trace/builder.js';
import { sessionOffsets } from '../../core/trace/clock.js';
import { assemble } from '../../core/trace/merge/assemble.js';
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

function storable(trace: Trace, pseudonyms: Pseudonyms, person: string | undefined): Trace {
  const builder = new TraceBuilder();
  builder.addTrace(trace);
  moveToMidnight(builder);
  const moved = builder.snapshot();
  // Derived calls are worked out again on reading. With no total to do that from, they become plain calls.
  if (moved.totals.length === 0) moved.calls.flags = moved.calls.flags.map((flags) => flags & ~DERIVED);
  return {
    ...moved,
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
  return assemble(builder);
}
