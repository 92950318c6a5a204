import { pathToFileURL } from 'node:url';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { checked, FLAT_GATE, repository, SETTINGS, started, text } from '../support/git-repository.js';
import { at, session } from '../support/logs.js';

const [OPUS, SONNET] = ['claude-opus-5-6', 'claude-sonnet-5-6'];
const logsOn = (...models) =>
  Object.fromEntries(models.map((model, i) => [`logs/${i}.jsonl`, session(`s${i}`, { calls: 85, day: i, model })]));
const flat = repository({ 'compactsim.yaml': FLAT_GATE }).commit();

describe('the model', () => {
  const mixed = started(logsOn(OPUS, OPUS, SONNET));
  const paidOn = (...models) => repository(logsOn(...models)).json('audit logs').recorded.usd;
  const setTo = (model) => ({ [SETTINGS]: JSON.stringify({ model }) });

  it('stays as each session had it, until a setting moves it', () => {
    expect(parse(mixed.read('compactsim.yaml'))).not.toHaveProperty('model');
    const [before, after] = [paidOn(OPUS, OPUS, SONNET), paidOn(OPUS, OPUS, OPUS)];
    expect(checked(mixed.with(setTo('opus')))).toMatchObject({
      status: 1,
      usd: expect.closeTo(before, 6),
      increasePercent: expect.closeTo(100 * (after / before - 1), 6),
      unpriced: [],
    });
    expect(checked(mixed.with(setTo('sonnet')))).toMatchObject({ status: 0, unpriced: [] });
    expect(checked(mixed.with({ [SETTINGS]: '{ "verbose": true }' }))).toMatchObject({ status: 0, increasePercent: 0 });
  });

  it("is priced at the client's default when its key goes, or else as recorded, and is listed", () => {
    const unpriced = ['the model (no longer set, so each person chooses)'];
    const forced = started({ ...logsOn(SONNET), ...setTo('sonnet') });
    const increasePercent = expect.closeTo(100 * (paidOn(OPUS) / paidOn(SONNET) - 1), 3);
    forced.run('check compactsim.yaml --update');
    forced.commit().edit({ [SETTINGS]: '{}' });
    for (const args of ['--base main', 'compactsim.yaml'])
      expect(checked(forced, args)).toMatchObject({ status: 1, increasePercent, unpriced });
    forced.run('check compactsim.yaml --update');
    expect(checked(forced, 'compactsim.yaml')).toMatchObject({ status: 0, increasePercent: 0, unpriced: [] });

    const freed = checked(
      mixed
        .with()
        .commit(setTo('sonnet'))
        .edit({ [SETTINGS]: null }),
    );
    expect(freed).toMatchObject({ status: 1, unpriced });
  });

  it('is listed where the scenario of an older init hides a mix', () => {
    const old = mixed.with().commit({ 'compactsim.yaml': (yaml) => `${yaml}model: ${OPUS}\n` });
    expect(checked(old.edit(setTo('opus'))).unpriced).toEqual([expect.stringContaining('Remove that key')]);
  });

  it.each(['sonnet', 'opus', undefined])('has no price as opusplan, after %s', (model) => {
    expect(checked(mixed.with().commit(setTo(model)).edit(setTo('opusplan')))).toMatchObject({
      status: 0,
      increasePercent: 0,
      unpriced: ['the model opusplan, which mixes two models (added)'],
    });
  });

  it('keeps a window of its own in mixed work', () => {
    const windowFor = (...models) => ({
      [SETTINGS]: JSON.stringify({
        modelSettings: Object.fromEntries(models.map((one) => [one, { autoCompactWindow: 120_000 }])),
      }),
    });
    const [opus, sonnet, both] = [['opus'], ['sonnet'], ['opus', 'sonnet']].map(
      (models) => checked(mixed.with(windowFor(...models))).increasePercent,
    );
    expect(Math.abs(sonnet)).toBeGreaterThan(0.1);
    expect(opus + sonnet).toBeCloseTo(both, 6);
  });

  it('is given a new context limit, or the limit is listed', () => {
    const shorter = { [SETTINGS]: '{ "env": { "CLAUDE_CODE_DISABLE_1M_CONTEXT": "1" } }' };
    expect(checked(started(logsOn(OPUS)).edit(shorter)).variant.compactions).toBeGreaterThan(0);
    expect(checked(mixed.with(shorter)).unpriced).toEqual(['a context limit for work on several models (added)']);
  });
});

