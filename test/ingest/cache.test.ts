import {
  appendFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { audit, readTraces } from '../../src/index.js';
import { assistant, rollout, session } from '../support/logs.js';
import { jsonLines, sandbox } from '../support/sandbox.js';

const SECRET = 'words that were typed';
/** Makes a history large enough to be kept. */
const BULK = [
  assistant('bulk', { input: 1 }, { sessionId: 'bulk', content: [{ type: 'text', text: SECRET }] }),
  ...Array(17).fill({ type: 'user', sessionId: 'bulk', message: { content: SECRET.repeat(50_000) } }),
];
/** A file that was written a moment ago is not kept. */
const settle = () => setTimeout(60);

async function history(files = {}) {
  const box = sandbox({ 'logs/bulk.jsonl': BULK, 'logs/a.jsonl': session('a', { calls: 5 }), ...files });
  const folder = box.path('cache/compactsim');
  box.env.XDG_CACHE_HOME = box.path('cache');
  vi.stubEnv('XDG_CACHE_HOME', box.path('cache'));
  await settle();
  const kept = () => (existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : []);
  const read = (options) => readTraces([box.path('logs')], options);
  /** The bytes that a read took from the logs themselves. */
  const bytesRead = async () => {
    let bytes = 0;
    await read({ cache: true, onProgress: (_, all) => (bytes += all) });
    return bytes;
  };
  return { ...box, kept, read, bytesRead };
}

afterEach(() => vi.unstubAllEnvs());

// Only on Linux can a variable move the cache folder within a running process.
describe.skipIf(process.platform !== 'linux')('the cache', () => {
  it('gives the answer of a fresh read, whatever happens to the files between runs', async () => {
    const box = await history();
    const CONTENTS = [
      (seed) => jsonLines(session(`s${seed % 3}`, { calls: 1 + (seed % 7) })),
      (seed) => jsonLines([assistant(seed, { input: 100 + seed }, { model: `claude-sonnet-4-${seed % 7}` })]),
      () =>
        jsonLines(
          rollout('r', [
            { seconds: 1, input: 5000 },
            { seconds: 9, input: 9000, cached: 4000 },
          ]),
        ),
      (seed) => `${JSON.stringify(assistant(seed, { output: seed }))}\n{"type":"assistant","mess\n`,
      () => 'no log\n',
    ];
    const ACTIONS = {
      write: (path, text) => writeFileSync(path, text),
      append: (path, text) => appendFileSync(path, text),
      replace: (path, text) => renameSync(box.write('spare', text), path),
      delete: (path) => rmSync(path, { force: true }),
      editInPlace(path) {
        if (!existsSync(path)) return;
        const { atime, mtime } = statSync(path);
        writeFileSync(
          path,
          readFileSync(path, 'utf8').replace(/(?<=_tokens":)\d/, (digit) => String((digit % 8) + 1)),
        );
        utimesSync(path, atime, mtime);
      },
    };
    const step = fc.tuple(fc.constantFrom(...Object.keys(ACTIONS)), fc.nat(3), fc.nat(CONTENTS.length - 1), fc.nat(99));
    for (const [steps, waits] of fc.sample(fc.tuple(fc.array(step, { maxLength: 3 }), fc.boolean()), 40)) {
      for (const [action, file, content, seed] of steps)
        ACTIONS[action](box.path(`logs/${file}.jsonl`), CONTENTS[content](seed));
      if (waits) await settle();
      // Small changes are not worth a write, so half of the runs start afresh and keep every file.
      if (waits && steps.length % 2) for (const path of box.kept()) rmSync(path);
      const [cached, fresh] = [await box.read({ cache: true }), await box.read()];
      expect(audit(cached, { names: true })).toEqual(audit(fresh, { names: true }));
      expect(cached.skipped).toEqual(fresh.skipped);
    }
    expect(await box.bytesRead()).toBe(0);
  });

  it('holds no text, and is readable by its owner alone', async () => {
    const box = await history();
    expect(await box.bytesRead()).toBeGreaterThan(16e6);
    expect(await box.bytesRead()).toBe(0);
    expect(box.kept().map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o600]);
    expect(statSync(box.path('cache/compactsim')).mode & 0o777).toBe(0o700);
    await box.read({ cache: true, sources: true });
    for (const path of box.kept()) expect(readFileSync(path, 'latin1')).not.toContain(SECRET);
  });

  it('keeps reads with other options apart', async () => {
    const box = await history();
    await box.read({ cache: true });
    const [cached, fresh] = [await box.read({ cache: true, sources: true }), await box.read({ sources: true })];
    expect(cached.threads.some(({ inputs }) => inputs)).toBe(true);
    expect(cached.threads).toEqual(fresh.threads);
  });

  it('is ignored when it is damaged, and written again', async () => {
    const box = await history();
    const fresh = audit(await box.read({ cache: true }));
    const path = box.kept().find((name) => name.endsWith('.batches'));
    const whole = readFileSync(path);
    const flipped = (position) => whole.map((byte, i) => (i === position % whole.length ? byte ^ 1 : byte));
    for (const bytes of [Buffer.alloc(0), whole.subarray(0, -9), ...fc.sample(fc.nat(), 5).map(flipped)]) {
      writeFileSync(path, bytes);
      expect(audit(await box.read({ cache: true }))).toEqual(fresh);
      expect(await box.bytesRead()).toBe(0);
    }
  });

  it('is ignored when it cannot be written, and shared by runs at once', async () => {
    const box = await history({ cache: 'a file in the way' });
    expect(box.run('audit logs')).toMatchObject({ status: 0, stderr: '' });
    rmSync(box.path('cache'));
    const traces = await Promise.all([1, 2, 3].map(() => box.read({ cache: true })));
    expect(traces.map((trace) => audit(trace).recorded.calls)).toEqual([6, 6, 6]);
    expect(box.kept()).toHaveLength(2);
  });

  it('forgets logs that were deleted', async () => {
    const box = await history({ 'logs/gone.jsonl': session('vanished', { calls: 3 }), 'other/a.jsonl': session('b') });
    const holdsIt = () => box.kept().some((path) => /vanished|gone/.test(readFileSync(path, 'latin1')));
    await box.read({ cache: true });
    expect(holdsIt()).toBe(true);
    rmSync(box.path('logs/gone.jsonl'));
    await box.read({ cache: true });
    expect([holdsIt(), box.kept().length]).toEqual([false, 2]);
    rmSync(box.path('logs'), { recursive: true });
    await readTraces([box.path('other')], { cache: true });
    expect(box.kept()).toEqual([]);
  });

  it('is used by commands that read a history, and not with --no-cache, by check or by the library', async () => {
    const box = await history({ 's.yaml': 'version: 1\nworkload: { traces: [logs] }\nbudget: { increase: 5% }\n' });
    await box.read();
    for (const args of ['audit logs --no-cache', 'check s.yaml --update']) expect(box.run(args).status).toBe(0);
    expect(box.kept()).toEqual([]);
    expect(box.json('audit logs')).toEqual(box.json('audit logs'));
    expect(box.kept()).toHaveLength(2);
  });
});
