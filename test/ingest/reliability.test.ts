import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, chmodSync, existsSync, readdirSync, rmSync, symlinkSync, truncateSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { TraceBuilder } from '../../src/core/trace/builder.js';
import { readWithIds } from '../../src/history/reading/read.js';
import { audit, readTraces, recommend, sweep } from '../../src/index.js';
import { chunksOf } from '../../src/ingest/chunks.js';
import { prepareExport } from '../../src/ingest/export/prepare.js';
import { traceBytes } from '../../src/ingest/export/write.js';
import { readFile } from '../../src/ingest/read-file.js';
import { InputError } from '../../src/support/errors.js';
import {
  asOtelEvents,
  assistant,
  at,
  history,
  OPUS,
  otelBatch,
  rollout,
  session,
  traceOf,
  usage,
} from '../support/logs.js';
import { CLI, jsonLines, sandbox } from '../support/sandbox.js';

const onPosix = it.skipIf(process.platform === 'win32');
const SMALL_HEAP = { nodeArgs: ['--max-old-space-size=200'] };
/** `.ci/run` sets this, to try the full sizes. */
const FULL = Boolean(process.env.FULL_SIZE);

describe('large input, under a small heap', () => {
  it('reads a long transcript, on several threads, as one would', () => {
    const box = sandbox();
    const filler = `${JSON.stringify({ type: 'user', sessionId: 's', message: { content: 'x'.repeat(1e6) } })}\n`;
    const counts = { long: FULL ? 1000 : 100, other: 40 };
    for (const [name, count] of Object.entries(counts)) {
      for (const record of session(name, { calls: count }))
        appendFileSync(box.path(`${name}.jsonl`), `${JSON.stringify(record)}\n${filler}`);
    }
    expect(box.json('audit .', SMALL_HEAP).recorded).toMatchObject({
      calls: counts.long + counts.other,
      tokens: { output: 100 * (counts.long + counts.other) },
    });
    rmSync(box.dir, { recursive: true });
  });

  it('reads a 60 MB line, and skips a 100 MB one', () => {
    const long = (id, bytes) => assistant(id, { input: 1 }, { content: [{ type: 'text', text: 'x'.repeat(bytes) }] });
    const box = sandbox({
      'a.jsonl': [assistant('a', { input: 1 }), long('b', 60e6), long('c', 100e6), assistant('d', { input: 1 })],
    });
    expect(box.json('audit a.jsonl', SMALL_HEAP)).toMatchObject({
      recorded: { calls: 3 },
      history: { skipped: { brokenLines: 1 } },
    });
    rmSync(box.dir, { recursive: true });
  });

  it('streams a large CSV', { timeout: 180_000 }, () => {
    const box = sandbox({ 'a.csv': 'session,time,model,input,cache_read,output\n' });
    const sessions = FULL ? 10_000 : 1000;
    for (let i = 0; i < sessions; i++) {
      const rows = Array.from({ length: 200 }, (_, call) => `chat-${i},${at(call)},${OPUS},5,${call * 100},1\n`);
      appendFileSync(box.path('a.csv'), rows.join(''));
    }
    expect(box.json('audit a.csv', SMALL_HEAP).recorded.calls).toBe(200 * sessions);
    rmSync(box.dir, { recursive: true });
  });

  it('reads very many small files', { timeout: 180_000 }, () => {
    const box = sandbox();
    const count = FULL ? 100_000 : 3000;
    for (let i = 0; i < count; i++)
      box.write(`p${i % 100}/${i}.jsonl`, [assistant(i, { write5m: 90_000 }, { sessionId: `s${i}` })]);
    expect(box.json('.', SMALL_HEAP).recommendations[0].history.sessions).toBe(count);
    rmSync(box.dir, { recursive: true });
  });
});

