import { describe, expect, it } from 'vitest';
import { audit } from '../../../src/index.js';
import { assistant, at, boundary, OPUS, otelBatch, traceOf } from '../../support/logs.js';
import { answered, exported } from '../../support/opencode-sessions.js';
import { answer, entry, header } from '../../support/pi-sessions.js';
import { sandbox } from '../../support/sandbox.js';

/** Calls that grow from 100k by 1k. Each pause is its minutes, and the share of the context that is read after it. */
function callsWith(...pauses) {
  const calls = [{ seconds: 0, read: 0, write: 100_000 }];
  for (const [minutes, share] of pauses) {
    const last = calls.at(-1);
    const context = last.read + last.write;
    const read = Math.round(context * share);
    calls.push({ seconds: last.seconds + minutes * 60, read, write: context + 1000 - read });
  }
  return calls;
}

const [HIT, MISS, NO_PAUSE] = [callsWith([10, 1]), callsWith([10, 0]), callsWith([1, 1])];

const transcript = (sessionId, calls, more = {}) =>
  calls.map(({ seconds, read, write }, i) => {
    const tokens = { read, write5m: write, cache_creation: undefined };
    return assistant(`${sessionId}-${more.agentId}-${i}`, tokens, { seconds, sessionId, ...more });
  });
const transcripts = (...sessions) =>
  Object.fromEntries(sessions.map((calls, i) => [`logs/${i}.jsonl`, transcript(`s${i}`, calls)]));

const telemetry = (calls, more) => [
  otelBatch(
    calls.map(({ seconds, read, write }) => ({
      seconds,
      request_id: `r${seconds}`,
      cache_read_tokens: read,
      cache_creation_tokens: write,
      ...more,
    })),
  ),
];
const table = (calls, names = '', cells = '') =>
  [
    `session,time,model,input_tokens,output_tokens,cache_read_input_tokens,cache_creation_input_tokens${names}`,
    ...calls.map(({ seconds, read, write }) => `s,${at(seconds)},${OPUS},1,1,${read},${write}${cells}`),
  ].join('\n');
const pi = (calls, more) => [
  header('s'),
  ...calls.map(({ seconds, read, write }, i) =>
    answer(`a${i}`, i > 0 ? `a${i - 1}` : null, seconds, { cacheRead: read, cacheWrite: write, ...more }),
  ),
];

const hourTokens = async (files) => audit(await traceOf(files)).recorded.tokens.cacheWrite1h;

describe('a session with no stated TTL', () => {
  it.each([
    ['a hit after 6 minutes', [[6, 1]], true],
    ['a hit after 55 minutes', [[55, 0.95]], true],
    ['a hit after 5.5 minutes', [[5.5, 1]], false],
    ['a hit after 56 minutes', [[56, 1]], false],
    ['a partial hit', [[10, 0.7]], false],
    [
      'two hits and a miss',
      [
        [10, 1],
        [10, 0],
        [10, 1],
      ],
      true,
    ],
    [
      'one hit and one miss',
      [
        [10, 1],
        [10, 0],
      ],
      false,
    ],
    [
      'a hit, and misses after over an hour',
      [
        [10, 1],
        [70, 0],
        [70, 0],
      ],
      true,
    ],
  ])('is judged by %s', async (_, pauses, usesHour) => {
    const { tokens } = audit(await traceOf(transcripts(callsWith(...pauses)))).recorded;
    expect([tokens.cacheWrite1h > 0, tokens.cacheWrite5m > 0]).toEqual([usesHour, !usesHour]);
  });

  it('is not judged by the miss that follows a compaction', async () => {
    const records = transcript('s', callsWith([10, 1], [10, 0]));
    expect(await hourTokens({ 'a.jsonl': records.toSpliced(2, 0, boundary('b', 101_000, { seconds: 700 })) })).toBe(
      203_000,
    );
  });

  it('is not judged by a hit that the client kept warm', async () => {
    const [start, first, second] = pi(HIT);
    const warming = entry('usage', 'w', 'a0', 290, { kind: 'cache_warm', model: OPUS, usage: { cacheRead: 100_000 } });
    expect(await hourTokens({ 'a.jsonl': [start, first, warming, second] })).toBe(0);
  });

  it("follows its source's others when it has no such pause", async () => {
    expect(await hourTokens(transcripts(HIT, HIT, MISS, NO_PAUSE))).toBe(3 * 101_000);
    expect(await hourTokens(transcripts(HIT, MISS, MISS, NO_PAUSE))).toBe(101_000);
    expect(await hourTokens({ ...transcripts(HIT), 'a.csv': table(NO_PAUSE) })).toBe(101_000);
  });

  it('leaves its subagents to be judged apart', async () => {
    const subagent = transcript('s0', NO_PAUSE, { isSidechain: true, agentId: 'a' });
    expect(await hourTokens({ ...transcripts(HIT), 'logs/0/subagents/agent-a.jsonl': subagent })).toBe(101_000);
  });
});

it.each([
  ['telemetry', 'a.jsonl', telemetry(HIT)],
  ['a table', 'a.csv', table(HIT)],
  ['pi', 'a.jsonl', pi(HIT)],
  [
    'OpenCode',
    'a.json',
    JSON.stringify(
      exported(
        's',
        HIT.map(({ seconds, ...tokens }) => answered(seconds, tokens)),
      ),
    ),
  ],
])('infers the hour in %s', async (_, name, content) => {
  expect(await hourTokens({ [name]: content })).toBe(101_000);
});

it.each([
  [
    'a transcript',
    'a.jsonl',
    HIT.map(({ seconds, read, write }) => assistant(seconds, { read, write5m: write }, { seconds })),
  ],
  ['telemetry', 'a.jsonl', telemetry(HIT, { cache_ttl: '5m' })],
  ['a table', 'a.csv', table(HIT, ',cache_write_1h', ',0')],
  ['pi', 'a.jsonl', pi(HIT, { cacheWrite1h: 0 })],
  ["another maker's model", 'a.jsonl', transcript('s', HIT, { model: 'gpt-5.5' })],
])('infers nothing for 5m writes in %s', async (_, name, content) => {
  const { recorded, history } = audit(await traceOf({ [name]: content }));
  expect([recorded.tokens.cacheWrite5m, history.inferredTtl]).toEqual([101_000, undefined]);
});

it('says what it inferred, and gives the same bill from an export', () => {
  const box = sandbox(transcripts(HIT, HIT, MISS, NO_PAUSE));
  box.run('export logs -o t.jsonl');
  expect(box.json('audit t.jsonl').recorded).toEqual(box.json('audit logs').recorded);
  expect(box.run('audit t.jsonl').stdout.replace(/\s+/g, ' ')).toContain(
    '8 calls logged no cache TTL. From the pauses, 1h was inferred for 6 and 5m for the rest.',
  );
});

it('keeps what it inferred in an export that leaves out the evidence', () => {
  const box = sandbox({
    ...transcripts(MISS, MISS),
    'logs/a.jsonl': transcript('a', HIT, { cwd: '/part' }),
    'logs/b.jsonl': transcript('b', NO_PAUSE, { cwd: '/part' }),
  });
  box.run('export logs --project part -o t.jsonl');
  for (const source of ['t.jsonl', 'logs --project part'])
    expect(box.json(`audit ${source}`).recorded.tokens.cacheWrite1h).toBe(101_000);
});
