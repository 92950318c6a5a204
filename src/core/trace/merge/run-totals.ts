import { group, range, sum } from 'd3-array';
import { addTokens, allTokens, noTokens, promptTokens, TOKEN_CLASSES } from '../../../pricing/tokens.js';
import { recordOf } from '../../../support/collections.js';
import type { TraceBuilder } from '../builder.js';
import { newCall, newThread, threadBeside } from '../draft.js';
import { hashId } from '../hash.js';
import {
  type CallColumns,
  type Compaction,
  DERIVED,
  isBilled,
  PART,
  PLACEHOLDER_OUTPUT,
  type RunTotal,
  type Thread,
  tokensAt,
} from '../trace.js';
import { continues, missingFrom, TYPICAL_SUMMARY_OUTPUT, withoutInherited } from './inherited-totals.js';

/** One session's totals for one model, less those that are copies or that a later total includes. */
function separateRuns(runs: RunTotal[]): RunTotal[] {
  const ascending = runs.toSorted((a, b) => allTokens(a.tokens) - allTokens(b.tokens));
  const distinct = ascending.filter((run, i) => !ascending.slice(i + 1).some((later) => later.id === run.id));
  return distinct.filter((run, i) => {
    const next = distinct[i + 1];
    return !next || !continues(run.tokens, next.tokens, next.loggedPromptTokens);
  });
}

function spreadOutput(calls: CallColumns, rows: number[], output: number): void {
  let tokensLeft = output;
  let weightLeft = sum(rows, (row) => calls.unloggedOutput[row] + 1);
  for (const row of rows) {
    const weight = calls.unloggedOutput[row] + 1;
    const share = Math.round((tokensLeft * weight) / weightLeft);
    calls.output[row] += share;
    calls.unloggedOutput[row] = 0;
    calls.flags[row] &= ~PLACEHOLDER_OUTPUT;
    tokensLeft -= share;
    weightLeft -= weight;
  }
}

/** Returns how many web searches went on calls that it added, which `threads` does not hold. */
function completeModel(
  builder: TraceBuilder,
  threads: Thread[],
  model: number,
  runs: RunTotal[],
  searchesSoFar: number,
): number {
  const { calls } = builder;
  // The searches of one model can be logged with the call of another, which asked for them.
  const searched = sum(threads, ({ start, end }) =>
    sum(range(start, end), (row) => (isBilled(calls, row) ? calls.webSearches[row] : 0)),
  );
  const rows: number[] = [];
  const unsummarised: Compaction[] = [];
  for (const thread of threads) {
    for (let row = thread.start; row < thread.end; row++) {
      if (calls.model[row] === model && isBilled(calls, row)) rows.push(row);
    }
    for (const compaction of thread.compactions) {
      const sameModel = calls.model[thread.start + Math.max(0, compaction.position - 1)] === model;
      if (sameModel && !compaction.unbilled && compaction.summaryCall === undefined) unsummarised.push(compaction);
    }
  }
  const logged = rows.reduce((total, row) => addTokens(total, tokensAt(calls, row)), noTokens());
  const counted = separateRuns(runs).reduce((total, run) => addTokens(total, run.tokens), noTokens());
  const missing = missingFrom(logged, counted);
  let searches = searchesSoFar - searched;
  for (const row of searches > 0 ? rows : []) {
    const added = Math.min(searches, 0xff - calls.webSearches[row]);
    calls.webSearches[row] += added;
    searches -= added;
  }
  const summaries = promptTokens(missing) > 0 ? unsummarised : [];
  const placeholders = rows.filter((row) => calls.flags[row] & PLACEHOLDER_OUTPUT);
  if (placeholders.length > 0) {
    const reserved = Math.min(missing.output, summaries.length * TYPICAL_SUMMARY_OUTPUT);
    spreadOutput(calls, placeholders, missing.output - reserved);
    missing.output = reserved;
  }
  if (allTokens(missing) === 0) return 0;

  const { session, log } = runs[0];
  const name = builder.models[model];
  const times =
    summaries.length > 0 ? summaries.map(({ time }) => time) : [threads[0] ? calls.time[threads[0].start] : 0];
  const derived = times.map((time, i) => {
    const share = recordOf(TOKEN_CLASSES, (key) => Math.round(missing[key] / (times.length - i)));
    addTokens(missing, share, -1);
    const call = newCall(name, share, time, hashId(`${session} ${name} ${i}`));
    call.flags = summaries.length > 0 ? DERIVED : DERIVED | PART;
    call.webSearches = i === 0 ? Math.max(0, searches) : 0;
    return call;
  });
  const kind = summaries.length > 0 ? 'summary' : 'side';
  builder.addThread({ ...threadBeside(threads[0] ?? newThread(kind, log, session), kind), log }, derived);
  return derived[0].webSearches;
}

/** Makes each session add up to the totals that the client reported: real output counts, and the calls it never logged. */
export function completeFromTotals(builder: TraceBuilder): void {
  builder.totals = withoutInherited(builder.totals);
  const sessions = group(builder.threads, (thread) => thread.session);
  const totals = group(
    builder.totals,
    (run) => run.session,
    (run) => builder.modelIndex(run.model),
  );
  for (const [session, models] of totals) {
    let searches = 0;
    for (const [model, runs] of models) {
      searches += sum(separateRuns(runs), (run) => run.webSearches);
      searches -= completeModel(builder, sessions.get(session) ?? [], model, runs, searches);
    }
  }
}
