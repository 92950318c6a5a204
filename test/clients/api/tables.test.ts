import { describe, expect, it } from 'vitest';
import { audit, readTraces, sweep } from '../../../src/index.js';
import { at, OPUS, session, traceOf, usage } from '../../support/logs.js';
import { sandbox } from '../../support/sandbox.js';

const HEADER = 'session,time,model,input_tokens,cache_read_input_tokens,cache_creation_input_tokens,output_tokens';
const CLEAN = `${HEADER}\na,2026-12-13T09:00:00Z,${OPUS},5,0,20000,1400\na,2026-12-13T13:30:00Z,${OPUS},5,20000,1500,300\n`;
const read = (content, options) => readTraces([sandbox({ 'calls.csv': content }).path('calls.csv')], options);
const summary = async (content) => {
  const { calls } = await read(content);
  return ['time', 'input', 'cacheRead', 'cacheWrite5m', 'output'].map((name) => [...calls[name]]);
};
const withTimes = (first, second) =>
  CLEAN.replace('2026-12-13T09:00:00Z', first).replace('2026-12-13T13:30:00Z', second);

describe('a CSV as people save it', () => {
  it.each([
    [
      'semicolons and grouped thousands',
      CLEAN.replaceAll(',', ';').replaceAll('20000', '20.000').replace('1400', '1 400'),
    ],
    ['scientific notation', CLEAN.replace('1400', '1.4E+03')],
    ['quoted thousands', CLEAN.replaceAll('20000', '"20,000"')],
    ['counts as floats', CLEAN.replace(/,(\d+)(?=[,\n])/g, ',$1.000')],
    ['tabs in UTF-16', Buffer.from(`\uFEFF${CLEAN.replaceAll(',', '\t')}`, 'utf16le')],
    ['a BOM and CRLF', `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`],
    [
      'a title, empty rows and a total',
      `Usage, "December\n\n${CLEAN.replace('\na', '\n,,,,,,\n\na')}Total,,,10,20000,21500,1700\n`,
    ],
    ['other header case', CLEAN.replace(HEADER, HEADER.toUpperCase().replaceAll('_', ' '))],
    ['newest first', [HEADER, ...CLEAN.trim().split('\n').slice(1).reverse()].join('\n')],
    ['US dates', withTimes('12/13/2026 9:00 AM', '12/13/26 1:30:00 PM')],
    ['European dates', withTimes('13.12.2026 09:00', '13/12/2026 13:30')],
    ['named months and zones', withTimes('"Dec 13, 2026 10:00 +01:00"', '13-Dec-26 13:30')],
    ['epoch and spreadsheet times', withTimes('1797152400000', '46369.5625')],
    ['clocks of every kind', withTimes('2026-12-13 04:00:00.5 -0500', '"Sun, 13 Dec 2026 2:30 p.m. GMT+01"')],
  ])('%s', async (_, content) => expect(await summary(content)).toEqual(await summary(CLEAN)));

  it("takes a time with no zone as UTC, even in an hour that the machine's clocks skip", () => {
    const box = sandbox({ 'a.csv': withTimes('2026-03-08 02:30', '2026-03-08 23:30') });
    const { history } = box.json('audit a.csv --since 2026-03-08T02:30Z --until 2026-03-08T02:31Z', {
      env: { TZ: 'America/New_York' },
    });
    expect(history.calls).toBe(1);
  });

  it.each([
    [withTimes('01/02/2026 09:00', '01/02/2026 10:00'), /calls\.csv:2: .*day or the month first/],
    [withTimes('2026-12-13', '2026-12-13'), /calls\.csv:2: .*time of day/],
    [withTimes('2026-02-30T09:00:00Z', '2026-12-13 25:00'), /calls\.csv:2: .*not a date/],
    [CLEAN.replace('T13:30:00Z', ' 13:30 EST'), /calls\.csv:3: .*not a date/],
    [CLEAN.replace(',300', ','), /calls\.csv:3: the output count is missing/],
    [CLEAN.replace('1500', '-3'), /calls\.csv:3: "-3" is not a whole number/],
    [CLEAN.replace('1500', '1,500'), /calls\.csv:3: this row has 8 values/],
    [CLEAN.replace('model', 'engine'), /calls\.csv:1: there is no model column/],
    [CLEAN.replace('cache_read_input_tokens', 'cache_hits'), /"cache_hits" is not known/],
  ])('names what is wrong (%#)', (content, message) => expect(read(content)).rejects.toThrow(message));
});

