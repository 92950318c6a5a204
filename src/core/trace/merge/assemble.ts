import { min, rollup } from 'd3-array';
import type { TraceBuilder } from '../builder.js';
import { THREAD_KINDS, type Thread, type Trace } from '../trace.js';
import { separateCopiedParents } from './copied-parents.js';
import { deduplicate } from './deduplicate.js';
import { forgetInference, inferCompactions } from './infer-compactions.js';
import { inferTtls } from './infer-ttl.js';
import { joinFragments } from './join-fragments.js';
import { linkSummaries } from './link-summaries.js';
import { mergeProjects } from './projects.js';
import { dropCopiedReadings, markOverage } from './readings.js';
import { completeFromTotals } from './run-totals.js';
import { alignOverlaps, joinPeople, separatePeople } from './sessions.js';

/** Sorts by the ids of calls, because an export keeps those and may change the ids of sessions. */
function sortThreads({ calls, threads }: TraceBuilder): void {
  const idOf = ({ start, end, compactions }: Thread): number =>
    end > start ? calls.id[end - 1] || calls.requestId[end - 1] : compactions[0].id;
  const places = rollup(
    threads,
    (inSession) => min(inSession, idOf),
    ({ session }) => session,
  );
  const placeOf = ({ session }: Thread): number => places.get(session) ?? 0;
  threads.sort(
    (a, b) =>
      placeOf(a) - placeOf(b) ||
      a.session - b.session ||
      THREAD_KINDS.indexOf(a.kind) - THREAD_KINDS.indexOf(b.kind) ||
      idOf(a) - idOf(b),
  );
}

/** Turns everything that was read into one history, in an order that depends on content alone. */
export function assemble(builder: TraceBuilder): Trace {
  forgetInference(builder);
  joinPeople(builder.threads);
  const { kept, overlaps } = deduplicate(builder.snapshot().calls, builder.threads);
  builder.threads = kept;
  dropCopiedReadings(builder);
  alignOverlaps(builder, overlaps);
  separatePeople(builder.threads);
  separateCopiedParents(builder);
  joinFragments(builder);
  inferCompactions(builder);
  inferTtls(builder);
  linkSummaries(builder);
  if (builder.totals.length > 0) {
    completeFromTotals(builder);
    linkSummaries(builder);
  }
  mergeProjects(builder.threads);
  sortThreads(builder);
  markOverage(builder);
  builder.skipped.unreadableFiles.sort();
  builder.skipped.unknownFiles.sort();
  const trace = builder.snapshot();
  if (trace.meterLogs.length === 0) return trace;
  // The ids may be released later.
  const calls = { ...trace.calls, id: new Float64Array(), requestId: new Float64Array() };
  return { ...trace, whole: { ...trace, calls } };
}
