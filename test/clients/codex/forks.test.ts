import { describe, expect, it } from 'vitest';
import { audit } from '../../../src/index.js';
import { at, rollout, traceOf } from '../../support/logs.js';
import { sandbox } from '../../support/sandbox.js';

const auditOf = async (files) => audit(await traceOf(files));
const call = (i) => ({ seconds: 20 * i, input: 10_000 + 1000 * i, output: 100 + i });
const PARENT = [call(1), call(2), { seconds: 45, compacted: {} }, call(3)];
const parent = rollout('p', PARENT);
const spawned = { source: { subagent: { thread_spawn: { parent_thread_id: 'p' } } } };
/** A child repeats its parent's `session_meta` and events, and then makes a call of its own. */
const child = (id, meta, day, own = 7) => rollout(id, [...PARENT, call(own)], { meta, day }).toSpliced(1, 0, parent[0]);

describe("a copy of a parent's events counts once", () => {
  it.each([
    ['in a slow fork under new times', child('c', { forked_from_id: 'p' }, 1)],
    ['in a spawned subagent under the old times', child('c', spawned, 0)],
    ['with nothing but the copied meta to link them', child('c', {}, 1)],
  ])('%s', async (_, copy) => {
    for (const files of [
      { 'a.jsonl': parent, 'b.jsonl': copy },
      { 'a.jsonl': [...copy, ...parent] },
      { 'a.jsonl': [...parent, ...copy] },
    ])
      expect((await auditOf(files)).recorded).toMatchObject({ calls: 4, compactions: 1, tokens: { input: 53_000 } });
  });

  it('between two forks whose parent is gone', async () => {
    const files = {
      'a.jsonl': child('a', { forked_from_id: 'p' }, 1),
      'b.jsonl': child('b', { forked_from_id: 'p' }, 2, 8),
    };
    expect((await auditOf(files)).recorded).toMatchObject({ calls: 5, compactions: 1 });
  });

  it('but unrelated sessions with equal counts are both billed', async () => {
    expect((await auditOf({ 'a.jsonl': parent, 'b.jsonl': rollout('q', PARENT) })).recorded.calls).toBe(6);
  });

  it('and so is the equal first call of two subagents', async () => {
    const helper = (id, own) => rollout(id, [call(5), call(own)], { meta: spawned });
    expect((await auditOf({ 'a.jsonl': helper('a', 6), 'b.jsonl': helper('b', 7) })).recorded.calls).toBe(4);
  });
});

it("joins a thread's second file to its first", async () => {
  const trace = await traceOf({
    'a.jsonl': parent,
    'b.jsonl': rollout('p', [call(4), { seconds: 85, compacted: {} }, call(5)]),
  });
  expect(audit(trace).recorded).toMatchObject({ calls: 5, compactions: 2 });
  expect(trace.threads.map(({ compactions }) => compactions.map(({ position }) => position))).toEqual([[2, 4]]);
});

it('bills the priority tier from when it is set until it is unset, and web searches', async () => {
  const [meta, turn, ...counts] = rollout(
    't',
    [0, 1, 2].map((i) => ({ seconds: i, input: 100_000 + i, output: 0 })),
  );
  const tier = (service_tier) => ({
    timestamp: at(0),
    type: 'event_msg',
    payload: { type: 'thread_settings_applied', thread_settings: { service_tier } },
  });
  const search = (type) => ({
    timestamp: at(0),
    type: 'response_item',
    payload: { type: 'web_search_call', action: { type } },
  });
  const log = [
    meta,
    turn,
    counts[0],
    tier('priority'),
    counts[1],
    tier(),
    search('search'),
    search('open_page'),
    counts[2],
  ];
  expect((await auditOf({ 'a.jsonl': log })).recorded.usd).toBeCloseTo(0.5 + 1.25 + 0.5 + 0.01, 3);
});

it('merges rollouts into a version 1 export of them, whose ids were different', () => {
  const stored = {
    session: 'SESSION',
    kind: 'main',
    client: 'codex',
    source: 'rollout',
    models: ['gpt-5.5'],
    seconds: [1796083200, 20],
    input: [11_000, 12_000],
    output: [101, 102],
    ids: 'AAAAAAAABAAAAAAAAC',
  };
  const box = sandbox({ 'a.jsonl': parent });
  stored.session = JSON.parse(box.run('export a.jsonl').stdout.split('\n')[1]).session;
  box.write('t.jsonl', [{ format: 'compactsim-trace', version: 1 }, stored]);
  box.run('export a.jsonl --output t.jsonl');
  expect(box.json('audit t.jsonl').recorded).toEqual(box.json('audit a.jsonl').recorded);
});

it('counts each call once beside a version 1 export that lacks one of them', async () => {
  const old = [
    { format: 'compactsim-trace', version: 1 },
    {
      ...{ session: 'R9wb2tp7Z', kind: 'main', client: 'codex', source: 'rollout', models: ['gpt-5.5'] },
      ...{ seconds: [1796083200, 40], input: [11_000, 13_000], output: [101, 103], compactions: [] },
      ids: 'BYwMoYK-jFLG6Do9Sl',
    },
  ];
  const box = sandbox({ 'old.jsonl': old, 'logs/p.jsonl': rollout('p', [call(1), call(2), call(3), call(4)]) });
  const expected = { calls: 4, tokens: { input: 50_000 } };
  expect(box.json('audit old.jsonl logs').recorded).toMatchObject(expected);
  box.run('export logs --output old.jsonl');
  expect(box.json('audit old.jsonl').recorded).toMatchObject(expected);
});
