import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { exitOf, linkTo, repository } from '../support/git-repository.js';
import { assistant, codexHistory, history, OPUS, session } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';

const LONG_TEXT = 'Be brief.\n'.repeat(3000);
const SKILL = `---\ndescription: ${'Long. '.repeat(100)}\n---\n`;
const DEAR_SETTINGS = '{ "model": "fable", "autoCompactWindow": 900000 }';
const DEAR_CONFIG = 'model_auto_compact_token_limit = 40000';

/** What a client loads from a folder, and from a home folder. */
const dearFiles = (folder) =>
  Object.fromEntries(
    Object.entries({
      'CLAUDE.md': LONG_TEXT,
      'AGENTS.md': LONG_TEXT,
      '.claude/CLAUDE.md': LONG_TEXT,
      '.claude/settings.json': DEAR_SETTINGS,
      '.claude/skills/a/SKILL.md': SKILL,
      '.agents/skills/a/SKILL.md': SKILL,
      '.codex/AGENTS.md': LONG_TEXT,
      '.codex/config.toml': DEAR_CONFIG,
    }).map(([name, content]) => [folder + name, content]),
  );

describe.each([
  ['claude-code', OPUS],
  ['codex', 'gpt-5.5'],
])('repository, for %s', (profile, model) => {
  const scenario = `version: 1\nprofile: ${profile}\nmodel: ${model}\nworkload: { calls: 200 }\nrepository: app`;
  const usdIn = (box, options) => box.json('run s.yaml', options).scenarios[0].variants[0].usd;

  it('reads what is in it, and nothing above its git repository, from home or from the environment', () => {
    const box = repository({ 's.yaml': scenario, 'app/CLAUDE.md': '@../CLAUDE.md @~/CLAUDE.md' });
    box.git('-C', 'app', 'init');
    const alone = usdIn(box);
    box.edit(dearFiles(''), dearFiles('home/'), {
      'managed/managed-settings.json': DEAR_SETTINGS,
      'app/AGENTS.md': linkTo('../AGENTS.md'),
      'app/.claude': linkTo('../.claude'),
      'app/.codex': linkTo('../.codex'),
    });
    expect(usdIn(box, { env: { ANTHROPIC_MODEL: 'fable', DISABLE_PROMPT_CACHING: '1' } })).toBe(alone);
    expect(usdIn(sandbox({ 's.yaml': scenario, ...dearFiles('app/') }))).toBeGreaterThan(1.2 * alone);
  });
});

describe('init', () => {
  it('writes a gate for each client with real use', () => {
    const both = sandbox({ ...history(1), ...codexHistory(1), 'CLAUDE.md': LONG_TEXT, 'AGENTS.md': 'Short.' });
    expect(both.run('init --output ci/cost.yaml').status).toBe(0);
    expect(['ci/cost.yaml', 'ci/cost-codex.yaml'].map((name) => parse(both.read(name)))).toMatchObject([
      { profile: 'claude-code', repository: '..', context: { recordedBytes: 30_000 } },
      { profile: 'codex', repository: '..', context: { recordedBytes: 6 } },
    ]);
    const one = sandbox({ ...history(1, { calls: 5 }), ...codexHistory(1) });
    expect(one.run('init').stderr).toMatch(
      /Claude Code has under 50 calls[\s\S]*Wrote compactsim.yaml, compactsim-trace.jsonl\./,
    );
    expect(parse(one.read('compactsim.yaml')).profile).toBe('codex');
  });

  it("repeats none of the repository's values, so that deleting one shows", async () => {
    const repo = repository({
      ...history(1, { model: 'claude-sonnet-5-5', window: 200_000 }),
      '.claude/settings.json': '{ "model": "claude-sonnet-5-5", "autoCompactWindow": 200000 }',
      'CLAUDE.local.md': LONG_TEXT,
      '.gitignore': 'home\nCLAUDE.local.md',
    });
    expect(repo.run('init').status).toBe(0);
    expect(parse(repo.read('compactsim.yaml')).context.recordedBytes).toBe(0);
    repo.commit();
    for (const left of ['{ "autoCompactWindow": 200000 }', '{ "model": "claude-sonnet-5-5" }'])
      expect(await exitOf(repo.edit({ '.claude/settings.json': left }).againstBase()), left).toBe(1);
  });

  it('leaves out work that has no price, so that the gate runs', async () => {
    const repo = repository({
      ...history(1),
      'home/.claude/projects/app/x.jsonl': session('x', { calls: 3, model: 'acme' }),
      '.gitignore': 'home',
    });
    expect(repo.run('init').stderr).toContain('Left out 1 thread on 1 model with no price');
    expect(await exitOf(repo.commit().againstBase())).toBe(0);
  });

  it('writes nothing from logs that cannot be replayed', () => {
    const repo = repository({ 'log.jsonl': ['a', 'b', 'c'].map((id) => assistant(id, { output: 10 })) }).commit();
    expect(repo.refusal('init log.jsonl')).toContain('cannot be replayed');
    expect(repo.git('status', '--short')).toBe('');
  });
});
