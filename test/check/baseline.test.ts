import { execFileSync } from 'node:child_process';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { readBaseline } from '../../src/check/baseline/file.js';
import { exitOf, repository, variantOf } from '../support/git-repository.js';
import { assistant, history, OPUS, session } from '../support/logs.js';
import { PROJECT, sandbox } from '../support/sandbox.js';

const settings = (values) => JSON.stringify({ model: OPUS, autoCompactWindow: 200_000, ...values });

it('follows a repository through its regressions and an update', () => {
  const box = sandbox({
    ...history(4, { window: 200_000 }),
    'CLAUDE.md': 'Be brief.\n'.repeat(300),
    '.claude/settings.json': settings({}),
    '.gitignore': 'home',
  });
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], {
      cwd: box.dir,
      env: box.env,
      stdio: 'pipe',
    });
  const check = (more = '') => box.run(`check compactsim.yaml ${more}`);
  git('init');
  expect(box.run('init').status).toBe(0);
  expect(box.refusal('init')).toContain('overwrites nothing');
  expect(check('--update').status).toBe(0);
  git('add', '.');
  git('commit', '-m', 'Start');

  // Neither the home folder, the environment nor a Windows checkout may change the result.
  rmSync(box.path('home'), { recursive: true });
  box.write('home/.claude/settings.json', settings({ env: { CLAUDE_CODE_AUTO_COMPACT_WINDOW: '900000' } }));
  box.write('CLAUDE.md', 'Be brief.\r\n'.repeat(300));
  expect(
    box.run('check compactsim.yaml --update', { env: { CLAUDE_CODE_AUTO_COMPACT_WINDOW: '900000', TZ: 'Asia/Tokyo' } })
      .status,
  ).toBe(0);
  expect(String(git('diff', '--', 'compactsim-baseline.json'))).toBe('');
  expect(check().status).toBe(0);

  for (const [file, content, explanation] of [
    ['CLAUDE.md', 'Be brief.\n'.repeat(6000), 'context files, from 3,000 bytes to 60,000 bytes'],
    ['.claude/settings.json', settings({ autoCompactWindow: 900_000 }), 'window, from 200k to 900k'],
    ['.claude/settings.json', settings({ autoCompactWindow: undefined }), 'window, from 200k to 400k'],
    ['.claude/settings.json', settings({ model: 'fable' }), `model, from ${OPUS} to claude-fable-5-2`],
  ]) {
    git('checkout', '.');
    box.write(file, content);
    const { status, stdout } = check('--format markdown');
    expect(status).toBe(1);
    expect(stdout).toContain(explanation);
    expect(stdout).toMatch(/more than the baseline[\s\S]*\| (Reads|Output) \| \$[\d.]+ \| \+\$/);
  }
  expect(check('--update').status).toBe(0);
  expect(check().status).toBe(0);
  // The target branch's baseline still says no.
  box.write('target.json', git('show', 'HEAD:compactsim-baseline.json'));
  expect(check('--baseline target.json').status).toBe(1);
});

const scenario = (budget, more = '') =>
  `version: 1\nname: s\nmodel: ${OPUS}\nworkload: { calls: 500, sessions: 2 }\n${budget && `budget: { ${budget} }`}\n${more}`;

describe('budgets', () => {
  it.each([
    ['usd: 1000', 'usd: 10', /over the ceiling of \$10/],
    ['usdPerSession: 40', 'usdPerSession: 20', /A session costs/],
    ['overspend: 100%', 'overspend: 10%', /more than the best window/],
    ['compactionsPerSession: 2', 'compactionsPerSession: 1', /A session has 2 compactions/],
  ])('%s passes and %s fails', (loose, tight, message) => {
    const box = sandbox({ 'loose.yaml': scenario(loose), 'tight.yaml': scenario(tight) });
    expect(box.run('check loose.yaml').status).toBe(0);
    expect(box.run('check tight.yaml')).toMatchObject({ status: 1, stdout: expect.stringMatching(message) });
  });

  it('fails a variant that could not run', () => {
    expect(
      sandbox({ 's.yaml': scenario('usd: 1e6', 'policy: keep\nprices: { limit: 200k }') }).run('check s.yaml').status,
    ).toBe(1);
  });

  it('reports a change of price list apart from the increase', () => {
    const box = sandbox({ 's.yaml': scenario('increase: 0%') });
    box.run('check s.yaml --update');
    // As if the baseline had been written when everything cost half as much.
    const baseline = JSON.parse(box.read('compactsim-baseline.json'));
    baseline.scenarios[0].variants[0].usd /= 2;
    box.write('compactsim-baseline.json', JSON.stringify(baseline));
    const [{ usd, baseline: compared }] = box.json('check s.yaml').scenarios[0].variants;
    expect(compared.increasePercent).toBe(0);
    expect(compared.priceChangeUsd).toBeCloseTo(usd / 2, 4);
    expect(box.run('check s.yaml --set prices.output=40').status).toBe(1);
  });

  it('gates a fresh run from stdin', () => {
    const run = (usd) => {
      const box = sandbox({
        's.yaml': `version: 1\nworkload: { traces: ["-"] }\npolicy: recorded\nbudget: { usdPerSession: ${usd} }`,
      });
      const events = [
        { type: 'assistant', session_id: 's', message: assistant('a', {}, { stop: null }).message },
        { type: 'result', session_id: 's', modelUsage: { [OPUS]: { inputTokens: 1e6, outputTokens: 50_000 } } },
      ];
      return box.run('check s.yaml', { input: events.map((one) => JSON.stringify(one)).join('\n') }).status;
    };
    expect([run(5), run(4.99)]).toEqual([0, 1]);
  });
});

