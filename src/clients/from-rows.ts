import { group } from 'd3-array';
import { TraceBuilder } from '../core/trace/builder.js';
import { newCall } from '../core/trace/draft.js';
import { assemble } from '../core/trace/merge/assemble.js';
import { addTableSession, type TableCall } from '../core/trace/table-session.js';
import { type Call, LAST_SECOND, MAX_TOKENS_PER_CALL, type Trace } from '../core/trace/trace.js';
import { TOKEN_CLASSES, type Tokens } from '../pricing/tokens.js';
import { type Check, FLAG, fields, mustBe, OBJECT, oneOf, TEXT } from '../support/checks.js';
import { recordOf } from '../support/collections.js';
import { requireWithin } from '../support/errors.js';
import { type CallUsage, callsInUsage } from './api/usage-object.js';

export type { CallUsage };

/** One API call, with either its `usage` or its counts. `input` leaves out the cached tokens. */
export interface CallRow extends Partial<Tokens>, Partial<CallUsage> {
  session: string;
  model: string;
  /** Without times, the rows are taken in the order given, and no cache expires. */
  time?: Date;
  /** `summary` is the request that compacted the conversation, and `side` a call that is no part of it. */
  kind?: TableCall['kind'];
  person?: string;
}

export const CALL_USAGE = {
  model: TEXT,
  usage: OBJECT,
  serviceTier: mustBe('text', (value) => value === null || typeof value === 'string'),
  inputIncludesCache: FLAG,
};
const ROW = {
  session: TEXT,
  model: TEXT,
  time: mustBe('a Date after 1970', (time) => time instanceof Date && +time >= 0 && +time / 1000 <= LAST_SECOND),
  kind: oneOf(['main', 'summary', 'side']),
  person: TEXT,
};
const COUNT: Check = (value, name) => requireWithin(name, value ?? 0, MAX_TOKENS_PER_CALL);
const WITH_COUNTS = fields({ ...ROW, ...recordOf(TOKEN_CLASSES, () => COUNT), usage: OBJECT }, 'session', 'model');
const WITH_USAGE = fields({ ...ROW, ...CALL_USAGE }, 'session', 'model');

export function lastCallOf(given: CallUsage): Call {
  const calls = callsInUsage(given, 'options');
  return calls[calls.length - 1].call;
}

function callsOf(row: CallRow, name: string): TableCall[] {
  (row?.usage ? WITH_USAGE : WITH_COUNTS)(row, name);
  const { model, usage, time = 0, kind = 'main' } = row;
  const seconds = Math.floor(+time / 1000);
  if (usage)
    return callsInUsage({ ...row, usage }, name, seconds).map((one) => (one.kind === 'main' ? { ...one, kind } : one));
  const tokens = recordOf(TOKEN_CLASSES, (key) => Math.round(row[key] ?? 0));
  return [{ kind, call: newCall(model, tokens, seconds, 0) }];
}

/** The trace that a table with these rows would give. */
export function traceFromRows(rows: Iterable<CallRow>): Trace {
  mustBe('a list of calls', () => Symbol.iterator in Object(rows))(rows, 'rows');
  const builder = new TraceBuilder();
  const calls = [...rows].flatMap((row, i) =>
    callsOf(row, `rows[${i}]`).map((one) => ({ ...one, name: row.session, person: row.person })),
  );
  const sessions = group(
    calls,
    ({ name }) => name,
    ({ person }) => person,
  );
  for (const [name, people] of sessions) {
    const seen = new Map<number, number>();
    for (const [person, theirs] of people) addTableSession(builder, { name, person }, theirs, seen);
  }
  return assemble(builder);
}
