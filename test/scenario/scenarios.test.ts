import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { runScenario } from '../../src/index.js';
import { scenarioJsonSchema } from '../../src/scenario/language/schema.js';
import { InputError } from '../../src/support/errors.js';
import { parseQuantity } from '../../src/support/quantity.js';
import { assistant, at, history, OPUS } from '../support/logs.js';
import { PROJECT, sandbox } from '../support/sandbox.js';

const HEAD = 'version: 1\nmodel: claude-opus-5-6\n';
const WORK = `${HEAD}workload: { calls: 300 }\n`;
const run = (text, options, files) => runScenario(sandbox(files).write('s.yaml', text), options);
const costs = async (...args) => (await run(...args)).variants.map(({ usd }) => usd);
const shipped = readdirSync(join(PROJECT, 'scenarios')).filter((name) => name.endsWith('.yaml'));

describe('shipped scenarios', () => {
  it('ships the schema that the validator gives (update it with vitest -u)', () =>
    expect(`${JSON.stringify(scenarioJsonSchema(), null, 2)}\n`).toMatchFileSnapshot(
      '../../scenarios/scenario.schema.json',
    ));

  it.each(shipped)('%s runs by name, and fits the schema', (name) => {
    const [{ variants }] = sandbox().json(`run ${name.replace('.yaml', '')}`).scenarios;
    expect(variants.every(({ usd, feasible }) => usd > 0 && feasible)).toBe(true);
    const fits = new Ajv({ strict: false }).compile(scenarioJsonSchema());
    expect([
      fits(parse(readFileSync(join(PROJECT, 'scenarios', name), 'utf8'))),
      fits({ version: 1, polcy: {} }),
    ]).toEqual([true, false]);
  });

  it.each([
    ['langwatch', [220_000, 314_000, 500_000]],
    ['sparkjoy', [259_000, 229_000]],
  ])('%s finds the published triggers', async (name, published) => {
    const { variants } = await runScenario(name);
    expect(variants).toHaveLength(published.length);
    for (const [i, { trigger }] of variants.entries()) expect(Math.abs(trigger / published[i] - 1)).toBeLessThan(0.05);
  });

  it('prices a 900k turn at 4.5 times a 200k one', async () => {
    const [small, large] = (await runScenario('large-context')).variants;
    expect(large.byCause.reads / small.byCause.reads).toBeCloseTo(4.5, 9);
  });

  it("ends the tutor's advantage as the chat grows", async () => {
    const [keep22, keep36, compact22, compact36] = (await runScenario('tutor')).variants.map(({ usd }) => usd);
    expect([keep22 < compact22, keep36 > compact36]).toEqual([true, true]);
  });
});

describe('values', () => {
  it.each([
    '200K',
    '200 k',
    '200_000',
    '"200,000"',
    '200,000',
    '0.2M',
    '2e5',
    'size',
    'size / 2 + 100k',
    'max(1k, 400k * 50%)',
  ])('%s is 200000', async (value) => {
    const { variants } = await run(`${WORK}variables: { half: 100k, size: 2 * half }\npolicy:\n  window: ${value}\n`);
    expect(variants[0].window).toBe(200_000);
  });

  it('are the same in a file saved or pasted another way', async () => {
    const saved = [
      `\uFEFF${WORK.replaceAll('\n', '\r\n')}`,
      WORK.replaceAll('\n', '\r'),
      WORK.replaceAll(' ', '\u00a0'),
      `${WORK.replace('1', '"1"')}name:`,
      Buffer.from(`\uFEFF${WORK}`, 'utf16le'),
    ];
    for (const text of saved) expect(await costs(text)).toEqual(await costs(WORK));
  });

  it('reads m as minutes only in a time', async () => {
    const gaps = await Promise.all(
      ['45m', '45 min', '2700', '0.75h', '90m / 2'].map((gap) => costs(`${HEAD}workload: { calls: 9, gap: ${gap} }`)),
    );
    expect(new Set(gaps.flat()).size).toBe(1);
    expect(gaps[0]).not.toEqual(await costs(`${HEAD}workload: { calls: 9, gap: 45 }`));
  });

  it('gives a finite number or nothing, whatever the text', () => {
    const text = fc.string({ unit: fc.constantFrom(...'0123456789.,_ kKmM%$xe-+hins'), maxLength: 12 });
    fc.assert(
      fc.property(text, fc.constantFrom('tokens', 'seconds', 'share', 'usd', 'count', 'multiple'), (given, unit) => {
        const value = parseQuantity(given, unit);
        return value === undefined || (Number.isFinite(value) && value >= 0);
      }),
      { numRuns: 5000 },
    );
    fc.assert(fc.property(fc.nat(1e9), (count) => parseQuantity(count.toLocaleString('en-US'), 'tokens') === count));
  });
});

