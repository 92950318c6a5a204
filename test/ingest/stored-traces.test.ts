import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { exportTrace } from '../../src/history/export-file.js';
import { readWithIds } from '../../src/history/reading/read.js';
import { audit, readTraces } from '../../src/index.js';
import { assistant } from '../support/logs.js';
import { PROJECT, sandbox } from '../support/sandbox.js';

// These files were written by earlier builds, and are never written again.
const stored = (version) => readFileSync(join(PROJECT, 'test/stored', version, 'trace.jsonl'), 'utf8');
const recordsOf = (text) => text.trim().split('\n').map(JSON.parse);
const recordedIn = async (path) => audit(await readTraces([path])).recorded;
const options = { secret: () => 'another secret' };

describe('a stored trace of version 2', () => {
  const box = sandbox({ 'trace.jsonl': stored('v2') });

  it('gives the bill of its logs', async () => {
    const { recorded, history } = audit(await readTraces([box.path('trace.jsonl')]));
    // A stream-json run, a regional batch call, a Codex thread that turns to priority, and a transcript with its subagent.
    expect(recorded.usd).toBeCloseTo(0.082 + 0.231 + 0.098 + 1.996, 9);
    expect(recorded).toMatchObject({
      calls: 9,
      compactions: 1,
      tokens: { input: 112_000, cacheRead: 250_000, cacheWrite5m: 10_000, cacheWrite1h: 236_000, output: 2200 },
    });
    expect(history.skipped.brokenLines).toBe(0);
  });

  it('loses no field when it is read and written again', async () => {
    await exportTrace(await readWithIds([box.path('trace.jsonl')]), box.path('again.jsonl'), options);
    expect(recordsOf(box.read('again.jsonl')).slice(1)).toMatchObject(recordsOf(stored('v2')).slice(1));
  });
});

it.each(['v1', 'v2'])('merges new work into a stored trace of %s, and its own calls only once', async (version) => {
  const box = sandbox({
    'trace.jsonl': stored(version),
    'copy.jsonl': stored(version),
    'new.jsonl': [assistant('new', { input: 1e6 }, { sessionId: 'new' })],
  });
  const before = await recordedIn(box.path('trace.jsonl'));
  await exportTrace(await readWithIds(['new.jsonl', 'copy.jsonl'].map(box.path)), box.path('trace.jsonl'), options);
  expect(recordsOf(box.read('trace.jsonl'))[0].version).toBe(3);
  expect(await recordedIn(box.path('trace.jsonl'))).toMatchObject({
    calls: before.calls + 1,
    compactions: before.compactions,
    usd: expect.closeTo(before.usd + 4, 9),
  });
});