describe('edits to the scenario', () => {
  const LONG_TEXT = 'Be brief.\n'.repeat(6000);
  const gated = async (text, files = {}) => {
    const repo = repository({ 'compactsim.yaml': text, ...files });
    await repo.againstBaseline(undefined, { update: true });
    return repo;
  };
  const replacing = (old, text) => ({ 'compactsim.yaml': (repo) => repo.replace(old, text) });

  it.each([
    ['a discount', /$/, 'prices: { discount: 50% }'],
    ['a lower rate', /$/, 'prices: { output: 1 }'],
    ['less work', 'calls: 500', 'calls: 50'],
    ['a smaller fixed context', /$/, 'context: { toolTokens: -5000 }'],
    ['free re-discovery', /$/, 'compaction: { rediscovery: none }'],
  ])('%s is no saving, and gets nothing under a ceiling', async (_, old, text) => {
    const repo = await gated(scenario('increase: 5%'));
    const { usd } = await variantOf(repo.againstBaseline());
    const after = await variantOf(repo.edit(replacing(old, text)).againstBaseline());
    expect(after.usd).toBeLessThan(usd);
    expect(after).toMatchObject({ passed: true, baseline: { increasePercent: 0 } });
    for (const ceiling of [`usd: ${0.999 * usd}`, `usdPerSession: ${0.4995 * usd}`]) {
      const over = await gated(scenario(ceiling));
      expect(await exitOf(over.edit(replacing(old, text)).againstBaseline()), ceiling).toBe(1);
    }
  });

  it('a cheaper setup is a saving', async () => {
    const repo = await gated(scenario('increase: 0%'));
    const { passed, baseline } = await variantOf(
      repo.edit(replacing(/$/, 'policy: { window: 200k }')).againstBaseline(),
    );
    expect(passed).toBe(true);
    expect(baseline.increasePercent).toBeLessThan(-5);
  });

  it("can't hide a larger window behind work that never reaches it", async () => {
    const repo = await gated(scenario('increase: 5%', 'policy: { window: 200k }'));
    repo.edit(replacing('calls: 500', 'calls: 20'), replacing('200k', '900k'));
    expect((await variantOf(repo.againstBaseline())).failures).toEqual([expect.stringContaining('work was cut')]);
  });

  it("can't hide a file's growth by no longer reading it, or by a cheaper model", async () => {
    const text = scenario('increase: 5%', 'repository: .\ncontext: { files: [a.md, b.md] }');
    const repo = await gated(text, { 'a.md': 'A', 'b.md': 'B' });
    const failures = async (...changes) => (await variantOf(repo.with(...changes).againstBaseline())).failures;
    expect(await failures({ 'b.md': LONG_TEXT }, replacing(', b.md', ''))).toEqual([
      expect.stringContaining('no longer reads b.md'),
    ]);
    const cheaper = replacing(OPUS, 'claude-sonnet-5-5');
    expect(await failures({ 'b.md': LONG_TEXT }, cheaper)).toEqual([expect.stringContaining('could hide their cost')]);
    expect(await failures(cheaper)).toEqual([]);
  });

  it('a trace with as many calls, but smaller ones, hides nothing', async () => {
    const text = 'version: 1\nworkload: { traces: [t.jsonl] }\nrepository: .\nbudget: { increase: 5% }';
    const repo = await gated(text, { 't.jsonl': session('s', { calls: 100 }) });
    repo.edit({ 't.jsonl': session('s', { calls: 100, growth: () => 200 }), 'CLAUDE.md': LONG_TEXT });
    expect(await exitOf(repo.againstBaseline())).toBe(1);
  });
});