describe('mistakes', () => {
  const bomb = [
    'a: &a0 [x, x, x, x, x, x, x, x, x]',
    ...Array.from({ length: 9 }, (_, i) => `b${i}: &a${i + 1} [${Array(9).fill(`*a${i}`).join(', ')}]`),
  ].join('\n');
  const many = `[${Array.from({ length: 200 }, (_, i) => i + 1).join(', ')}]`;

  it.each([
    [`${WORK}policy:\n  windw: 200k`, /s\.yaml:5:3: policy\.windw: .*Did you mean "window"/],
    [`${WORK}varients: []`, /s\.yaml:4:1: .*Did you mean "variants"/],
    [`${WORK}variants:\n  - name: a\n    cache: { ttl: soon }`, /s\.yaml:6:14: cache\.ttl: cannot use "soon"/],
    [`${WORK}policy: { offload: { abov: 1k } }`, /:4:22: .*Did you mean "above"/],
    [`${WORK}policy: kep`, /Did you mean "keep"/],
    [`${WORK}matrix: { policy.window: [200,000] }`, /:4:27: inside brackets a comma separates values/],
    [`${WORK}policy: { window: 200,000 }`, /inside brackets/],
    [`${WORK}matrix:\n  policy.windo: [200k]`, /:5:18: .*Did you mean "window"/],
    [`${WORK}policy: { window: 50k }`, /:4:11: .*out of range.*100k to 1M/],
    [`${WORK}policy: { window: 200k, trigger: 100k }`, /Keep one/],
    [`${HEAD}workload: { calls: 9, start: 20.000 }`, /decimals or thousands/],
    [`${HEAD}workload: { calls: 9, growth: -5 }`, /must be from 0/],
    [`${HEAD}workload: { calls: 9, growth: 5 min }`, /its unit/],
    [`${HEAD}workload: { calls: 9, missRate: 60 }`, /0% to 100%/],
    [`${WORK}budget: { increase: 5 }`, /such as 5%/],
    [`${HEAD}workload: { calls: 9, growth: { mean: 1, median: 5 } }`, /a distribution is/],
    [`${HEAD}workload: { calls: 5M, sessions: 3 }`, /:3:1: .*limit of 10 million calls/],
    [`${WORK}matrix: { workload.gap: ${many}, workload.output: ${many} }`, /40,000 variants/],
    [`${WORK}${bomb}`, /aliases/],
    [`${WORK}variables: &v { a: *v }`, /nested|aliases/],
    [`${WORK}x: ${'['.repeat(50_000)}`, /nested|not valid YAML/],
    [`${WORK}variables: { a: b, b: a + 1 }\npolicy: { window: a }`, /defined by itself/],
    [`${WORK}variants: [{ name: a }, { name: a }]`, /two variants are named "a"/],
    [`${WORK}model: x`, /:4:1: this is not valid YAML/],
    ['version: 1\nmodel: claude-opsu-5\nworkload: { calls: 9 }', /:2:1: model: claude-opsu-5 has no price/],
    ['version: 1\nworkload: { calls: 9 }', /name a model/],
    ['version: 1\nmodel: claude-opus-5-6', /say what the work is/],
    ['version: 2', /version 2.*Upgrade/],
    ['model: x', /version: this key is missing/],
    ['', /starting with "version: 1"/],
    [`${HEAD}workload: { traces: [logs/*.jsonl] }`, /No file matches/],
  ])('are placed and explained (%#)', async (text, message) => {
    const error = await run(text).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toMatch(message);
  });

  it.each([
    '1:2e6',
    'config()',
    'import("fs")',
    'a = 5',
    '[1, 2]',
    '"x".length',
    'cos.constructor',
    '9!',
    '2 size',
    'f(x) = x',
    'pi',
    '1 / 0',
  ])('%s is not arithmetic', (value) =>
    expect(run(`${WORK}variables: { size: 1 }\ncompaction: { summary: '${value}' }`)).rejects.toThrow(
      /compaction\.summary: cannot use/,
    ),
  );

  it('exit 2 from the command line', () => {
    const box = sandbox({ 's.yaml': WORK });
    expect(box.refusal('run s.yaml --set policy.windw=1M')).toMatch(/--set policy\.windw=1M: .*"window"/);
    expect(box.refusal('run strategy')).toContain('Did you mean "strategies"?');
  });
});

describe('a scenario given as an object', () => {
  const scenario = { version: 1, model: 'claude-opus-5-6', workload: { calls: 300 } };

  it('costs what its file does, yields to set, and is left as it was', async () => {
    const given = structuredClone(scenario);
    const { variants } = await runScenario(given, { set: ['policy.window=200k'] });
    expect(variants.map(({ usd }) => usd)).toEqual(await costs(`${WORK}policy: { window: 200k }`));
    expect(given).toEqual(scenario);
  });

  it.each([
    [{ ...scenario, policy: { windw: 1 } }, /policy\.windw: .*Did you mean "window"/],
    [{ ...scenario, workload: { calls: Number.NaN } }, /workload\.calls/],
    [[], /starting with "version: 1"/],
  ])('has its mistakes explained (%#)', (given, message) => expect(runScenario(given)).rejects.toThrow(message));
});

