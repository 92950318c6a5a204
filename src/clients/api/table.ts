import { group } from 'd3-array';
import { newCall, UNKNOWN_MODEL } from '../../core/trace/draft.js';
import { hashId } from '../../core/trace/hash.js';
import { addTableSession, type TableCall } from '../../core/trace/table-session.js';
import { BadRecord, type FileContext } from '../../ingest/source.js';
import { splitParts } from '../../ingest/usage/iterations.js';
import { termsOf, tierOn, tokensOf } from '../../ingest/usage/usage.js';
import type { Terms } from '../../pricing/billing.js';
import { canonicalModel, hostNamed, makerOf } from '../../pricing/model-id.js';
import { promptTokens, type Tokens } from '../../pricing/tokens.js';
import { entryOf } from '../../support/collections.js';
import { InputError } from '../../support/errors.js';
import type { JsonObject } from '../../support/json.js';
import { CacheEvidence } from './cache-convention.js';
import { Numbering, RowStore } from './row-store.js';
import { CountReader } from './table-counts.js';
import { COUNT_FIELDS } from './table-fields.js';
import type { Layout } from './table-layout.js';
import { TimeReader } from './table-times.js';

const SUMMARY_KIND = /^(compact|compaction|summary)$/i;
/** Spans that sum up other spans, which are logged too. */
const NO_CALL_KIND = /^(invoke_agent|create_agent|invoke_workflow|execute_tool)$/;
const PROVIDER_ID = /^(msg_|req_|resp_|chatcmpl-|gen-)\S{6}|^[\da-f]{8}-[\da-f-]{27}$/i;
const YES = /^(1|true|yes|y|x)$/i;
/** A number below this is a duration where another cell has the time. */
const LEAST_EPOCH_SECONDS = 1e9;

// The columns of the store. The counts come first, in the order of `COUNT_FIELDS`.
const [INPUT, CACHE_READ, WRITES, WRITE_5M, WRITE_1H, OUTPUT, REASONING, SEARCHES] = COUNT_FIELDS.keys();
const [TIME, OTHER_TIME, LINE, SESSION, BILLING, MARKS] = [8, 9, 10, 11, 12, 13];
const [IS_SUMMARY, INCLUDES_CACHE, EXCLUDES_CACHE, MAY_OMIT_WRITES, STATES_TTL] = [1, 2, 4, 8, 16];

function billingOf([model, ...conditions]: string[]): { model: string; terms: Terms } {
  const [speed, region, tier, provider] = conditions.map((one) => one.toLowerCase());
  return { model: model || UNKNOWN_MODEL, terms: termsOf(speed, region, tierOn(model, tier), hostNamed(provider)) };
}

function textAt(cells: readonly unknown[], position: number | undefined): string {
  return position === undefined ? '' : String(cells[position] ?? '').trim();
}

/** Only a provider's id is sure to be unique. A row with any other is known by its content. */
const providerId = (id: string): number => (id !== '' && PROVIDER_ID.test(id) ? hashId(id) : 0);
const says = (pattern: RegExp, text: string): boolean => text !== '' && pattern.test(text);

function timeIn({ times, date }: Layout, cells: readonly unknown[]): string {
  const holdsTime = (position: number): boolean => !(Number(textAt(cells, position)) < LEAST_EPOCH_SECONDS);
  const time = textAt(cells, (times.length > 1 ? times.find(holdsTime) : undefined) ?? times[0]);
  return date !== undefined && /^\d{1,2}:/.test(time) ? `${textAt(cells, date)} ${time}` : time;
}

/** Gathers the rows of one table, whether they came from CSV or JSON, and decides the questions that need every row, such as the order of dates. */
export class Table {
  private readonly rows = new RowStore(MARKS + 1, Uint32Array);
  private readonly ids = new RowStore(2, Float64Array);
  /** Counts such as 1.500, as their row, their column and their mark. */
  private readonly ambiguousCounts = new RowStore(3, Uint32Array);
  private readonly sessions = new Numbering(([name, person]) => ({
    name: name.normalize(),
    person: person || undefined,
    rows: [] as number[],
  }));
  private readonly billings = new Numbering(billingOf);
  private readonly usagesWithParts = new Map<number, JsonObject>();
  private readonly counts = new CountReader();
  private readonly times: TimeReader;
  private readonly row = new Uint32Array(MARKS + 1);