describe('a check that cannot be made exits 2', () => {
  const traced = (traces) => `version: 1\nworkload: { traces: [${traces}] }\nbudget: { usd: 1000 }`;
  const baseline = (version, scenarios = []) => JSON.stringify({ format: 'compactsim-baseline', version, scenarios });
  const withSettings = (text) => ({
    's.yaml': scenario('usd: 1000', 'settings: settings.json'),
    'settings.json': text,
  });

  it.each([
    [/no baseline/, { 's.yaml': scenario('increase: 5%') }],
    [/has no budget/, { 's.yaml': scenario('') }],
    [/is not in compactsim-baseline/, { 's.yaml': scenario('increase: 5%'), 'compactsim-baseline.json': baseline(1) }],
    [/baseline file of version 4/, { 's.yaml': scenario('usd: 1000'), 'compactsim-baseline.json': baseline(4) }],
    [/is damaged/, { 's.yaml': scenario('usd: 1000'), 'compactsim-baseline.json': '' }],
    [/No file matches/, { 's.yaml': traced('"*.jsonl"') }],
    [/no calls/, { 's.yaml': traced('t.jsonl'), 't.jsonl': [{ format: 'compactsim-trace', version: 1 }] }],
    [
      /t\.jsonl is a compactsim-trace file of version 99/,
      { 's.yaml': traced('t.jsonl'), 't.jsonl': [{ format: 'compactsim-trace', version: 99 }] },
    ],
    [
      /t\.jsonl:2: .*damaged/,
      { 's.yaml': traced('t.jsonl'), 't.jsonl': [{ format: 'compactsim-trace', version: 1 }, '<<<<<<< HEAD'] },
    ],
    [/broken lines/, { 's.yaml': traced('t.jsonl'), 't.jsonl': [assistant('a', { input: 1 }), '{"type":"assis'] }],
    [
      /acme, which has no price/,
      { 's.yaml': traced('t.jsonl'), 't.jsonl': [assistant('a', { input: 1 }, { model: 'acme' })] },
    ],
    [/silently ignores autoCompactWindow: "300k"/, withSettings(settings({ autoCompactWindow: '300k' }))],
    [/acme-1 has no price/, withSettings(settings({ model: 'acme-1' }))],
    [/settings\.json:1: this is not a valid JSON object/, withSettings('{,}')],
    [/No file matches/, { 's.yaml': scenario('usd: 1000', 'context: { files: ["rules/*.md"] }') }],
  ])('%s', (message, files) => expect(sandbox(files).refusal('check s.yaml')).toMatch(message));

  it('when a named baseline is missing', () => {
    expect(sandbox({ 's.yaml': scenario('usd: 1000') }).refusal('check s.yaml --baseline gone.json')).toContain(
      'gone.json',
    );
  });
});

it('opens the version 1 scenario, trace and baseline whole', () => {
  const box = sandbox();
  cpSync(join(PROJECT, 'test/stored/v1'), box.dir, { recursive: true });
  const [{ variants }] = box.json('check scenario.yaml --baseline baseline.json').scenarios;
  expect(variants.map(({ baseline }) => baseline.changedInputs)).toEqual([[], []]);
  expect(box.json('audit trace.jsonl').recorded).toMatchObject({ calls: 42, compactions: 1 });
  box.run('export trace.jsonl --output again.jsonl');
  expect(box.json('audit again.jsonl')).toEqual(box.json('audit trace.jsonl'));
  const before = box.json('audit trace.jsonl').recorded;
  box.write('new.jsonl', [assistant('new', { input: 1e6 })]);
  box.run('export new.jsonl again.jsonl --output trace.jsonl');
  expect(box.json('audit trace.jsonl').recorded).toMatchObject({ calls: 43, usd: expect.closeTo(before.usd + 4, 9) });
});

const storedCopy = (version) => {
  const repo = repository();
  cpSync(join(PROJECT, 'test/stored', version), repo.dir, { recursive: true });
  return repo;
};

it("judges a change, and not an older release's replay, against a version 1 baseline", async () => {
  for (const multiple of [0.5, 1, 2]) {
    // As if that release had counted other tokens for the same setup.
    const repo = storedCopy('v1').edit({
      'baseline.json': (text) =>
        text.replace(/(?<="(?:cacheRead|output)": )\d+(?=,?\n)/g, (count) =>
          String(count > 100 ? Math.round(count * multiple) : count),
        ),
    });
    const check = (options) =>
      repo.againstBaseline(['scenario.yaml'], { baseline: repo.path('baseline.json'), ...options });
    const { passed, scenarios } = await check();
    expect(Math.sign(scenarios[0].variants[0].baseline.priceChangeUsd)).toBe(Math.sign(multiple - 1));
    expect([passed, ...scenarios[0].variants.map(({ baseline }) => baseline.increasePercent)]).toEqual([true, 0, 0]);
    repo.edit({
      'scenario.yaml': (text) => text.replace('ttl: 5m', 'ttl: none').replace('increase: 5%', 'increase: 900%'),
    });
    expect(await exitOf(check())).toBe(1);
  }
});

