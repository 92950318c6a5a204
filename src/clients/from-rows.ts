import { group } from 'd3-array';
import { TraceBuilder } from '../core/trace/builder.js';
import { newCall } from '../core/trace/draft.js';
import { assemble } from '../core/trace/merge/assemble.js';
import { addTableSession, type TableCall } from '../core/trace/table-session.js';
import { LAST_SECOND, MAX_TOKENS_PER_CALL, type Trace } from '../core/trace/trace.js';
import { TOKEN_CLASSES, type Tokens } from '../pricing/tokens.js';
import { recordOf } from '../support/collections.js';
import { InputError, requireWithin } from '../support/errors.js';

/** One API call. `input` leaves out the cached tokens. */
export interface CallRow extends Partial<Tokens> {
  session: string;
  model: string;
  /** Without times, the rows are taken in the order given, and no cache expires. */
  time?: Date;
  /** `summary` is the request that compacted the conversation, and `side` a call that is no part of it. */
  kind?: TableCall['kind'];
  person?: string;
}

const KINDS = ['main', 'summary', 'side'];
const KEYS = ['session', 'model', 'time', 'kind', 'person', ...TOKEN_CLASSES];

function callOf(row: CallRow, index: number): TableCall {
  const { session, model, time, kind = 'main' } = row;
  const name = `rows[${index}]`;
  const unknown = Object.keys(row).find((key) => !KEYS.includes(key));
  if (unknown) throw new InputError(`${name}.${unknown} is not known. Use ${KEYS.join(', ')}.`);
  if (typeof session !== 'string' || typeof model !== 'string' || !KINDS.includes(kind))
    throw new InputError(`${name} needs a session and a model as text, and any kind as one of ${KINDS.join(', ')}.`);
  const seconds = time === undefined ? 0 : time instanceof Date ? Math.floor(time.getTime() / 1000) : Number.NaN;
  requireWithin(`${name}.time in seconds`, seconds, LAST_SECOND, 'Give it as a Date');
  const tokens = recordOf(TOKEN_CLASSES, (key) => {
    const count = row[key] ?? 0;
    requireWithin(`${name}.${key}`, count, MAX_TOKENS_PER_CALL);
    return Math.round(count);
  });
  return { kind, call: newCall(model, tokens, seconds, 0) };
}

/** The trace that a table with these rows would give. */
export function traceFromRows(rows: Iterable<CallRow>): Trace {
  const builder = new TraceBuilder();
  const calls = Array.from(rows, (row, index) => ({ ...callOf(row, index), name: row.session, person: row.person }));
  const sessions = group(
    calls,
    ({ name }) => name,
    ({ person }) => person,
  );
  for (const [name, people] of sessions) {
    const seen = new Map<number, number>();
    for (const [person, own] of people) addTableSession(builder, { name, person }, own, seen);
  }
  return assemble(builder);
}
