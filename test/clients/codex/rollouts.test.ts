import { describe, expect, it } from 'vitest';
import { audit } from '../../../src/index.js';
import { codexHistory, history, rollout, traceOf } from '../../support/logs.js';
import { jsonLines, sandbox } from '../../support/sandbox.js';

const recordedOf = async (files) => audit(await traceOf(files)).recorded;

describe('Codex rollouts', () => {
  const calls = [
    { seconds: 5, input: 10_000 },
    { seconds: 15, input: 12_000, cached: 9984 },
  ];

  it('takes cached tokens out of input, and skips repeats and estimates', async () => {
    const lines = rollout('t', [...calls, { seconds: 20, input: 0, output: 0 }]);
    const recorded = await recordedOf({ 'a.jsonl': lines.toSpliced(3, 0, lines[2]) });
    expect(recorded).toMatchObject({ calls: 2, tokens: { input: 12_016, cacheRead: 9984, output: 200 } });
  });

  it("does not bill a fork for its parent's events", async () => {
    const fork = rollout(
      'f',
      [...calls.map((call) => ({ ...call, seconds: 0 })), { seconds: 9, input: 13_000, cached: 12_000 }],
      { meta: { forked_from_id: 't' }, day: 1 },
    );
    expect(await recordedOf({ 'a.jsonl': rollout('t', calls), 'b.jsonl': fork })).toMatchObject({
      calls: 3,
      tokens: { input: 13_016 },
    });
  });

  it('counts a usage record and its token count once, and finds the summary request', async () => {
    const [meta, turn, first, second, compacted] = rollout('t', [
      ...calls,
      { seconds: 16, compacted: { compaction_response_id: 'r2' } },
    ]);
    const record = (id, { timestamp, payload }) => ({
      timestamp,
      type: 'token_usage_record',
      payload: { response_id: id, usage: payload.info.last_token_usage },
    });
    const { byThread } = audit(
      await traceOf({ 'a.jsonl': [meta, turn, record('r1', first), first, record('r2', second), compacted, second] }),
    );
    expect(byThread.map(({ kind, calls: count }) => `${kind} ${count}`).sort()).toEqual(['main 1', 'summary 1']);
  });

  it('knows /compact by its turn having no call', async () => {
    const turn = [
      { seconds: 20, event: 'task_started' },
      { seconds: 21, compacted: {} },
      { seconds: 22, event: 'task_complete' },
    ];
    expect(audit(await traceOf({ 'a.jsonl': rollout('t', [...calls, ...turn]) })).compactions).toMatchObject([
      { startedBy: 'manual' },
    ]);
  });

  it('reads a rollout that Codex has compressed', async () => {
    // One raw block in a Zstandard frame.
    const text = Buffer.from(jsonLines(rollout('t', calls)));
    const block = Buffer.alloc(3);
    block.writeUIntLE((text.length << 3) | 1, 0, 3);
    const frame = Buffer.concat([Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x38]), block, text]);
    expect((await recordedOf({ 'a.jsonl.zst': frame })).calls).toBe(2);
  });

  it('gives a limit beside the window for someone who uses both clients', () => {
    const box = sandbox({ ...history(9), ...codexHistory(9) });
    const [claude, codex] = box.json('').recommendations;
    expect([claude.profile, codex.profile, codex.current, codex.action]).toEqual([
      'claude-code',
      'codex',
      244_800,
      'set',
    ]);
    expect(box.run('').stdout).toContain(`model_auto_compact_token_limit = ${codex.window}`);
    expect(box.json('sweep').otherClients).toEqual(['codex']);
    // No window can pass the cap of 90%.
    const [capped, huge] = box.json('sweep --profile codex --windows auto,1M').windows;
    expect([capped.window, capped.usd]).toEqual([244_800, huge.usd]);
  });
});
