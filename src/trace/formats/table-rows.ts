import { entryOf } from '../../support/collections.js';
import { InputError } from '../../support/errors.js';
import { hashId, shortHash } from '../hash.js';
import { type Call, PART } from '../trace.js';
import { BadRecord, type FileContext, newCall, newThread } from './format.js';
import { type Field, includesCacheByName } from './table-columns.js';
import { billingFlags, tokensOf, withoutCachedInput } from './usage.js';

/** One row of a table, whether it came from CSV or JSON Lines. */
export interface Row {
  line: number;
  session: string;
  person?: string;
  call: Call;
  isSummary: boolean;
  /** Undefined when the row's own field names don't say. */
  includesCache: boolean | undefined;
}

export interface Cells {
  text(field: Field): string | undefined;
  count(field: Field): number;
  header(field: Field): string | undefined;
}

const SUMMARY_KIND = /^(compact|compaction|summary)$/i;
const PROVIDER_ID = /^(msg_|req_|resp_|chatcmpl-|gen-)\S{6}|^[\da-f]{8}-[\da-f-]{27}$/i;
const YES = /^(1|true|yes|y|x)$/i;
const CACHE_FIELDS = ['cacheRead', 'cacheWrite'] as const;

export function cacheConvention(header: Cells['header']): boolean | undefined {
  return includesCacheByName(
    header('input') ?? '',
    CACHE_FIELDS.flatMap((field) => header(field) ?? []),
  );
}

export function rowOf(cells: Omit<Cells, 'header'>, time: number, line: number, includesCache?: boolean): Row {
  const [session, model] = [cells.text('session')?.normalize(), cells.text('model')];
  if (!session || !model) throw new BadRecord(`the ${session ? 'model' : 'session'} is empty`);
  const { count } = cells;
  const tokens = tokensOf(
    count('input'),
    count('cacheRead'),
    count('cacheWrite'),
    count('cacheWrite5m'),
    count('cacheWrite1h'),
    count('output'),
  );
  // Only a provider's id is sure to be unique. A row with any other is known by its content.
  const [id, requestId] = [cells.text('id'), cells.text('requestId')].map((text) =>
    hashId(PROVIDER_ID.test(text ?? '') ? text : undefined),
  );
  const call = newCall(model, tokens, time, id, requestId);
  call.flags = billingFlags(cells.text('speed'), cells.text('region'));
  const isSummary = SUMMARY_KIND.test(cells.text('kind') ?? '') || YES.test(cells.text('compaction') ?? '');
  return { line, session, person: cells.text('person'), call, isSummary, includesCache };
}

const cachedTokens = ({ call }: Row): number => call.cacheRead + call.cacheWrite5m + call.cacheWrite1h;

/** A wrong guess here counts most of the bill twice, so an open question goes to the user. */
function separateCachedInput(rows: Row[], { path, options }: FileContext): void {
  const open = rows.filter((row) => row.includesCache === undefined && cachedTokens(row) > 0);
  const provenApart = open.some((row) => cachedTokens(row) > row.call.input);
  if (open.length > 0 && !provenApart && options.inputIncludesCache === undefined) {
    throw new InputError(
      `${path}: the columns don't say whether input counts the cached tokens. Add --input-includes-cache yes if it does, as OpenAI's does, or --input-includes-cache no, as for Anthropic.`,
    );
  }
  for (const row of rows) {
    if (!(options.inputIncludesCache ?? row.includesCache)) continue;
    if (cachedTokens(row) > row.call.input) {
      throw new InputError(
        `${path}:${row.line}: there are more cached tokens than input tokens, so input can't include them. Add --input-includes-cache no.`,
      );
    }
    row.call.input = withoutCachedInput(row.call).input;
  }
}

/** A row with no id is known by its content, so that a copy of the file adds nothing. */
function identify(rows: Row[]): void {
  const seen = new Map<number, number>();
  for (const { call, session } of rows) {
    if (call.id || call.requestId) continue;
    const content = hashId(`${session} ${call.time} ${call.input} ${call.cacheRead} ${call.output}`);
    const repeats = seen.get(content) ?? 0;
    seen.set(content, repeats + 1);
    call.id = content + repeats;
  }
}

function addSession(rows: Row[], { builder }: FileContext): void {
  const { session, person } = rows[0];
  const main = newThread('main', 'api', 'table', hashId(session));
  main.person = person && `person-${shortHash(hashId(person))}`;
  if (rows[0].call.time > rows[rows.length - 1].call.time) rows.reverse();
  if (rows.every(({ call }) => call.time > 0)) rows.sort((a, b) => a.call.time - b.call.time);
  identify(rows);
  const calls = { main: [] as Call[], summary: [] as Call[], side: [] as Call[] };
  for (const { call, isSummary } of rows) {
    calls[isSummary ? 'summary' : call.flags & PART ? 'side' : 'main'].push(call);
    if (!isSummary) continue;
    const id = hashId(`compaction ${call.id || call.requestId}`);
    main.compactions.push({ id, position: calls.main.length, time: call.time, manual: false });
  }
  builder.addThread(main, calls.main);
  for (const kind of ['summary', 'side'] as const) builder.addThread({ ...main, kind, compactions: [] }, calls[kind]);
}

export function addRows(rows: Row[], context: FileContext): void {
  separateCachedInput(rows, context);
  const sessions = new Map<string, Row[]>();
  for (const row of rows) entryOf(sessions, row.session, () => []).push(row);
  for (const session of sessions.values()) addSession(session, context);
}
