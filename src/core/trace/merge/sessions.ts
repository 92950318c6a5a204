import { group, min, rollup } from 'd3-array';
import type { TraceBuilder } from '../builder.js';
import { hashId } from '../hash.js';
import type { Thread } from '../trace.js';
import type { Overlap } from './deduplicate.js';

/**
 * Two parts of a conversation that share a call are one session, though an export has moved the clock of
 * one and hashed its names. A log's clock is the true one. Of two exports, the later clock was moved less.
 */
export function alignOverlaps({ calls, threads }: TraceBuilder, overlaps: readonly Overlap[]): void {
  if (overlaps.length === 0) return;
  const originOf = ({ session, person, exported }: Thread): string => `${session} ${person} ${exported?.file}`;
  const origins = group(threads, originOf);
  for (const { copy, owner } of overlaps) {
    const isOneExported = !copy.thread.exported !== !owner.thread.exported;
    const movesCopy = isOneExported ? copy.thread.exported : calls.time[copy.row] <= calls.time[owner.row];
    const [moved, kept] = movesCopy ? [copy, owner] : [owner, copy];
    const origin = originOf(moved.thread);
    if (origin === originOf(kept.thread)) continue;
    const seconds = calls.time[kept.row] - calls.time[moved.row];
    const { session, sessionName, person = moved.thread.person, group = moved.thread.group, exported } = kept.thread;
    for (const thread of origins.get(origin) ?? []) {
      Object.assign(thread, { session, sessionName, person, group, exported });
      for (let row = thread.start; row < thread.end; row++) calls.time[row] &&= calls.time[row] + seconds;
      for (const compaction of thread.compactions) compaction.time &&= compaction.time + seconds;
    }
    origins.delete(origin);
  }
}

/** One client's logs name a person by their account and give their address too, and another's give only the address. */
export function joinPeople(threads: readonly Thread[]): void {
  const accounts = rollup(
    threads.filter(({ address }) => address),
    (same) => min(same, ({ person }) => person),
    ({ address }) => address,
  );
  for (const thread of accounts.size > 0 ? threads : []) thread.person = accounts.get(thread.person) ?? thread.person;
}

/** Two people can each have a session called `chat-1`. */
export function separatePeople(threads: readonly Thread[]): void {
  const named = threads.filter(({ person }) => person !== undefined);
  for (const [session, inSession] of group(named, (thread) => thread.session)) {
    if (inSession.every(({ person }) => person === inSession[0].person)) continue;
    for (const thread of inSession) thread.session = hashId(`${session} ${thread.person}`);
  }
}
