import fc from 'fast-check';
import { expect, it } from 'vitest';
import { matchAssistant } from '../../../src/clients/claude-code/logs/assistant-line.js';
import { claudeTranscript } from '../../../src/clients/claude-code/logs/transcript.js';
import { TraceBuilder } from '../../../src/core/trace/builder.js';
import { JsonLines } from '../../../src/ingest/json-lines.js';
import { RecordRouter } from '../../../src/ingest/record-router.js';
import { assistant, boundary, readOf, usage } from '../../support/logs.js';

/** With `plain`, the reader's shortcuts are taken away, so that every line goes through `JSON.parse`. */
async function read(lines, plain) {
  const builder = new TraceBuilder();
  const open = (context) => Object.assign(claudeTranscript.open(context), plain && { skips: undefined });
  const router = new RecordRouter([{ ...claudeTranscript, open }], { path: 's.jsonl', builder, options: {} });
  const input = new JsonLines(router);
  for (const line of [JSON.stringify(assistant('first', { input: 1 })), ...lines]) {
    const bytes = Buffer.from(`{${line}}`);
    input.line(bytes, 1, bytes.length - 1);
  }
  await router.finish();
  return builder.snapshot();
}

const FAKE = assistant('fake', { input: 9e6 });
const lookAlike = fc.oneof(
  fc
    .jsonValue({ maxDepth: 2, stringUnit: 'grapheme' })
    .map((value) =>
      JSON.parse(JSON.stringify(value, (_, inner) => (typeof inner === 'number' ? Math.trunc(inner % 1e6) : inner))),
    ),
  fc.constantFrom(
    FAKE,
    FAKE.message.usage,
    JSON.stringify(FAKE),
    '"},"type":"attachment"}',
    '\\',
    ']}',
    { type: 'user' },
    { type: 'attachment' },
  ),
);
const blocks = fc.oneof(
  lookAlike.map((text) => [{ type: 'text', text }]),
  fc.tuple(fc.constantFrom('/a', '/é', 'C:\\a "b"'), fc.nat(9)).map(([file, id]) => readOf(file, id)),
  lookAlike.map((input) => [{ type: 'tool_use', id: 't', name: 'Bash', input }]),
  fc.constant([...readOf('/a'), ...readOf('/é')]),
);
const extras = fc.constantFrom(
  {},
  {},
  { speed: 'fast', inference_geo: 'us' },
  { iterations: [{ type: 'message' }] },
  { iterations: [{ type: 'compaction', ...usage({ output: 5 }) }] },
);
const calls = fc
  .record({
    id: fc.nat(5),
    read: fc.nat(1e6),
    output: fc.nat(999),
    content: blocks,
    extra: extras,
    stop: fc.constantFrom(null, 'end_turn'),
    agentId: fc.constantFrom(undefined, undefined, 'x'),
  })
  .map(({ id, read: cached, output, extra, agentId, ...own }) =>
    assistant(
      id,
      { read: cached, write1h: id, output, ...extra },
      { ...own, agentId, isSidechain: Boolean(agentId), seconds: id },
    ),
  );
const records = fc.oneof(
  { arbitrary: calls, weight: 4 },
  fc
    .tuple(calls, fc.constantFrom('toolUseResult', 'attachment', 'data'), lookAlike)
    .map(([call, key, value]) => ({ [key]: value, ...call })),
  fc
    .tuple(fc.constantFrom('user', 'progress', 'attachment'), lookAlike, fc.boolean())
    .map(([type, value, last]) =>
      last ? { attachment: value, type, uuid: 'u' } : { type, message: FAKE.message, data: value },
    ),
  fc.nat(9).map((id) => boundary(id, 5000)),
);