describe('files that misbehave', () => {
  onPosix('follows no loop of symbolic links, and no link that leads nowhere', () => {
    const box = sandbox({ 'logs/a/s.jsonl': [assistant('a', { input: 1 })] });
    symlinkSync(box.path('logs'), box.path('logs/a/up'));
    symlinkSync('self.jsonl', box.path('logs/self.jsonl'));
    symlinkSync('gone', box.path('logs/dangling.jsonl'));
    expect(box.json('audit logs').recorded.calls).toBe(1);
    expect(box.refusal('audit logs/self.jsonl')).toContain('loop');
  });

  it.skipIf(process.getuid?.() === 0 || process.platform === 'win32')('counts a folder that it may not open', () => {
    const box = sandbox({
      'logs/a.jsonl': [assistant('a', { input: 1 })],
      'logs/shut/b.jsonl': [assistant('b', { input: 1 })],
    });
    chmodSync(box.path('logs/shut'), 0);
    const { history: facts } = box.json('audit logs');
    chmodSync(box.path('logs/shut'), 0o700);
    expect([facts.calls, facts.skipped.unreadableFiles]).toEqual([1, 1]);
  });

  it.each([
    ['grows', (path) => appendFileSync(path, 'x'.repeat(1e6)), 2e6],
    ['shrinks', (path) => truncateSync(path, 1e6), 1e6],
    ['vanishes', (path) => rmSync(path, { force: true }), 2e6],
  ])('ends the read of a file that %s', async (_, change, expected) => {
    const path = sandbox().write('a.jsonl', 'x'.repeat(2e6));
    let bytes = 0;
    for await (const chunk of chunksOf({ path })) {
      bytes += chunk.length;
      change(path);
    }
    expect(bytes).toBe(expected);
  });

  it('counts a file that vanished before it was opened, or is not the gzip it claims', async () => {
    const builder = new TraceBuilder();
    const box = sandbox({
      'bad.gz': Buffer.from([0x1f, 0x8b, 1, 2, 3, 4, 5]),
      'bad.zst': Buffer.from([0x28, 0xb5, 1, 2, 3, ...Array(30).fill(9)]),
    });
    const paths = ['gone.jsonl', 'bad.gz', 'bad.zst'].map(box.path);
    for (const path of paths) await readFile({ path, bytes: 9, named: false }, [], builder, { alone: false });
    expect(builder.skipped.unreadableFiles).toEqual(paths.map((path) => expect.stringContaining(`${path} (`)));
  });
});

describe('records that cannot be believed', () => {
  it('skips and counts negative, huge, fractional and missing token counts', async () => {
    const bad = [-1, 1e15, 1.5, '12', {}].map((input, i) => assistant(i, { input }));
    const { recorded, history: facts } = audit(
      await traceOf({
        'a.jsonl': [assistant('a', { input: 7 }), ...bad, assistant('none', {}, { message: { usage: null } })],
      }),
    );
    expect([recorded.calls, recorded.tokens.input, facts.skipped.brokenLines]).toEqual([1, 7, 6]);
  });

  it('keeps the cost when times are missing, absurd or out of order', async () => {
    const records = session('s');
    const costOf = async (time) =>
      sweep(await traceOf({ 'a.jsonl': records.map((one, i) => ({ ...one, timestamp: time(one, i) })) }), {
        windows: [200_000],
      }).windows[0].usd;
    const clean = await costOf((one) => one.timestamp);
    for (const time of [
      () => undefined,
      (one, i) => (i % 3 ? one.timestamp : 'soon'),
      (_, i) => at(((i * 7919) % 300) * 1000),
      () => '+200000-01-01T00:00:00Z',
    ]) {
      expect(await costOf(time)).toBeCloseTo(clean, 9);
    }
  });
});