  constructor(private readonly context: FileContext) {
    this.times = new TimeReader(context.path);
  }

  get length(): number {
    return this.rows.length;
  }

  add(layout: Layout, cells: readonly unknown[], line: number, usageWithParts?: JsonObject): void {
    const { at } = layout;
    const { row } = this;
    const text = (position: number | undefined): string => textAt(cells, position);
    this.refuseUnknownCounts(layout, cells, line);
    if (says(YES, text(at.answerCached)) || says(NO_CALL_KIND, text(at.kind))) return;
    const open = this.readCounts(layout, cells);
    const session = text(at.session);
    const model = text(at.model);
    // A request that failed, or a span that is no call.
    if ((!model || !session) && row[INPUT] + row[CACHE_READ] + row[WRITES] + row[OUTPUT] === 0) return;
    if (!session) throw new BadRecord('the session is empty');

    this.times.read(timeIn(layout, cells), line);
    row[TIME] = this.times.seconds[0];
    row[OTHER_TIME] = this.times.seconds[1];
    const tier = text(at.tier) || (layout.tier ?? '');
    row[BILLING] = this.billings.numberOf([model, text(at.speed), text(at.region), tier, text(at.provider)]);
    row[LINE] = line;
    row[SESSION] = this.sessions.numberOf([session, text(at.person)]);
    row[MARKS] =
      (says(SUMMARY_KIND, text(at.kind)) || says(YES, text(at.compaction)) ? IS_SUMMARY : 0) |
      (layout.includesCache === undefined ? 0 : layout.includesCache ? INCLUDES_CACHE : EXCLUDES_CACHE) |
      (text(at.cacheWrite1h) && !text(at.cacheWrite5m) ? STATES_TTL : 0) |
      (at.answerCached === undefined ? 0 : MAY_OMIT_WRITES);
    for (const [column, mark] of open) this.ambiguousCounts.add([this.length, column, mark]);
    if (usageWithParts) this.usagesWithParts.set(this.length, usageWithParts);
    this.sessions.values[row[SESSION]].rows.push(this.length);
    this.ids.add([providerId(text(at.id)), providerId(text(at.requestId))]);
    this.rows.add(row);
  }

  finish(): void {
    const timeColumn = TIME + this.times.settle();
    this.settleDecimals();
    this.settleCacheConvention();
    for (const namesakes of group(this.sessions.values, ({ name }) => name).values()) {
      const seen = new Map<number, number>();
      for (const session of namesakes) {
        const calls: TableCall[] = [];
        for (const row of session.rows.splice(0)) calls.push(...this.callsAt(row, timeColumn));
        addTableSession(this.context.builder, session, calls, seen);
      }
    }
  }