describe('whether input counts cached tokens', () => {
  const table = (input, cached) => `session,time,model,${input},${cached},output\na,${at(0)},gpt-5.5,1000,600,10\n`;
  const inputOf = async (content, options) => (await read(content, options)).calls.input[0];

  it("follows a vendor's own names, or counts that allow only one reading", async () => {
    expect(await inputOf(table('prompt_tokens', 'cached_tokens'))).toBe(400);
    expect(await inputOf(table('input_tokens', 'cache_read_input_tokens'))).toBe(1000);
    expect(await inputOf(table('input', 'cached').replace('600', '6000'))).toBe(1000);
  });

  const conversation = (read, models, inputOf) =>
    [
      `session,time,model,input_tokens,${read},output_tokens`,
      ...models.flatMap((model) =>
        [20_000, 22_000, 24_000].map(
          (cached, i) => `${model},${at(i)},${model},${inputOf(cached, model)},${cached},10`,
        ),
      ),
    ].join('\n');
  const inputsOf = async (content) => [...(await read(content)).calls.input];

  it.each(['cache_read.input_tokens', 'usage.cache_read.input_tokens', 'Cache Read.Input Tokens', 'cached'])(
    'lets the rows settle it for %s, or asks',
    async (name) => {
      expect(await inputsOf(conversation(name, [OPUS], (cached) => cached + 500))).toEqual([500, 500, 500]);
      expect(await inputsOf(conversation(name, [OPUS], () => 500))).toEqual([500, 500, 500]);
      await expect(read(table('input_tokens', name))).rejects.toThrow('--input-includes-cache');
    },
  );

  it("settles each maker's rows apart", async () => {
    const mixed = conversation('cached', [OPUS, 'gpt-5.5'], (cached, model) => (model === OPUS ? 500 : cached + 500));
    expect(await inputsOf(mixed)).toEqual(Array(6).fill(500));
  });

  it("asks when the rows go against Anthropic's names", () =>
    expect(read(conversation('cache_read_input_tokens', [OPUS], (cached) => cached + 500))).rejects.toThrow(
      /disagree.*--input-includes-cache/,
    ));

  it('otherwise asks, naming the flag', () => {
    const box = sandbox({ 'calls.csv': table('input', 'cached') });
    expect(box.refusal('audit calls.csv')).toContain('--input-includes-cache');
    expect(box.json('audit calls.csv --input-includes-cache yes').recorded.tokens.input).toBe(400);
    expect(box.json('audit calls.csv --input-includes-cache no').recorded.tokens.input).toBe(1000);
  });

  it('reads usage objects as each API returns them', async () => {
    const row = (id, model, own) => ({
      session: 'a',
      time: at(id),
      id: 'not unique',
      model,
      output: 'text',
      usage: own,
    });
    const { recorded } = audit(
      await traceOf({
        'calls.jsonl': [
          row(1, OPUS, usage({ input: 1000, read: 600, write1h: 50 })),
          row(2, 'gpt-5.5', {
            input_tokens: 1000,
            input_tokens_details: { cached_tokens: 600, cache_write_tokens: 100 },
            output_tokens: 1,
          }),
          row(3, 'gpt-5.5', {
            prompt_tokens: 1000,
            prompt_tokens_details: { cached_tokens: 600 },
            completion_tokens: 2,
          }),
        ],
      }),
    );
    expect(recorded.tokens).toEqual({ input: 1700, cacheRead: 1800, cacheWrite5m: 100, cacheWrite1h: 50, output: 3 });
  });
});

describe('a history as a table', () => {
  const records = [0, 1, 2, 3, 4, 5, 6, 7].flatMap((day) => session(`s${day}`, { window: 200_000, ttl: 300, day }));
  const rows = records.flatMap(({ message, sessionId, timestamp }) =>
    message
      ? [
          [
            sessionId,
            timestamp,
            OPUS,
            0,
            message.usage.cache_read_input_tokens,
            message.usage.cache_creation_input_tokens,
            100,
          ].join(),
        ]
      : [],
  );
  const csv = [HEADER, ...rows].join('\n');

  it('has its compactions inferred, and sweeps as its transcript does', async () => {
    const options = { windows: [120_000, 200_000, 1e6], rediscovery: { tokens: 0, calls: 0 } };
    const [table, transcript] = [
      await traceOf({ 'a.csv': csv, 'copy.csv': csv }),
      await traceOf({ 'a.jsonl': records.slice(0, records.length / 8) }),
    ];
    expect(audit(table).recorded.compactions).toBe(8 * audit(transcript).recorded.compactions);
    const expected = sweep(transcript, options).windows;
    for (const [i, { usd }] of sweep(table, options).windows.entries())
      expect(usd / 8 / expected[i].usd).toBeCloseTo(1, 2);
  });

  it('shows what caching would save an agent that has none', async () => {
    const uncached = [
      'session,time,model,input,output',
      ...[1, 2, 3].map((i) => `a,${at(i)},${OPUS},${i * 10_000},0`),
    ].join('\n');
    const trace = await traceOf({ 'a.csv': uncached });
    expect(sweep(trace, { windows: [1e6] }).windows[0].tokens).toMatchObject({ input: 60_000, cacheRead: 0 });
    expect(sweep(trace, { windows: [1e6], ttl: '5m' }).windows[0].tokens).toMatchObject({
      input: 0,
      cacheRead: 30_000,
      cacheWrite5m: 30_000,
    });
  });

  it.each([
    [
      'anthropic-api',
      (window) => ({ edits: [{ type: 'compact_20260112', trigger: { type: 'input_tokens', value: window } }] }),
    ],
    ['openai-responses', (window) => [{ type: 'compaction', compact_threshold: window }]],
  ])('gets a snippet for %s', (profile, expected) => {
    const [{ snippet, window }] = sandbox({ 'a.csv': csv }).json(
      `a.csv --profile ${profile} --current 1M`,
    ).recommendations;
    expect(JSON.parse(`{${snippet}}`)).toEqual({ context_management: expected(window) });
  });
});