describe('output that cannot be written', () => {
  const shell = (box, command) =>
    spawnSync('sh', ['-c', command, process.execPath, CLI], { cwd: box.dir, env: box.env, encoding: 'utf8' });

  onPosix('ends quietly on a closed pipe', () => {
    expect(shell(sandbox(), '"$0" "$1" export --demo | head -c 9')).toMatchObject({ stdout: '{"format"', stderr: '' });
  });

  it.skipIf(!existsSync('/dev/full'))('exits 2 when stdout is full', () => {
    expect(shell(sandbox(), '"$0" "$1" --demo > /dev/full')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('disk is full'),
    });
  });

  onPosix('exits 2 when a redirected output runs out of room partway', () => {
    expect(shell(sandbox(), 'trap "" XFSZ; ulimit -f 4; "$0" "$1" export --demo > t.jsonl')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('Cannot write the output'),
    });
  });

  onPosix('keeps the old file, and leaves no other, when a write runs out of room', () => {
    const box = sandbox(history(9));
    box.run('export --until 2026-12-01 --output out/t.jsonl');
    const before = box.read('out/t.jsonl');
    expect(shell(box, 'trap "" XFSZ; ulimit -f 40; "$0" "$1" export --output out/t.jsonl')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('Cannot write'),
    });
    expect([box.read('out/t.jsonl') === before, readdirSync(box.path('out'))]).toEqual([true, ['t.jsonl']]);
  });

  onPosix('leaves the old file or the new one, whole, after Ctrl-C in the middle of a write', async () => {
    const box = sandbox({
      ...history(2),
      // Raises the signal from inside the write, once the temporary file exists. A lock that is released in the background never goes.
      'interrupt.cjs': `const fs = require('fs'); const sync = fs.fsyncSync; fs.fsyncSync = (fd) => { process.kill(process.pid, 'SIGINT'); sync(fd); }; fs.rmdir = () => setTimeout(() => {}, 5000);`,
    });
    box.run('export --until 2026-12-01 --output out/t.jsonl');
    await once(
      spawn(process.execPath, ['-r', './interrupt.cjs', CLI, 'export', '--output', 'out/t.jsonl'], {
        cwd: box.dir,
        env: box.env,
      }),
      'exit',
    );
    expect([220, 457]).toContain(box.json('audit out/t.jsonl').recorded.calls);
    expect(readdirSync(box.path('out'))).toEqual(['t.jsonl']);
  });
});

describe('under seeded mutations, each reader gives sane figures or a clear error', async () => {
  const records = session('s', { calls: 60, window: 120_000, rereads: 2 });
  const calls = records.filter(({ message }) => message);
  const samples = {
    transcript: jsonLines(records),
    'stream-json': jsonLines([
      ...calls.map(({ message }) => ({ type: 'assistant', session_id: 's', message })),
      { type: 'result', session_id: 's', modelUsage: { [OPUS]: { outputTokens: 9000 } } },
    ]),
    rollout: jsonLines(
      rollout(
        't',
        calls.map((_, i) =>
          i === 30 ? { seconds: i, compacted: {} } : { seconds: i, input: 9000 + (i % 30) * 3000, cached: 5000 },
        ),
      ),
    ),
    otel: jsonLines(asOtelEvents(records).map((event) => otelBatch([event]))),
    'call lines': jsonLines(
      calls.map(({ timestamp }, i) => ({
        session: 's',
        time: timestamp,
        model: OPUS,
        usage: usage({ read: (i % 30) * 3000, write5m: 3000 }),
      })),
    ),
    csv: [
      'session,time,model,input,cache_read,output',
      ...calls.map(({ timestamp }, i) => `s,${timestamp},${OPUS},5,${(i % 30) * 3000},9`),
    ].join('\n'),
    export: traceBytes(
      prepareExport(await readWithIds([sandbox({ 'a.jsonl': records }).dir]), { secret: () => 's' }),
    ).toString(),
  };
  const values = fc.constantFrom(
    '0',
    '-1',
    '1e99',
    '19999999',
    '4000000000',
    '0.5',
    'null',
    'true',
    '""',
    '"x"',
    '[]',
    '{}',
    '[[]]',
    '"__proto__"',
    '',
    '\n',
    '"',
  );
  const mutations = fc.array(fc.tuple(fc.nat(), values), { minLength: 1, maxLength: 6 });

  it.each(Object.keys(samples))('%s', (name) => {
    const box = sandbox();
    return fc.assert(
      fc.asyncProperty(mutations, async (changes) => {
        const parts = samples[name].split(/("[^"]*"|\d+|\{[^{}]*\})/);
        for (const [position, value] of changes) parts[(position % (parts.length >> 1)) * 2 + 1] = value;
        try {
          const trace = await readTraces([box.write('log', parts.join(''))]);
          const plans = recommend(trace);
          // A cap for longer sessions can cost more on this history, so a saving may be negative.
          expect(
            plans.filter(({ savingPercent }) => !(Number.isFinite(savingPercent) && savingPercent <= 100)),
          ).toEqual([]);
          const figures = [
            audit(trace).recorded.usd,
            ...plans.flatMap((one) => [one.window, ...(one.evidence?.curve.map(({ usd }) => usd) ?? [])]),
          ];
          expect(figures.filter((figure) => !(figure >= 0 && Number.isFinite(figure)))).toEqual([]);
        } catch (error) {
          if (!(error instanceof InputError)) throw error;
        }
      }),
      { numRuns: Number(process.env.FUZZ_RUNS ?? 60) },
    );
  });
});
