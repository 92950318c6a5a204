import { expect, it } from 'vitest';
import { CLAUDE_CODE } from '../../../src/clients/claude-code/profile.js';
import { paidFor } from '../../../src/core/audit/paid.js';
import { recordedWorkload } from '../../../src/core/workload/from-trace.js';
import { PriceList } from '../../../src/pricing/price-list.js';
import { assistant, boundary, OPUS, readOf, traceOf } from '../../support/logs.js';

// Opus costs $4 a million tokens of input, $0.20 to read, $5 to write and $20 of output. Sonnet writes at $2.50.
const SONNET = 'claude-sonnet-5-6';

async function paymentFor(files) {
  const trace = await traceOf(files);
  return paidFor(trace, recordedWorkload(trace), { profile: CLAUDE_CODE, prices: new PriceList() });
}

/** Reads a.ts, compacts from 100k to 30k, and then reads a file of 20k. */
const readingAfterCompaction = (file) => [
  assistant('1', { write5m: 100_000 }, { content: readOf('a.ts', '1'), stop: 'tool_use' }),
  boundary('b', 100_000, { seconds: 70 }),
  assistant('2', { write5m: 30_000 }, { seconds: 80, content: readOf(file, '2'), stop: 'tool_use' }),
  assistant('3', { read: 30_000, write5m: 20_000 }, { seconds: 90 }),
];

it.each([
  ['a new file', 'b.ts', 0, 30_000, 70_000],
  ['a file read again', 'a.ts', 1, 50_000, 50_000],
])("counts %s in a compaction's cost and payback as it should", async (_, file, filesReadAgain, written, dropped) => {
  const [row] = (await paymentFor({ 's.jsonl': readingAfterCompaction(file) })).compactions;
  const usd = row.estimatedUsd + (written * 5) / 1e6;
  expect(row).toMatchObject({
    filesReadAgain,
    usd: expect.closeTo(usd, 9),
    paybackCalls: Math.ceil(usd / ((dropped * 0.2) / 1e6)),
  });
});

it('says what was paid for each model, with an unlogged summary under the model that wrote it', async () => {
  const { usdByModel, estimated } = await paymentFor({
    's.jsonl': readingAfterCompaction('b.ts'),
    't.jsonl': [assistant('t', { write5m: 40_000 }, { model: SONNET, sessionId: 't' })],
  });
  expect(estimated.summaryUsd).toBeGreaterThan(0);
  expect(Object.fromEntries(usdByModel)).toEqual({
    [OPUS]: expect.closeTo(0.75 + 0.006 + estimated.summaryUsd, 9),
    [SONNET]: expect.closeTo(0.1, 9),
  });
});

it("bills Claude's priority tier at the usual rates, and its fast mode at twice those", async () => {
  const call = (terms) => ({ 's.jsonl': [assistant('1', { input: 1e6, ...terms })] });
  const table = `session,time,model,uncached_input,output,service_tier\ns,2026-12-01T09:00:00Z,${OPUS},1000000,0,priority\n`;
  expect((await paymentFor({ 'calls.csv': table })).recordedUsd).toBeCloseTo(4, 9);
  expect((await paymentFor(call({ service_tier: 'priority' }))).recordedUsd).toBeCloseTo(4, 9);
  expect((await paymentFor(call({ speed: 'fast' }))).recordedUsd).toBeCloseTo(8, 9);
});
