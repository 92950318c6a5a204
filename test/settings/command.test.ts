import { describe, expect, it } from 'vitest';
import { sandbox } from '../support/sandbox.js';

const USER = 'home/.claude/settings.json';
const CODEX = 'home/.codex/config.toml';

describe('compactsim settings', () => {
  it('shows what is in force, which file sets it and what is set in vain, and no secret', () => {
    const box = sandbox({
      [USER]: '{ "autoCompactWindow": 300000, "promptCacheTtl": "2h", "env": { "ANTHROPIC_API_KEY": "sk-SECRET" } }',
      '.claude/settings.json': '{ "modelSettings": { "opus": { "autoCompactWindow": 200000 } } }',
      'CLAUDE.md': 'x'.repeat(4400),
    });
    const [own] = box.json('settings').clients;
    expect(own).toMatchObject({
      client: 'claude-code',
      model: 'claude-opus-5-6',
      trigger: 167_000,
      ttl: '5m',
      subagentModel: 'claude-opus-5-6',
      subagentTtl: '5m',
      fast: false,
      origins: { window: `modelSettings.opus.autoCompactWindow in ${box.path('.claude/settings.json')}` },
      instructionFiles: [{ path: box.path('CLAUDE.md'), tokens: 2000 }],
      ignored: [expect.stringContaining('promptCacheTtl: "2h"')],
      overridden: [expect.stringContaining(`autoCompactWindow in ${box.path(USER)} is overridden`)],
    });
    const { stdout } = box.run('settings');
    expect(stdout).toMatch(/Compacts at +167k.*CLAUDE\.md.*Set, but not in force/s);
    expect(stdout + JSON.stringify(own)).not.toContain('SECRET');
  });

  it('shows the windows of other models than the default one, as --apply may have written them', () => {
    const limit = { context: 400_000, input: 170_000, output: 128_000 };
    const box = sandbox({
      [USER]: JSON.stringify({
        modelSettings: { sonnet: { autoCompactWindow: 200_000 }, haiku: { effortLevel: 'low' } },
      }),
      'home/.pi/agent/settings.json': '{"compaction":{"modelOverrides":{"openai/gpt-5.2":{"reserveTokens":300000}}}}',
      'opencode.json': JSON.stringify({ provider: { openai: { models: { 'gpt-5.2': { limit } } } } }),
    });
    expect(box.json('settings').clients.flatMap(({ otherModels }) => otherModels)).toMatchObject([
      { model: 'sonnet', window: 200_000, trigger: 167_000 },
      { model: 'openai/gpt-5.2', window: 100_000 },
      { model: 'openai/gpt-5.2', window: 150_000 },
    ]);
  });

  it("lists the clients in use, and doesn't take its own files for one's", () => {
    const box = sandbox({ [CODEX]: '', 'home/.claude/compactsim/secret': 'x' });
    expect(box.json('settings').clients.map(({ client }) => client)).toEqual(['codex']);
    expect(box.json('settings --profile pi').clients.map(({ client }) => client)).toEqual(['pi']);
  });

  it('takes a model by its alias, for the clients that can run it', () => {
    const box = sandbox({ [USER]: '{"model":"opus"}', [CODEX]: '', 'home/.pi/agent/settings.json': '{}' });
    expect(box.json('settings --model sonnet').clients.map(({ model, origins }) => [model, origins.model])).toEqual([
      ['claude-sonnet-5-6', '--model'],
      ['gpt-6.3-astra', undefined],
      ['claude-sonnet-5-6', '--model'],
    ]);
  });

  it.each([
    ['settings logs', /reads no logs/],
    ['settings --profile claude', /claude-code/],
  ])('refuses %s', (args, message) => {
    expect(sandbox().refusal(args)).toMatch(message);
  });
});
