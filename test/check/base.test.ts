import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, it } from 'vitest';
import { exitOf, linkTo, repository, SETTINGS, text, variantOf } from '../support/git-repository.js';
import { history, OPUS, session } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';

/** Two sessions of 100 calls that never compact, at $1 a million for every kind of input, and free output. */
const gate = (more = '', budget = 'increase: 5%') => `version: 1
model: ${OPUS}
prices: { input: 1, cacheRead: 1, cacheWrite5m: 1, cacheWrite1h: 1, output: 0 }
workload: { calls: 100, sessions: 2, start: 20k, growth: 0, output: 0 }
repository: .
budget: { ${budget} }
${more}`;
/** At 2.2 bytes a token, in each of 200 calls. */
const usdOf = (bytes) => ((bytes / 2.2) * 200) / 1e6;

const start = repository({ 'compactsim.yaml': gate(), 'CLAUDE.md': text(2200) }).commit();
const increaseUsd = async (check) => {
  const { usd, baseline } = await variantOf(check);
  return usd - baseline.usd;
};
const byFile = async (check) =>
  Object.fromEntries((await variantOf(check)).baseline.byFile.map(({ path, usd }) => [path, Number(usd.toFixed(6))]));
const remedyOf = async (check) => (await variantOf(check)).baseline.remedy;