describe("init, on an agent's own call log", () => {
  const rows = Array.from({ length: 80 }, (_, i) => `${at(10 * i)},s,${OPUS},${10_000 + 500 * i},100`);
  const agent = repository({
    'calls.csv': ['time,session,model,input_tokens,output_tokens', ...rows].join('\n'),
    'prompts/system.md': text(1000),
    '.gitignore': 'home\nbuilt.md',
    'built.md': 'Built.',
  }).commit();

  it.each([
    ['', /Nothing was written.*--files.*--profile/s],
    ['--profile openai-responses', /Nothing was written/],
    ['--files promts/*.md', /no file matches promts/],
    ['--files built.md', /ignored by git/],
  ])('writes no gate that cannot fail: %s', (options, message) => {
    expect(agent.refusal(`init calls.csv ${options}`)).toMatch(message);
    expect(agent.git('status', '--short')).toBe('');
  });

  it.each([
    ['--files prompts/*.md --output ci/compactsim.yaml', 'prompts/more.md'],
    ['--profile claude-code', 'CLAUDE.md'],
  ])('watches what %s names', (options, file) => {
    const repo = agent.with();
    expect(repo.run(`init calls.csv ${options}`).status).toBe(0);
    repo.commit();
    expect(checked(repo.with({ [file]: text(30_000) }))).toMatchObject({ status: 1, byFile: [{ path: file }] });
    expect(checked(repo.with({ [file]: text(100) })).status).toBe(0);
  });
});

describe('gates in subfolders', () => {
  const mono = repository({ 'apps/a/compactsim.yaml': FLAT_GATE, 'apps/b/compactsim.yaml': FLAT_GATE }).commit();

  it('are checked with no paths, and named apart', () => {
    const { status, stdout } = mono.with({ 'apps/b/CLAUDE.md': text(11_000) }).run('check --base main');
    expect(status).toBe(1);
    expect(stdout).toMatch(/1 of 2 variants[\s\S]*apps\/b\/compactsim\.yaml[\s\S]*apps\/a\/compactsim\.yaml/);
    const elsewhere = { 'docs/CLAUDE.md': text(11_000), 'node_modules/x/compactsim.yaml': 'version: 99' };
    expect(checked(mono.with(elsewhere)).status).toBe(0);
  });

  it('name the file to change from the top of the repository', () => {
    const growing = FLAT_GATE.replace('calls: 100', 'calls: 300').replace('growth: 0', 'growth: 2k');
    const repo = repository({ 'apps/b/compactsim.yaml': growing }).commit();
    const { remedy } = checked(repo.with({ 'apps/b/CLAUDE.md': text(35_000) }));
    expect(remedy).toContain(' in apps/b/.claude/settings.json)');
  });

  it.each(['CLAUDE.md', 'apps/CLAUDE.md', '.claude/rules/a.md'])('load %s from above', (path) => {
    const byFile = [{ path, usd: expect.closeTo(1, 6) }];
    expect(checked(mono.with({ [path]: text(11_000) }))).toMatchObject({ status: 1, byFile });
  });

  it("leave the root's shared settings, which the client doesn't read there", () => {
    expect(checked(mono.with({ [SETTINGS]: '{ "effortLevel": "max" }' }))).toMatchObject({ status: 0, unpriced: [] });
  });
});