  private refuseUnknownCounts({ unknownCacheCells, names, at }: Layout, cells: readonly unknown[], line: number): void {
    for (const position of unknownCacheCells) {
      const cell = cells[position];
      const count = typeof cell === 'string' && /^[\d\s.,'’_]+$/.test(cell) ? Number(cell.replace(/\D/g, '')) : cell;
      if (typeof count !== 'number' || count <= (position === at.answerCached ? 1 : 0)) continue;
      const name = names[position].slice(0, 80);
      throw new InputError(
        `${this.context.path}:${line}: "${name}" is not known, and looks like a count of cached tokens. Say what it is with --columns cache_read=${name}, or cache_write= or ignore=.`,
      );
    }
  }

  /** Returns the columns whose mark could be for decimals. */
  private readCounts({ at, counts }: Layout, cells: readonly unknown[]): [column: number, mark: number][] {
    const open: [number, number][] = [];
    for (let column = 0; column < COUNT_FIELDS.length; column++) {
      const position = counts[column];
      const count = position === undefined ? 0 : this.counts.read(cells[position]);
      if (count === undefined && (column === INPUT || column === OUTPUT) && cells[at.model ?? -1])
        throw new BadRecord(`the ${COUNT_FIELDS[column]} count is missing`);
      this.row[column] = count ?? 0;
      if (position !== undefined && this.counts.openMark) open.push([column, this.counts.openMark.charCodeAt(0)]);
    }
    return open;
  }

  private settleDecimals(): void {
    const { ambiguousCounts, rows } = this;
    for (let i = 0; i < ambiguousCounts.length; i++) {
      if (!this.counts.decimalMarks.has(String.fromCharCode(ambiguousCounts.get(i, 2)))) continue;
      const [row, column] = [ambiguousCounts.get(i, 0), ambiguousCounts.get(i, 1)];
      const count = rows.get(row, column) / 1000;
      if (!Number.isInteger(count)) this.fail(row, `${count} is not a whole number of tokens. Fix or remove the row`);
      rows.set(row, column, count);
    }
  }

  private tokensAt(row: number): Tokens {
    const count = (column: number): number => this.rows.get(row, column);
    return tokensOf(
      count(INPUT),
      count(CACHE_READ),
      count(WRITES),
      count(WRITE_5M),
      count(WRITE_1H),
      count(OUTPUT) + count(REASONING),
    );
  }

  /**
   * A wrong guess here counts most of the bill twice, so if the rows don't show it, the user is asked. Each maker's rows are
   * judged apart, since one table may hold each API's counts as they came.
   */
  private settleCacheConvention(): void {
    const { rows, context } = this;
    if (context.options.inputIncludesCache !== undefined) return;
    const makers = this.billings.values.map(({ model }) => makerOf(canonicalModel(model))?.provider);
    const byMaker = new Map<string | undefined, CacheEvidence>();
    const evidenceAt = (row: number): CacheEvidence =>
      entryOf(byMaker, makers[rows.get(row, BILLING)], () => new CacheEvidence());
    const isUndecided = (row: number): boolean => !(rows.get(row, MARKS) & (INCLUDES_CACHE | EXCLUDES_CACHE));
    const namedAsExcluding = new CacheEvidence();
    for (let row = 0; row < this.length; row++) {
      if (isUndecided(row)) evidenceAt(row).add(this.tokensAt(row));
      else if (rows.get(row, MARKS) & EXCLUDES_CACHE) namedAsExcluding.add(this.tokensAt(row));
    }
    const ask = (fault: string): never => {
      throw new InputError(
        `${context.path}: ${fault}. Add --input-includes-cache yes if it does, as OpenAI's does, or --input-includes-cache no, as for Anthropic.`,
      );
    };
    if (namedAsExcluding.includesCache)
      ask('the columns and the rows disagree on whether input counts the cached tokens');
    const answers = new Set([...byMaker.values()].flatMap(({ includesCache }) => includesCache ?? []));
    const shared = answers.size === 1 ? answers.has(true) : undefined;
    for (let row = 0; row < this.length; row++) {
      if (!isUndecided(row)) continue;
      const { includesCache = shared, hasCachedTokens } = evidenceAt(row);
      if (includesCache) rows.set(row, MARKS, rows.get(row, MARKS) | INCLUDES_CACHE);
      else if (includesCache === undefined && hasCachedTokens)
        ask("the columns don't say whether input counts the cached tokens");
    }
  }

  private callsAt(row: number, timeColumn: number): TableCall[] {
    const marks = this.rows.get(row, MARKS);
    const { model, terms } = this.billings.values[this.rows.get(row, BILLING)];
    const time = this.rows.get(row, timeColumn);
    const call = newCall(model, this.tokensAt(row), time, this.ids.get(row, 0), this.ids.get(row, 1));
    call.terms = terms;
    if (marks & STATES_TTL) call.isTtlUnstated = false;
    call.webSearches = this.rows.get(row, SEARCHES);
    if (this.context.options.inputIncludesCache ?? marks & INCLUDES_CACHE) {
      const uncached = 2 * call.input - promptTokens(call);
      // LiteLLM left cache writes out of its prompt count until late 2025.
      call.input = uncached < 0 && marks & MAY_OMIT_WRITES ? call.input - call.cacheRead : uncached;
      if (call.input < 0)
        this.fail(
          row,
          "there are more cached tokens than input tokens, so input can't include them. Add --input-includes-cache no",
        );
    }
    const usage = this.usagesWithParts.get(row);
    const parts = usage ? splitParts(call, usage) : [];
    for (const part of call.id ? [] : parts) part.call.id = 0;
    return [...parts, { kind: marks & IS_SUMMARY ? 'summary' : 'main', call }];
  }

  private fail(row: number, message: string): never {
    throw new InputError(`${this.context.path}:${this.rows.get(row, LINE)}: ${message}.`);
  }
}
