import { expect, it } from 'vitest';
import { summarise } from '../../src/history/library/engine.js';
import { demoTrace, PriceList, recommend, replay, runScenario } from '../../src/index.js';
import { InputError } from '../../src/support/errors.js';
import { OPUS, session } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';

const run = (yaml, set) =>
  runScenario(sandbox({ 's.yaml': `version: 1\nmodel: ${OPUS}\n${yaml}`, 't.jsonl': session('s') }).path('s.yaml'), {
    set,
  });

it.each([
  ['{ start: 10k }', /"start" describes synthetic work/],
  ['{ calls: 10 }', /"calls" describes synthetic work/],
  ['{ traces: null, calls: 10 }', /recorded and synthetic work can't be compared/],
])('refuses a variant with the workload %s beside traces', (workload, message) =>
  expect(
    run(`workload: { traces: t.jsonl }\nvariants: [{ name: a }, { name: b, workload: ${workload} }]`),
  ).rejects.toThrow(message),
);

it('finds both places where the two TTLs cross', async () => {
  const { breakEven } = await run(`workload: { calls: 60 }
variants: [{ name: short, cache: { ttl: 5m } }, { name: long, cache: { ttl: 1h } }]
breakEven: { key: workload.turnGap, from: 1 min, to: 3h }`);
  expect(breakEven.crossings.map(({ value, cheaperAbove }) => [Math.round(value), cheaperAbove])).toEqual([
    [300, 'long'],
    [3600, 'short'],
  ]);
});

it('charges the penalty for the share of the conversation that any policy drops', async () => {
  const { variants } = await run(`workload: { calls: 12, start: 10k, growth: 10k, output: 0, turn: 99 }
costs: { perCompaction: 10 }
compaction: { rediscovery: none }
variants:
  - { policy: { retrieval: { bound: 110k, passages: 0 } } }
  - { policy: { clearToolResults: { above: 110k, keep: 2 } } }`);
  expect(variants.map(({ byCause }) => byCause.penalty)).toEqual([5, 8]);
});

it("tells a policy's own effect from that of the default window behind it", async () => {
  const { variants } = await run(
    'workload: { calls: 600 }\nvariants: [{ policy: keep }, { policy: { offload: true } }]',
  );
  expect(variants[1].changePercent).toBeLessThan(-20);
  expect(variants[1].policyChangePercent).toBeCloseTo(0, 9);
});

it("writes delegated work to the subagents' short cache", async () => {
  const box = sandbox({
    't.jsonl': session('s', { ttl: 3600 }),
    's.yaml': 'version: 1\nworkload: { traces: t.jsonl }\npolicy: { delegate: true, window: none }',
  });
  const [{ tokens }] = (await runScenario(box.path('s.yaml'))).variants;
  expect(tokens.cacheWrite5m).toBeGreaterThan(9 * 17_000);
});

it('refuses a bare TTL under a minute', async () => {
  await expect(run('workload: { calls: 2 }\ncache: { ttl: 5 }')).rejects.toThrow(/Did you mean 5m\?/);
  expect((await run('workload: { calls: 2 }\ncache: { ttl: 30 s }')).variants[0].ttl).toBe('30 s');
});

it('states a size tier and a service in prices', () => {
  const prices = new PriceList({
    models: { acme: { input: 2, output: 8, fast: 3, tiers: [{ above: 1000, input: 4, output: 12 }] } },
  });
  expect(
    prices
      .priceOf({ model: 'acme', service: 'fast' })
      .tiers.map(({ rates }) => [rates.input, rates.cacheRead.toFixed(1), rates.output]),
  ).toEqual([
    [6, '0.6', 24],
    [12, '1.2', 36],
  ]);
});

it.each([
  () => new PriceList({ discount: 20 }),
  () => new PriceList({ models: { a: { input: -1, output: 1 } } }),
  () => recommend(demoTrace(), { rediscovery: { tokens: -9e4, calls: 0 } }),
  () => summarise({ window: Number.NaN }),
  () =>
    replay(demoTrace(), {
      policies: [
        {
          name: 'x',
          thresholds: () => ({ tokens: 1 }),
          edit: () => ({ tokens: -5, unchangedTokens: 0, rediscoveryShare: 0 }),
        },
      ],
    }),
])('refuses a number out of range in the library (%#)', (call) => expect(call).toThrow(InputError));
