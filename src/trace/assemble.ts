import type { TraceBuilder } from './builder.js';
import { deduplicate } from './deduplicate.js';
import { inferCompactions } from './infer-compactions.js';
import { joinFragments } from './join-fragments.js';
import { linkSummaries } from './link-summaries.js';
import { completeFromTotals } from './run-totals.js';
import type { Trace } from './trace.js';

/** Turns everything that was read into one history, in an order that depends on content alone. */
export function assemble(builder: TraceBuilder): Trace {
  builder.threads = deduplicate(builder.snapshot().calls, builder.threads);
  joinFragments(builder);
  inferCompactions(builder);
  linkSummaries(builder);
  if (builder.totals.length > 0) {
    completeFromTotals(builder);
    linkSummaries(builder);
  }
  builder.threads.sort((a, b) => a.session - b.session);
  builder.skipped.unreadableFiles.sort();
  builder.skipped.unknownFiles.sort();
  return builder.snapshot();
}
