import { describe, expect, it } from 'vitest';
import { assistant, OPUS } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';

const twoCalls = (sessionId, cwd, seconds) => [
  assistant(`${sessionId}1`, { write5m: 100_000 }, { sessionId, cwd, seconds }),
  assistant(`${sessionId}2`, { write5m: 110_000 }, { sessionId, cwd, seconds: seconds + 600 }),
];
const scenario = (keys) => JSON.stringify({ version: 1, name: 'Test', model: OPUS, workload: { calls: 50 }, ...keys });
const TTLS = [
  { name: 'short', cache: { ttl: '5m' } },
  { name: 'long', cache: { ttl: '1h' } },
];
const box = sandbox({
  'home/.claude/projects/app/a.jsonl': twoCalls('a', '/work/app', 0),
  'home/.claude/projects/api/b.jsonl': twoCalls('b', '/work/api', 86_400),
  'ttl.yaml': scenario({ variants: TTLS }),
  'sizes.yaml': scenario({ variants: [{ name: 'few' }, { name: 'many', workload: { calls: 90 } }] }),
  'windows.yaml': scenario({ variants: [{ name: 'small', policy: { window: '200k' } }, { name: 'usual' }] }),
  'matrix.yaml': scenario({
    profile: 'anthropic-api',
    policy: 'keep',
    workload: { start: '10k', growth: 0, output: 0, gap: '10 min' },
    matrix: { 'workload.calls': [2, 4], 'cache.ttl': ['5m', '1h'] },
  }),
});
const variantsOf = (args) => box.json(args).scenarios[0].variants;
const near = (values) => values.map((value) => expect.closeTo(value, 9));

describe('run --on', () => {
  // A session writes 210k at $5 under the short TTL. Under the long one it writes 110k at $8 and reads 100k at $0.20.
  it.each([
    ['--on', 2],
    ['--on home/.claude/projects/api', 1],
    ['--on --since 2026-12-02', 1],
    ['--on --until 2026-12-01', 1],
    ['--on --project api', 1],
  ])('%s replays the variants on the logs', (args, sessions) => {
    expect(variantsOf(`run ttl.yaml ${args}`).map(({ usd }) => usd)).toEqual(near([1.05 * sessions, 0.9 * sessions]));
  });

  it('says when the scenario moves the work to another model', () => {
    const textOn = (model) => box.run(`run windows.yaml --set model=${model} --on`).stdout;
    expect(textOn('claude-haiku-5-5')).toContain('This scenario moves your work to claude-haiku-5-5.');
    for (const model of [OPUS, 'null']) expect(textOn(model)).toMatch(/^(?!.*moves your work).*usual/s);
  });

  it('shows the model, the dates, the window to type and the one that was assumed', () => {
    const text = box.run('run windows.yaml --on').stdout.replace(/\s+/g, ' ');
    expect(text).toContain(`recorded workload on ${OPUS}, from 1 Dec to 2 Dec 2026`);
    expect(text).toMatch(/small \S+ 0% 200k .* usual \S+ 0% 400k /);
    expect(text).toContain('policy.window 400k, as in force');
  });

  it('exits 2 for a scenario that varies its workload', () => {
    expect(box.refusal('run sizes.yaml --on')).toMatch(/sizes\.yaml:1:\d+: .*varies its workload.*without --on/);
  });

  it('exits 2 for a filter without it', () => {
    expect(box.refusal('run ttl.yaml --since 7d')).toContain('Add --on');
  });
});

it('compares the variants of a matrix within one workload', () => {
  // Each call writes 10k at $5, or the first writes it at $8 and the others read it at $0.20.
  const variants = variantsOf('run matrix.yaml');
  expect(variants.map(({ usd }) => usd)).toEqual(near([0.1, 0.082, 0.2, 0.086]));
  expect(variants.map(({ changePercent }) => changePercent)).toEqual(near([0, -18, 0, -57]));
  const text = box.run('run matrix.yaml').stdout.replace(/\s+/g, ' ');
  expect(text.match(/at \S+ \d+% less/g)).toEqual(['at $0.082, 18% less', 'at $0.086, 57% less']);
});