describe('variants', () => {
  it('see the same draws, and report their spread', async () => {
    const { variants } = await run(
      `${HEAD}workload: { calls: { min: 20, max: 90 }, growth: { mean: 1k } }\nvariants: [{}, { workload: { output: { mean: 9 } } }, { workload: { seed: 2 } }]`,
    );
    const [first, second, reseeded] = variants;
    expect(second.tokens.cacheRead).toBe(first.tokens.cacheRead);
    expect(reseeded.tokens.cacheRead).not.toBe(first.tokens.cacheRead);
    expect([first.spread[0] < first.usd, first.usd < first.spread[1]]).toEqual([true, true]);
  });

  it('multiply with a matrix, and yield to --set', async () => {
    const text = `${WORK}variants: [{ name: a }, { name: b, cache: { ttl: 1h } }]\nmatrix: { policy.window: [100k, 200k] }`;
    expect((await run(text)).variants.map(({ name }) => name)).toEqual([
      'a, window 100k',
      'a, window 200k',
      'b, window 100k',
      'b, window 200k',
    ]);
    expect((await run(text, { set: ['policy.window=300k'] })).variants.map(({ window }) => window)).toEqual([
      300_000, 300_000,
    ]);
  });

  it('do not price a new model at the rates of the last', async () => {
    const [, moved] = await costs(
      'version: 1\nprices: { input: 99, output: 99 }\nworkload: { calls: 300 }\nvariants: [{}, { model: claude-opus-5-6 }]',
    );
    expect([moved]).toEqual(await costs(WORK));
  });

  it('cost the same at their break-even', async () => {
    const { breakEven } = await runScenario('read-price');
    const [compact, keep] = (await runScenario('read-price', { set: [`prices.cacheRead=${breakEven.value}x`] }))
      .variants;
    expect(compact.usd).toBeCloseTo(keep.usd, 4);
    expect(breakEven.cheaperBelow).toBe('keep everything');
  });

  it('mark what was assumed, and not what was given', async () => {
    const [{ assumed }] = (await run(`${WORK}compaction: { summary: 4k }`)).variants;
    expect(assumed).toMatchObject({ 'compaction.rediscovery': '14k and 3 calls', 'workload.growth': '1450' });
    expect(assumed).not.toHaveProperty(['compaction.summary']);
  });
});

describe('recorded work', () => {
  it('costs what sweep says', () => {
    const box = sandbox({
      ...history(3, { window: 200_000, rereads: 5 }),
      'ci/s.yaml': 'version: 1\nworkload: { traces: ["../home/**/*.jsonl"] }\nmatrix: { policy.window: [150k, auto] }',
    });
    const swept = box.json('sweep --windows 150k,auto').windows;
    for (const [i, { usd }] of box.json('run ci/s.yaml').scenarios[0].variants.entries())
      expect(usd).toBeCloseTo(swept[i].usd, 9);
  });

  it.each([
    'turnEnd: 20%',
    'idle: { after: 5, above: 100k }',
    'handoff: { above: 100k }',
    'pinned: 9k',
    'clearToolResults: true',
    'offload: { above: 1k }',
    'delegate: true',
    'retrieval: true',
  ])('changes under %s', async (policy) => {
    const files = Object.fromEntries(
      Object.entries(history(2)).map(([name, records]) => [
        name,
        records.map((one, i) => (i % 9 ? one : { ...one, message: { ...one.message, content: [] } })),
      ]),
    );
    const [plain, changed] = await costs(
      `version: 1\nworkload: { traces: home }\nvariants: [{}, { policy: { ${policy} } }]`,
      {},
      files,
    );
    expect(Math.abs(changed / plain - 1)).toBeGreaterThan(0.001);
  });

  it('names the assumption that a policy needs', async () => {
    const files = {
      'a.csv': `session,time,model,input,output\na,${at(0)},${OPUS},5,5`,
      'b.jsonl': [assistant('a', { input: 5 }, { timestamp: undefined })],
    };
    await expect(run('version: 1\nworkload: { traces: a.csv }\npolicy: { offload: true }', {}, files)).rejects.toThrow(
      /:3:11: .*workload\.assume\.turn/,
    );
    await expect(run('version: 1\nworkload: { traces: b.jsonl }\npolicy: { idle: true }', {}, files)).rejects.toThrow(
      /workload\.assume\.gap/,
    );
    expect(
      (
        await costs(
          'version: 1\nworkload: { traces: a.csv, assume: { turn: 8 calls } }\npolicy: { offload: true }',
          {},
          files,
        )
      )[0],
    ).toBeCloseTo(0.00012, 9);
  });
});