describe('the cause and the remedy', () => {
  it('prices each file, and they add up', async () => {
    const check = start
      .with({ 'CLAUDE.md': null, '.claude/rules/a.md': text(22_000), '.claude/CLAUDE.md': text(11_000) })
      .againstBase();
    expect(await byFile(check)).toEqual({ '.claude/rules/a.md': 2, '.claude/CLAUDE.md': 1, 'CLAUDE.md': -0.2 });
    expect(await increaseUsd(check)).toBeCloseTo(2.8, 9);
  });

  it('prices many files without losing any', async () => {
    const rules = Array.from({ length: 25 }, (_, i) => [`.claude/rules/${10 + i}.md`, text(220)]);
    const files = await byFile(start.with(Object.fromEntries(rules)).againstBase());
    expect(Object.keys(files)).toHaveLength(20);
    expect(files['.claude/rules/29.md and 5 more']).toBeCloseTo(6 * usdOf(220), 6);
  });

  it('names the size that passes', async () => {
    // 5% of 21,000 tokens is 1,050, or 2,310 bytes on top of 2,200.
    const remedy = await remedyOf(start.with({ 'CLAUDE.md': text(22_000) }).againstBase());
    expect(remedy).toMatch(/^Cut the instructions that always load from 22.0 kB to 4.[45] kB/);
    const exits = [4400, 4600].map((bytes) => exitOf(start.with({ 'CLAUDE.md': text(bytes) }).againstBase()));
    expect(await Promise.all(exits)).toEqual([0, 1]);
  });

  it('prices a skill by its line in the listing, and not by its body', async () => {
    // The line is "- a: ", the description and a line feed.
    const skill = `---\ndescription: ${'x'.repeat(4394)}\n---\n${text(50_000)}`;
    const check = start.with({ '.claude/skills/a/SKILL.md': skill }).againstBase();
    expect(await byFile(check)).toEqual({ '.claude/skills/a/SKILL.md': 0.4 });
    expect(await remedyOf(check)).toMatch(/^Cut the skills' descriptions from 4.4 kB to 2.[23] kB/);
  });

  const growing = `version: 1\nmodel: ${OPUS}\nworkload: { calls: 400 }\nrepository: .\nbudget: { increase: 5% }`;

  it('names a window that passes, and where it is set', async () => {
    const repo = repository({ 'compactsim.yaml': growing, [SETTINGS]: '{ "autoCompactWindow": 200000 }' }).commit();
    const remedy = await remedyOf(repo.edit({ [SETTINGS]: '{ "autoCompactWindow": 900000 }' }).againstBase());
    const [, thousands] = /^Set the window to (\d+)k \(autoCompactWindow in .claude.settings.json\)/.exec(remedy);
    expect(await exitOf(repo.edit({ [SETTINGS]: `{ "autoCompactWindow": ${thousands}000 }` }).againstBase())).toBe(0);
    expect(await remedyOf(repo.edit({ [SETTINGS]: null }).againstBase())).toContain(
      `(autoCompactWindow = ${thousands}000 in .claude/settings.json)`,
    );
  });

  it('takes back only the file that it must', async () => {
    const repo = repository({ 'compactsim.yaml': growing }).commit();
    repo.edit({ [SETTINGS]: '{ "env": { "DISABLE_PROMPT_CACHING": "1" } }', 'CLAUDE.md': text(100) });
    expect(await remedyOf(repo.againstBase())).toBe('Take back the change to .claude/settings.json.');
  });

  it('fails over a ceiling that the base exceeds only if that gets worse', async () => {
    const over = start.with().commit({ 'compactsim.yaml': gate('', 'usd: 1') });
    const exits = [100, 2200, 3000].map((bytes) => exitOf(over.with({ 'CLAUDE.md': text(bytes) }).againstBase()));
    expect(await Promise.all(exits)).toEqual([0, 0, 1]);
  });
});

describe('a change that cannot be priced', () => {
  it.each([
    ['MCP server docs (added)', { '.mcp.json': '{ "mcpServers": { "docs": { "command": "serve" } } }' }],
    ['hook SessionStart (added)', { [SETTINGS]: '{ "hooks": { "SessionStart": [{ "hooks": [] }] } }' }],
    ['effortLevel (added)', { [SETTINGS]: '{ "effortLevel": "high" }' }],
    ['CLAUDE_CODE_NEW (added)', { [SETTINGS]: '{ "env": { "CLAUDE_CODE_NEW": "1", "EDITOR": "vi" } }' }],
    ['ANTHROPIC_AUTH_TOKEN (added)', { [SETTINGS]: '{ "env": { "ANTHROPIC_AUTH_TOKEN": "private-value" } }' }],
    [
      'the subagent model (this work has no subagents)',
      { [SETTINGS]: '{ "env": { "CLAUDE_CODE_SUBAGENT_MODEL": "fable" } }' },
    ],
    ['link .claude/rules, which leads out of the repository (added)', { '.claude/rules': linkTo('../..') }],
  ])('is shown, and fails only if the budget says so: %s', async (said, change) => {
    const result = await start.with(change).againstBase();
    expect(result.passed).toBe(true);
    expect(result.scenarios[0].variants[0].baseline.unpricedChanges).toEqual([said]);
    expect(JSON.stringify(result)).not.toContain('private-value');

    const strict = start.with({ 'compactsim.yaml': gate('', 'unpriced: fail') });
    await strict.againstBaseline(undefined, { update: true });
    strict.commit().edit(change, { 'compactsim.yaml': gate() });
    expect([await exitOf(strict.againstBase()), await exitOf(strict.againstBaseline())]).toEqual([1, 1]);
  });

  it("includes Codex's other keys", async () => {
    const repo = repository({ 'compactsim.yaml': gate('profile: codex').replace(OPUS, 'gpt-5.5') }).commit();
    repo.edit({ '.codex/config.toml': 'model_reasoning_effort = "xhigh"\n[mcp_servers.docs]\ncommand = "serve"' });
    expect((await variantOf(repo.againstBase())).baseline.unpricedChanges).toEqual([
      'model_reasoning_effort (added)',
      'MCP server docs (added)',
    ]);
  });

  it('includes a submodule of rules that has moved', async () => {
    const repo = start.with({ '.claude/rules/shared/a.md': text(100) });
    const pin = (digit) =>
      repo.git('update-index', '--add', '--cacheinfo', `160000,${digit.repeat(40)},.claude/rules/shared`);
    pin('1');
    repo.git('commit', '--message', 'Add rules');
    expect((await variantOf(repo.againstBase())).baseline).toMatchObject({ increasePercent: 0, unpricedChanges: [] });
    pin('2');
    expect((await variantOf(repo.againstBase())).baseline.unpricedChanges).toEqual([
      'submodule .claude/rules/shared (changed)',
    ]);
  });
});

describe('files as repositories have them', () => {
  it('follows links on both sides', async () => {
    const linked = start.with().commit({
      'CLAUDE.md': linkTo('AGENTS.md'),
      'AGENTS.md': text(2200),
      'docs/long.md': text(13_200),
      'rules/a.md': text(100),
      '.claude/rules': linkTo('../rules'),
      loop: linkTo('loop'),
    });
    expect(await increaseUsd(linked.againstBase())).toBe(0);
    expect(await byFile(linked.with({ 'AGENTS.md': text(13_200) }).againstBase())).toEqual({ 'AGENTS.md': 1 });
    expect(await byFile(linked.with({ 'CLAUDE.md': linkTo('docs/long.md') }).againstBase())).toEqual({
      'CLAUDE.md': 1,
    });
    expect(await byFile(linked.with({ 'rules/b.md': text(11_000) }).againstBase())).toEqual({ 'rules/b.md': 1 });
  });

  it('takes a Windows checkout for no change', async () => {
    const windows = (content) => content.replaceAll('\n', '\r\n');
    const result = await start
      .with({ 'CLAUDE.md': (repo) => `\uFEFF${windows(repo)}`, 'compactsim.yaml': windows })
      .againstBase();
    expect(result.gateChanges).toEqual([]);
    expect(result.scenarios[0].variants[0].baseline.increasePercent).toBe(0);
  });

  it("leaves out one person's ignored files, unless they are committed", async () => {
    const repo = start.with();
    await repo.againstBaseline(undefined, { update: true });
    repo.commit({ '.gitignore': '*.local.*' });
    repo.edit({ 'CLAUDE.local.md': text(11_000), '.claude/settings.local.json': '{ "fastMode": true }' });
    expect([await increaseUsd(repo.againstBase()), await increaseUsd(repo.againstBaseline())]).toEqual([0, 0]);
    repo.git('add', '--force', 'CLAUDE.local.md');
    expect(await byFile(repo.againstBase())).toEqual({ 'CLAUDE.local.md': 1 });
  });

  it('refuses to compare a named file that git ignores', async () => {
    const repo = start
      .with()
      .commit({ 'compactsim.yaml': gate('context: { files: [built.md] }'), '.gitignore': 'built.md' });
    await expect(repo.edit({ 'built.md': text(100) }).againstBase()).rejects.toThrow(/git ignores built\.md/);
  });

  it('gates the parts of a monorepo apart, from any folder', async () => {
    const mono = repository({ 'apps/a b/compactsim.yaml': gate(), 'apps/a b/CLAUDE.md': text(2200) }).commit();
    mono.edit({ 'apps/c/CLAUDE.md': text(50_000), 'apps/c/compactsim.yaml': gate() });
    expect(await exitOf(mono.againstBase(['apps/*/compactsim.yaml']))).toBe(0);
    expect(await mono.againstBase([], { folder: 'apps/c' })).toMatchObject({ passed: true, scenarios: [] });
    mono.edit({ 'apps/a b/CLAUDE.md': text(13_200) });
    for (const check of [
      mono.againstBase(['apps/*/compactsim.yaml']),
      mono.againstBase([], { folder: 'apps/a b' }),
      mono.againstBase([mono.path('apps/a b/compactsim.yaml')], { folder: 'apps/c' }),
    ])
      expect(await byFile(check)).toEqual({ 'apps/a b/CLAUDE.md': 1 });
  });

  it('charges a branch that is behind for its own change alone', async () => {
    const lines = (word, count) => Array.from({ length: count }, (_, i) => `${word} ${1000 + i}\n`).join('');
    const repo = start
      .with()
      .commit({ 'CLAUDE.md': lines('Keep', 220) + lines('Drop', 2200), '.claude/rules/old.md': text(11_000) });
    repo.git('branch', 'change');
    repo.commit({
      'CLAUDE.md': lines('Keep', 220),
      '.claude/rules': null,
      '.claude/CLAUDE.md': text(1100),
      'compactsim.yaml': gate('name: new'),
    });
    repo.git('switch', 'change');
    expect(await repo.againstBase()).toMatchObject({ passed: true, gateChanges: [] });
    expect(await increaseUsd(repo.againstBase())).toBe(0);
    repo.commit({ 'CLAUDE.md': (old) => lines('More', 1100) + old });
    expect(await byFile(repo.againstBase())).toEqual({ 'CLAUDE.md': 1 });
  });

  it('takes a price file, and a folder or glob of logs, from the base', async () => {
    for (const traces of ['logs', 'logs/*.jsonl']) {
      const repo = repository({
        'compactsim.yaml': `version: 1\nworkload: { traces: ["${traces}"] }\nbudget: { increase: 5% }`,
        'compactsim-prices.yaml': 'discount: 50%',
        'logs/a.jsonl': session('a', { calls: 10 }),
        'logs/README.md': 'Logs',
      }).commit();
      const { usd } = await variantOf(repo.againstBase());
      repo.edit({
        'compactsim-prices.yaml': 'discount: 99%',
        'logs/a.jsonl': null,
        'logs/b.jsonl': session('b', { calls: 1 }),
      });
      const result = await repo.againstBase([], { pricesFile: 'compactsim-prices.yaml' });
      expect(result.scenarios[0].variants[0].usd).toBeCloseTo(usd / 2, 9);
      expect(result.gateChanges.map(({ path, change }) => `${path} ${change}`).sort()).toEqual([
        'compactsim-prices.yaml changed',
        'logs/a.jsonl deleted',
        'logs/b.jsonl added',
      ]);
    }
  });
});

describe('a change to the gate', () => {
  it('that deletes or moves it is still checked by it', async () => {
    const moved = start.with({ 'compactsim.yaml': null, 'compactsim-new.yaml': gate(), 'CLAUDE.md': text(22_000) });
    expect(await moved.againstBase()).toMatchObject({
      passed: false,
      gateChanges: [
        { path: 'compactsim.yaml', change: 'deleted' },
        { path: 'compactsim-new.yaml', change: 'added' },
      ],
    });
  });

  it.each([
    ['renamed', { 'compactsim.yaml': null, 'ci/cost.yaml': gate() }, ['ci/cost.yaml']],
    ['copied', { 'cost.yaml': gate() }, ['cost.yaml']],
    ['renamed beside another', { 'compactsim.yaml': null, 'cost.yaml': gate() }, ['other.yaml', 'cost.yaml']],
  ])('is refused when only the new name is given: %s', async (_, change, paths) => {
    const repo = start.with().commit({ 'other.yaml': gate() }).edit(change);
    await expect(repo.againstBase(paths)).rejects.toThrow(/main has its gate in compactsim\.yaml.*Name both/);
    expect(await exitOf(repo.againstBase(['compactsim.yaml', ...paths]))).toBe(0);
  });

  it('is refused when it would leave a gate that cannot run', async () => {
    await expect(start.with({ 'compactsim.yaml': gate('modle: x') }).againstBase()).rejects.toThrow(
      /would not run once merged: compactsim\.yaml:7/,
    );
  });

  it('says when the fault is in the base', async () => {
    const repo = start.with().commit({ 'compactsim.yaml': gate('modle: x') });
    await expect(repo.edit({ 'compactsim.yaml': gate() }).againstBase()).rejects.toThrow(
      /^In main: compactsim\.yaml:7/,
    );
  });
});

describe('bad input exits 2', () => {
  it('for a shallow clone, with a command that mends it', () => {
    const origin = start.with();
    origin.git('switch', '--create', 'change');
    origin.commit({ 'CLAUDE.md': text(22_000) });
    origin.git('clone', '--depth=1', pathToFileURL(origin.dir).href, 'clone');
    const inClone = { cwd: origin.path('clone') };
    const message = origin.refusal('check --base origin/main', inClone);
    origin.git('-C', 'clone', 'fetch', '--depth=1', 'origin', 'main:refs/remotes/origin/main');
    expect(origin.refusal('check --base origin/main', inClone)).toContain('lacks its history back to origin/main');
    const [, command] = /shallow.*Run git (.*), or/.exec(message);
    origin.git('-C', 'clone', ...command.replaceAll('"', '').split(' '));
    expect(origin.run('check --base origin/main', inClone).status).toBe(1);
  });

  it.each([
    'mian',
    '',
    '--output=made',
    '--help',
    '^main',
    'main..main',
    'main:CLAUDE.md',
    'main; touch made',
    '$(touch made)',
  ])('for the ref "%s"', async (base) => {
    await expect(start.againstBase([], { base })).rejects.toThrow(/git does not know .* git fetch origin/);
    expect(existsSync(start.path('made'))).toBe(false);
  });

  it('on the command line', () => {
    expect(start.refusal('check --base=--all')).toContain('git does not know "--all"');
    expect(start.refusal('check --base main', { env: { PATH: start.path('nothing') } })).toContain('needs git');
    expect(start.refusal('check --base main --update')).toContain('needs no baseline');
    const outside = sandbox({ 'compactsim.yaml': gate() });
    const env = { GIT_CEILING_DIRECTORIES: join(outside.dir, '..') };
    expect(outside.refusal('check --base main', { env })).toContain('git clone');
  });

  it('with no gate on either side, or a name that matches nothing', async () => {
    await expect(repository().commit().againstBase()).rejects.toThrow(/compactsim init/);
    await expect(start.againstBase(['compactsim.yaml', 'typo.yaml'])).rejects.toThrow(/matches typo\.yaml/);
  });

  it('for a report that would overwrite the gate', () => {
    const repo = start.with();
    expect(repo.refusal('check --base main --format markdown --output compactsim.yaml')).toMatch(
      /never overwrites|another --output/,
    );
    expect(readFileSync(repo.path('compactsim.yaml'), 'utf8')).toBe(gate());
  });
});

it("runs none of the repository's filters", async () => {
  const repo = start.with().commit({ '.gitattributes': '* filter=own diff=own merge=own' });
  for (const key of ['filter.own.smudge', 'filter.own.clean', 'diff.own.textconv', 'merge.own.driver'])
    repo.git('config', key, 'touch made');
  expect(await exitOf(repo.edit({ 'CLAUDE.md': text(22_000), 'compactsim-b.yaml': gate() }).againstBase())).toBe(1);
  expect(existsSync(repo.path('made'))).toBe(false);
});

describe('on recorded work', () => {
  const logs = history(9);
  const started = (settings) => {
    const repo = repository({ ...logs, '.gitignore': 'home', [SETTINGS]: JSON.stringify(settings) });
    repo.run('init');
    return repo.commit();
  };

  it("takes a TTL that is no longer set for the API's, or else says that it has no price", async () => {
    const repo = started({ promptCacheTtl: '1h' });
    const [removed, short] = await Promise.all(
      ['{}', '{"promptCacheTtl":"5m"}'].map((text) => variantOf(repo.with({ [SETTINGS]: text }).againstBase())),
    );
    expect(removed.usd).toBe(short.usd);
    expect(removed.usd).not.toBe(removed.baseline.usd);
    repo.commit({ 'compactsim.yaml': (yaml) => yaml.replace(/^cache:\n.*\n/m, '') });
    const { baseline } = await variantOf(repo.with({ [SETTINGS]: '{}' }).againstBase());
    expect(baseline.unpricedChanges).toEqual([expect.stringContaining('the cache lifetime')]);
  });

  it('puts the percentage on the month as it was before the change', async () => {
    const repo = started({ autoCompactWindow: 200_000 });
    const { usdPerMonth } = await variantOf(repo.againstBase());
    const { baseline } = await variantOf(repo.with({ [SETTINGS]: '{"autoCompactWindow":1000000}' }).againstBase());
    expect(baseline.increasePercent).toBeGreaterThan(5);
    expect(baseline.increaseUsdPerMonth).toBeCloseTo((usdPerMonth * baseline.increasePercent) / 100, 9);
  });
});