describe('content that should be there', () => {
  const shared = repository({ 'style.md': text(11_000) }).commit();
  const submodule = (repo, ...args) => repo.git('-c', 'protocol.file.allow=always', 'submodule', ...args);
  const withSubmodule = (path) => {
    const repo = flat.with();
    submodule(repo, 'add', pathToFileURL(shared.dir).href, path);
    return repo;
  };

  it('exits 2 for an import from a submodule that was not fetched', () => {
    const repo = withSubmodule('vendor/x').commit();
    submodule(repo, 'deinit', '--all', '--force');
    expect(checked(repo.edit({ 'CLAUDE.md': 'Leave @vendor/x alone.' })).status).toBe(0);
    repo.edit({ 'CLAUDE.md': '@vendor/x/style.md' });
    expect(repo.refusal('check --base main')).toMatch(/vendor\/x has not been fetched.*git submodule update/s);
    expect(repo.refusal('check compactsim.yaml --update')).toContain('has not been fetched');
    submodule(repo, 'update', '--init');
    expect(checked(repo).status).toBe(1);
  });

  it('exits 2 for rules in one', () => {
    const repo = withSubmodule('.claude/rules/shared').commit();
    expect(checked(repo).status).toBe(0);
    submodule(repo, 'deinit', '--all', '--force');
    expect(repo.refusal('check --base main')).toContain('.claude/rules/shared has not been fetched');
  });

  it.each([
    ['docs/style.md', { 'CLAUDE.md': '@docs/style.md' }],
    ['.claude/rules/a.md', {}],
    ['apps/a/compactsim.yaml', {}],
  ])('exits 2 for %s outside a sparse checkout', (path, more) => {
    const repo = flat.with().commit({ [path]: FLAT_GATE, 'src/a.ts': '', ...more });
    repo.git('sparse-checkout', 'set', 'src');
    expect(repo.refusal('check --base main')).toContain(`${path}, which is outside this sparse checkout`);
    repo.git('sparse-checkout', 'set', path.split('/')[0]);
    expect(checked(repo).status).toBe(0);
  });
});

it.each([
  ['"**/*"', 1],
  ['["src/**", "**/*"]', 1],
  ['"*"', 1],
  ['"**/*.ts"', 0],
  ['"src/**/*"', 0],
])('a rule with paths: %s exits %i', (paths, status) => {
  expect(checked(flat.with({ '.claude/rules/a.md': `---\npaths: ${paths}\n---\n${text(11_000)}` })).status).toBe(
    status,
  );
});

describe('a settings file that the client would skip', () => {
  it.each([
    ['{ "verbose": "true" }', /settings\.json has a value for verbose .* skips the whole file/],
    ['{ "verbose": true, }', /settings\.json:1: this is not a valid JSON object/],
  ])('fails, and cannot be accepted: %s', (content, why) => {
    const repo = flat.with();
    repo.run('check compactsim.yaml --update');
    repo.commit().edit({ [SETTINGS]: content });
    for (const args of ['--base main --accept lead', 'compactsim.yaml'])
      expect(checked(repo, args)).toMatchObject({ status: 1, variant: { failures: [expect.stringMatching(why)] } });
    // Once it is merged, it stops neither other changes nor the one that mends it.
    expect(checked(repo.commit()).status).toBe(0);
    expect(checked(repo.edit({ [SETTINGS]: '{ "verbose": true }' }))).toMatchObject({ status: 0, unpriced: [] });
  });
});

describe('--accept', () => {
  const dearer = { 'CLAUDE.md': text(11_000) };

  it('passes an increase, and says who accepted what', () => {
    const repo = flat.with();
    repo.run('check compactsim.yaml --update');
    repo.commit().edit(dearer);
    for (const args of ['--base main', 'compactsim.yaml'])
      expect(repo.json(`check ${args} --accept lead`)).toMatchObject({ passed: true, acceptedBy: 'lead' });
    expect(repo.run('check --base main --accept lead').stdout).toContain('Accepted by lead: It costs 25% more');
    expect(flat.json('check --base main --accept lead')).not.toHaveProperty('acceptedBy');
  });

  it('leaves ceilings and errors as they are', () => {
    const capped = flat.with().commit({ 'compactsim.yaml': FLAT_GATE.replace('5%', '5%, usd: 4.5') });
    const { status, variant } = checked(capped.edit(dearer), '--base main --accept lead');
    expect([status, variant.failures]).toEqual([1, [expect.stringContaining('over the ceiling')]]);
    expect(flat.refusal('check --base mian --accept lead')).toContain('git does not know');
    expect(flat.refusal(['check', '--base', 'main', '--accept', ' '])).toContain('who accepts');
  });
});

it("keeps each person's cache lifetime until a setting moves it", () => {
  const repo = repository({
    '.gitignore': 'home',
    'a/0.jsonl': session('a', { calls: 85 }),
    'a/1.jsonl': session('a1', { calls: 85 }),
    'b/0.jsonl': session('b', { calls: 85, ttl: 300 }),
  });
  for (const person of ['a', 'b']) repo.run(`export ${person} --person ${person} --output ${person}.jsonl`);
  expect(repo.run('init a.jsonl b.jsonl').status).toBe(0);
  const { increasePercent } = checked(repo.commit().edit({ [SETTINGS]: '{ "promptCacheTtl": "1h" }' }));
  expect(increasePercent).toBeGreaterThan(2);
});