/** The same value with its keys shuffled, odd spacing, or letters written as escapes. */
function respell(value, seed, { shuffled, spaced, escaped }) {
  let state = (seed % 2147483646) + 1;
  const random = () => {
    state = (state * 48271) % 2147483647;
    return state;
  };
  const space = () => (spaced ? ['', '', ' ', '\t'][random() % 4] : '');
  const code = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const text = (string) =>
    escaped && random() % 9 === 0 ? `"${string.replace(/[\s\S]/g, code)}"` : JSON.stringify(string);
  const write = (inner) => {
    if (typeof inner === 'string') return text(inner);
    if (Array.isArray(inner)) return `[${space()}${inner.map(write).join(`${space()},`)}]`;
    if (typeof inner !== 'object' || inner === null) return JSON.stringify(inner);
    const members = Object.entries(inner)
      .filter(([, item]) => item !== undefined)
      .map((member, i) => [shuffled && random() % 4 === 0 ? random() % 12 : i, member]);
    return `{${members
      .sort((a, b) => a[0] - b[0])
      .map(([, [key, item]]) => `${space()}${text(key)}:${space()}${write(item)}`)
      .join(',')}${space()}}`;
  };
  return write(value);
}

const seldom = fc.constantFrom(false, false, true);
const lines = fc
  .tuple(records, fc.nat(), fc.record({ shuffled: seldom, spaced: seldom, escaped: seldom }))
  .map((args) => respell(...args));

it('agrees with JSON.parse on shuffled keys, odd spacing and look-alike content', async () => {
  let matched = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(lines, { minLength: 1, maxLength: 8 }), async (log) => {
      matched += log.filter((line) => matchAssistant(line)).length;
      const [fast, plain] = [await read(log, false), await read(log, true)];
      expect({ ...fast, skipped: undefined }).toEqual({ ...plain, skipped: undefined });
    }),
    { numRuns: 1500 },
  );
  // Otherwise the two sides would be the same code.
  expect(matched).toBeGreaterThan(100);
});

it('takes neither a line that was cut off nor two that were fused', async () => {
  const content = [{ type: 'tool_use', input: { a: [{ b: 'c\n"d\\' }, []], e: '{' } }];
  const [first, second] = ['a', 'b'].map((id) =>
    JSON.stringify(assistant(id, { input: 10, more: [1.5, -2, true, null] }, { content })),
  );
  expect(matchAssistant(first)).toBeDefined();
  for (let cut = 1; cut <= first.length; cut++) {
    const log = [first.slice(0, cut) + second, ...(cut < first.length ? [first.slice(0, cut)] : [])];
    const { calls: own, skipped } = await read(log, false);
    expect([own.input.length, skipped.brokenLines], log[0]).toEqual([1, log.length]);
  }
});

it.each(['user', 'progress'])('counts a %s line that a call was fused to as broken', async (type) => {
  const first = JSON.stringify({ parentUuid: 'p', type, message: { content: 'x'.repeat(5000) } });
  const log = [30, 50, 3000, first.length].map(
    (cut) => first.slice(0, cut) + JSON.stringify(assistant(cut, { input: 9 })),
  );
  expect((await read(log, false)).skipped.brokenLines).toBe(4);
});

it('counts a call whatever its text holds', async () => {
  const lines = [[{ type: 'text', text: 'HERE' }], readOf('HERE', 't')].map((content, id) =>
    JSON.stringify(assistant(id, { input: 10 }, { content })).replace('HERE', 'a raw \u0001 and a bad \\q'),
  );
  expect([...(await read(lines, false)).calls.input]).toEqual([1, 10, 10]);
});

it('stays quick and exact on lines built to make a pattern backtrack', async () => {
  const escapes = '\\"'.repeat(200_000);
  const members = '"a":"b",'.repeat(100_000);
  const deep = `${'['.repeat(100_000)}${']'.repeat(100_000)}`;
  const call = (text) =>
    JSON.stringify(assistant('a', { input: 1 }, { stop: null, content: [{ type: 'text', text: 'HERE' }] })).replace(
      '"HERE"',
      text,
    );
  const log = [
    call(`"${escapes}`),
    call(`"x",${members}"a":x`),
    `{${members}"a":{}}`,
    `{"a":{${'},"type":"attachment","a":"b","c":{'.repeat(25_000)}}}`,
    call(deep),
  ];
  expect([...(await read(log, false)).calls.input]).toEqual([1, 1]);
});
