import { bisectRight, group, range, sum } from 'd3-array';
import { isClaude } from '../../../pricing/model-id.js';
import type { TraceBuilder } from '../builder.js';
import { type CallColumns, contextAt, isBilled, isConversation, type Thread, UNSTATED_TTL } from '../trace.js';

/** A 5m cache is gone after such a pause and a 1h cache is not, with a margin for when calls are stamped. */
const REVEALING_PAUSE_SECONDS = { from: 6 * 60, to: 55 * 60 };
/** A smaller hit can be a system prompt that other sessions kept warm. */
const NEARLY_ALL = 0.9;

/** For each revealing pause in a thread, whether the cache outlived it. `renewals` are times, in order. */
function outcomesOf(calls: CallColumns, thread: Thread, renewals: readonly number[]): boolean[] {
  const afterCompaction = new Set(thread.compactions.map(({ position }) => thread.start + position));
  const outcomes: boolean[] = [];
  let isUnstated = false;
  for (let row = thread.start, previous = -1; row < thread.end; row++) {
    if (contextAt(calls, row) === 0) continue;
    const pause = isUnstated ? calls.time[row] - calls.time[previous] : 0;
    if (pause >= REVEALING_PAUSE_SECONDS.from && pause <= REVEALING_PAUSE_SECONDS.to && isBilled(calls, row)) {
      const missesAnyway = afterCompaction.has(row) || calls.model[row] !== calls.model[previous];
      const wasRenewed = renewals[bisectRight(renewals, calls.time[previous])] < calls.time[row];
      if (!missesAnyway && !wasRenewed) outcomes.push(calls.cacheRead[row] >= NEARLY_ALL * contextAt(calls, previous));
    }
    if (calls.cacheWrite5m[row] + calls.cacheWrite1h[row] > 0) isUnstated = (calls.flags[row] & UNSTATED_TTL) !== 0;
    previous = row;
  }
  return outcomes;
}

/** Undefined if there are no votes. */
const isMostly = (votes: readonly boolean[]): boolean | undefined =>
  votes.length === 0 ? undefined : sum(votes, Number) > votes.length / 2;

/** The threads that have writes with no stated TTL. Only Anthropic's models have a choice of two. */
function withUnstatedTtl({ calls, models, threads }: TraceBuilder): Thread[] {
  const hasChoice = models.map(isClaude);
  return threads.filter(({ start, end, exported }) => {
    let found = false;
    for (let row = start; row < end; row++) {
      if (!(calls.flags[row] & UNSTATED_TTL)) continue;
      if (exported || hasChoice[calls.model[row]]) found = true;
      else calls.flags[row] &= ~UNSTATED_TTL;
    }
    return found;
  });
}

/**
 * Readers count writes with no stated TTL as 5m. This makes them 1h in a session where the cache outlived most of
 * the revealing pauses. A session with no such pause follows most of the others from its source. Subagents are judged
 * apart from the rest of their session, since clients give them a TTL separately.
 */
export function inferTtls(builder: TraceBuilder): void {
  const { calls } = builder;
  const unstated = withUnstatedTtl(builder);
  const warmings = group(
    builder.threads.filter(({ kind }) => kind === 'warming'),
    ({ session }) => session,
  );
  for (const source of group(unstated, ({ log, kind }) => `${log.name} ${kind === 'subagent'}`).values()) {
    const sessions = Array.from(
      group(source, ({ session }) => session),
      ([session, threads]) => {
        const renewals = (warmings.get(session) ?? [])
          .flatMap(({ start, end }) => range(start, end).map((row) => calls.time[row]))
          .sort((a, b) => a - b);
        const outcomes = threads.filter(isConversation).flatMap((thread) => outcomesOf(calls, thread, renewals));
        return { threads, usesHour: isMostly(outcomes) };
      },
    );
    const usual = isMostly(sessions.flatMap(({ usesHour }) => usesHour ?? []));
    for (const { threads, usesHour = usual } of sessions) {
      // An export keeps what was inferred from its logs, which may have held more sessions than it does.
      for (const thread of usesHour ? threads.filter(({ exported }) => !exported) : []) moveToHour(calls, thread);
    }
  }
}

function moveToHour(calls: CallColumns, { start, end }: Thread): void {
  for (let row = start; row < end; row++) {
    if (!(calls.flags[row] & UNSTATED_TTL)) continue;
    calls.cacheWrite1h[row] += calls.cacheWrite5m[row];
    calls.cacheWrite5m[row] = 0;
  }
}