it.each(['v2', 'v3'])('opens the %s baseline whole', async (version) => {
  const repo = storedCopy(version).edit({
    'CLAUDE.md': 'Be brief.\n'.repeat(100),
    '.claude/settings.json': settings({ autoCompactWindow: 120_000, effortLevel: 'high' }),
  });
  const check = () => repo.againstBaseline(['gate.yaml'], { baseline: repo.path('baseline.json') });
  const [stored] = JSON.parse(repo.read('baseline.json')).scenarios;
  const { passed, scenarios } = await check();
  expect(passed).toBe(true);
  expect(scenarios[0].variants).toMatchObject(
    stored.variants.map(({ name, usd }) => ({
      name,
      baseline: { usd: expect.closeTo(usd, 5), changedInputs: [], unpricedChanges: [] },
    })),
  );

  // Its setup, budget and sources all still count.
  repo.edit({
    'gate.yaml': (text) => text.replace('increase: 5%', 'increase: 900%').replace('discount: 10%', 'discount: 90%'),
    '.claude/settings.json': settings({ autoCompactWindow: 120_000, env: { DISABLE_PROMPT_CACHING: '1' } }),
  });
  expect(await variantOf(check())).toMatchObject({
    failures: [expect.stringContaining('and 5% is allowed')],
    baseline: { unpricedChanges: ['effortLevel (removed)'] },
  });
});

it("keeps every variant's warnings, each once, in both gates", async () => {
  const variants = 'variants: [{ name: a, repository: a }, { name: again, repository: a }, { name: b, repository: b }]';
  const repo = repository().commit({
    'compactsim.yaml': scenario('usd: 1000', variants),
    'a/.claude/settings.json': settings({ autoCompactWindow: '300k' }),
    'b/.claude/settings.json': settings({ autoCompactWindow: '250k' }),
  });
  for (const { scenarios } of [await repo.againstBaseline(undefined, { update: true }), await repo.againstBase()])
    expect(scenarios[0].ignored).toEqual([expect.stringContaining('"300k"'), expect.stringContaining('"250k"')]);
});

describe('the number of recorded calls', () => {
  it('is stored as a number, so the wording of the inputs does not decide whether work was cut', async () => {
    const repo = repository({
      'compactsim.yaml': 'version: 1\nworkload: { traces: [t.jsonl] }\nrepository: .\nbudget: { increase: 900% }',
      't.jsonl': session('s', { calls: 40 }),
    });
    await repo.againstBaseline(undefined, { update: true });
    expect(JSON.parse(repo.read('compactsim-baseline.json')).scenarios[0].variants[0].recordedCalls).toBe(40);
    repo.edit({
      'compactsim-baseline.json': (text) => text.replace('1 session, 40 calls', 'reworded'),
      'CLAUDE.md': 'Be brief.',
    });
    const failuresWith = async (calls) =>
      (await variantOf(repo.edit({ 't.jsonl': session('s', { calls }) }).againstBaseline())).failures;
    expect(await failuresWith(39)).toEqual([expect.stringContaining('work was cut')]);
    expect(await failuresWith(41)).toEqual([]);
  });

  it.each([
    ['v1', '2 sessions, 42 calls', 42],
    ['v2', '1 session, 60 calls', 60],
    ['v2', '1,200 sessions, 1,034,567 calls', 1_034_567],
    ['v2', '1 session, 1 call', 1],
  ])('is read from a %s baseline that says "%s"', (version, wording, calls) => {
    const repo = storedCopy(version).edit({
      'baseline.json': (text) => text.replace(/\d sessions?, \d+ calls/, wording),
    });
    expect(readBaseline(repo.path('baseline.json')).scenarios[0].variants[0].recordedCalls).toBe(calls);
  });
});

it("keeps a version 1 scenario whole when another scenario's update rewrites the baseline", async () => {
  const repo = storedCopy('v1').edit({
    'other.yaml': scenario('usd: 1000'),
    'scenario.yaml': (text) => text.replace('ttl: 5m', 'ttl: none'),
  });
  const baseline = repo.path('baseline.json');
  const before = await repo.againstBaseline(['scenario.yaml'], { baseline });
  await repo.againstBaseline(['other.yaml'], { baseline, update: true });
  expect(JSON.parse(repo.read('baseline.json')).version).toBe(3);
  expect(before.passed).toBe(false);
  expect(await repo.againstBaseline(['scenario.yaml'], { baseline })).toEqual(before);
});
