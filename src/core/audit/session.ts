import { greatest, rollups, sort } from 'd3-array';
import { distance } from 'fastest-levenshtein';
import { InputError } from '../../support/errors.js';
import { listSome } from '../../support/format.js';
import { calendarOf } from '../trace/clock.js';
import { select } from '../trace/select.js';
import {
  contextAt,
  isBilled,
  isConversation,
  MISS_REASONS,
  sessionNameOf,
  type Trace,
  tokensAt,
} from '../trace/trace.js';
import { OTHER } from '../workload/split-by-source.js';
import { compactionAt, type Workload } from '../workload/workload.js';
import type { CompactionRow } from './compactions.js';
import { freshUsd, lossAt } from './losses.js';
import type { MissKind } from './misses.js';
import { missKindAt } from './misses.js';
import { followPieces, type Piece } from './sources.js';
import type { RateFinder } from './spend.js';

/** An expiry or a miss comes with its cause. */
export interface SessionEvent extends Partial<MissKind> {
  kind: 'expiry' | 'miss' | 'jump' | 'compaction';
  /** Counted along the session's main thread, from 1. */
  call: number;
  epochSeconds: number;
  /** The context afterwards. */
  contextTokens: number;
  /** The tokens that a miss wrote again, a jump added or a compaction dropped. */
  tokens: number;
  /** For a jump, this includes sending its tokens again on later calls. */
  usd?: number;
  source?: string;
  reason?: string;
  gapSeconds?: number;
}

export interface SessionPoint {
  call: number;
  epochSeconds: number;
  contextTokens: number;
  sources: { source: string; tokens: number }[];
}

/** One session's main thread over time. */
export interface SessionCourse {
  session: string;
  /** Its times are shown in UTC, as an export's are, and not in the local zone. */
  isUtc: boolean;
  points: SessionPoint[];
  events: SessionEvent[];
}

const JUMP_TOKENS = 10_000;
const MOST_POINTS = 200;
const NEAREST_SHOWN = 5;

/** The part of a history that is one session, by its id or the start of that. */
export function oneSession(trace: Trace, id: string, listsIds: boolean): Trace {
  const wanted = id.trim().toLowerCase();
  const sessions = rollups(
    trace.threads,
    ([first]) => sessionNameOf(first),
    ({ session }) => session,
  );
  const starting = sessions.filter(([, name]) => name.toLowerCase().startsWith(wanted));
  const exact = starting.filter(([, name]) => name.length === wanted.length);
  const found = exact.length > 0 ? exact : starting;
  if (exact.length === 0 && /^(session ?)?\d{1,3}$/.test(wanted))
    throw new InputError(
      `"${id}" looks like a session's number in a report. Add --names to that report to see its id, and give more of that.`,
    );
  if (found.length === 1) return select(trace, { session: found[0][0] });
  const nearest = sort(found.length > 0 ? found : sessions, ([, name]) =>
    distance(wanted, name.toLowerCase().slice(0, wanted.length)),
  );
  const names = listSome(
    nearest.slice(0, found.length || NEAREST_SHOWN).map(([, name]) => name),
    NEAREST_SHOWN,
  );
  throw new InputError(
    found.length > 0
      ? `${found.length} sessions start with "${id}"${listsIds ? `: ${names}` : ''}. Give more of the id${listsIds ? '' : ', or add --names to list them'}.`
      : `No session's id starts with "${id}". ${listsIds ? `The nearest are ${names}` : 'Add --names to list the nearest'}.`,
  );
}

/** The course of a session's longest main thread. `compactions` are the priced rows of that thread's history. */
export function courseOf(
  trace: Trace,
  workload: Workload,
  session: number,
  ratesOf: RateFinder,
  compactions: readonly CompactionRow[],
): SessionCourse | undefined {
  const { calls } = trace;
  const conversations = trace.threads.filter((thread) => thread.session === session && isConversation(thread));
  const thread = greatest(conversations, ({ kind, start, end }) =>
    kind === 'main' ? end - start : 1 - 1 / (end - start + 1),
  );
  if (!thread) return undefined;
  const name = sessionNameOf(thread);
  const at = (row: number): Omit<SessionPoint, 'sources'> => ({
    call: row - thread.start + 1,
    epochSeconds: calls.time[row],
    contextTokens: contextAt(calls, row),
  });
  const events = thread.compactions.flatMap(({ position, time, unbilled }): SessionEvent[] => {
    const priced = unbilled ? undefined : compactions.find((one) => one.session === name && one.epochSeconds === time);
    if (!priced) return [];
    const { usd, beforeTokens, afterTokens = beforeTokens, startedBy: reason } = priced;
    const after = { call: position + 1, epochSeconds: time, contextTokens: afterTokens };
    return [{ kind: 'compaction', ...after, tokens: beforeTokens - afterTokens, usd, reason }];
  });
  const edges = new Set(thread.compactions.flatMap(({ position }) => [position - 1, position]));
  const every = Math.ceil((thread.end - thread.start) / MOST_POINTS);
  const points: SessionPoint[] = [];
  const sourceOf = (source: string): string => (thread.inputs ? source : OTHER);
  const noteJump = ({ row, source, tokens, usd }: Piece): void => {
    const isFresh = row === thread.start || compactionAt(workload, row) !== undefined;
    if (tokens >= JUMP_TOKENS && !isFresh && isBilled(calls, row))
      events.push({ kind: 'jump', ...at(row), tokens: Math.round(tokens), usd, source: sourceOf(source) });
  };
  followPieces(trace, thread, ratesOf, noteJump, (row, bySource) => {
    const position = row - thread.start;
    if (position % every === 0 || row === thread.end - 1 || (edges.has(position) && edges.size <= MOST_POINTS))
      points.push({
        ...at(row),
        sources: Array.from(bySource(), ([source, tokens]) => ({
          source: sourceOf(source),
          tokens: Math.round(tokens),
        })),
      });
    const loss = isBilled(calls, row) ? lossAt(trace, workload, thread, row) : undefined;
    if (!loss || loss.cause === 'rewrites' || loss.tokens === 0) return;
    const rates = ratesOf(row);
    const shared = {
      ...at(row),
      ...missKindAt(trace, workload, row, loss.cause === 'expiry'),
      tokens: loss.tokens,
      usd: rates && freshUsd(tokensAt(calls, row), rates, loss.tokens),
    };
    events.push(
      loss.cause === 'expiry'
        ? { kind: 'expiry', ...shared, gapSeconds: workload.steps.gapSeconds[row] }
        : { kind: 'miss', ...shared, reason: MISS_REASONS[calls.missReason[row]] },
    );
  });
  return { session: name, isUtc: calendarOf(trace, thread).isUtc, points, events: sort(events, ({ call }) => call) };
}
