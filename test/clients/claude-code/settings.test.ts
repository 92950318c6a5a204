import { describe, expect, it } from 'vitest';
import { claudeSettings } from '../../../src/clients/claude-code/settings/index.js';
import { machine } from '../../support/machine.js';

const USER = 'home/.claude/settings.json';
const OPUS = 'claude-opus-5-6';
const under = (settings, env) => machine(claudeSettings, { [USER]: settings }, { env }).resolve();
const perModel = (windows) => ({
  modelSettings: Object.fromEntries(Object.entries(windows).map(([name, size]) => [name, { autoCompactWindow: size }])),
});

describe("Claude Code's trigger", () => {
  it.each([
    [{}, {}, 367_000],
    [{ autoCompactWindow: 200_000 }, {}, 167_000],
    [{ autoCompactWindow: 200_000, ...perModel({ opus: 300_000 }) }, {}, 267_000],
    [perModel({ opus: 300_000, [OPUS]: 250_000, sonnet: 100_000 }), {}, 217_000],
    [{ autoCompactWindow: 200_000, ...perModel({ [OPUS]: 'auto' }) }, {}, 367_000],
    [{ autoCompactWindow: 200_000 }, { CLAUDE_CODE_AUTO_COMPACT_WINDOW: '300k' }, 267_000],
    [{}, { CLAUDE_CODE_AUTO_COMPACT_WINDOW: '5000' }, 67_000],
    [{ env: { CLAUDE_CODE_AUTO_COMPACT_WINDOW: 500_000 } }, { CLAUDE_CODE_AUTO_COMPACT_WINDOW: '300k' }, 467_000],
    [{ env: { CLAUDE_CODE_AUTO_COMPACT_WINDOW: '' } }, { CLAUDE_CODE_AUTO_COMPACT_WINDOW: '300k' }, 367_000],
    // 80% of 1M less 20k, and half of 200k less 20k.
    [{}, { CLAUDE_AUTOCOMPACT_PCT_OVERRIDE: '80' }, 784_000],
    [{ autoCompactWindow: 200_000 }, { CLAUDE_AUTOCOMPACT_PCT_OVERRIDE: '50' }, 90_000],
    [{}, { CLAUDE_CODE_MAX_OUTPUT_TOKENS: '8000' }, 379_000],
    [{}, { CLAUDE_CODE_DISABLE_1M_CONTEXT: 'Yes' }, 167_000],
    [{ model: 'claude-opus-4-6', autoCompactWindow: 500_000 }, {}, 167_000],
    [{ model: 'claude-opus-4-6[1m]' }, {}, null],
    [{ model: 'claude-opus-4-6[1m]', autoCompactWindow: 500_000 }, {}, 467_000],
    [{ model: 'acme' }, { CLAUDE_CODE_MAX_CONTEXT_TOKENS: '128000' }, 95_000],
    [{ autoCompactEnabled: false }, {}, null],
    [{}, { DISABLE_COMPACT: 'on' }, null],
    [{ unknownKey: [] }, { CLAUDE_CODE_UNKNOWN: 'x', DISABLE_COMPACT: '0' }, 367_000],
  ])('under %j and %j is %j', (settings, env, trigger) => {
    expect(under(settings, env).trigger).toBe(trigger);
  });

  it('comes from the strongest file, and the others are named', () => {
    const strongestFirst = [
      'managed/managed-settings.json',
      'repo/.claude/settings.local.json',
      'repo/app/.claude/settings.local.json',
      'repo/app/.claude/settings.json',
      USER,
    ];
    for (const i of strongestFirst.keys()) {
      const files = strongestFirst.map((name, rank) => [name, { autoCompactWindow: (rank + 1) * 100_000 }]).slice(i);
      const unread = { 'repo/.claude/settings.json': { autoCompactWindow: 900_000 } };
      const own = machine(claudeSettings, { ...Object.fromEntries(files), ...unread }, { cwd: 'repo/app' }).resolve();
      expect([own.window, own.overridden.length]).toEqual([(i + 1) * 100_000, files.length - 1]);
    }
  });

  it.each([
    ['{\n"autoCompactWindow": 200000,\n}', /settings\.json:3: this is not a valid JSON object/],
    [{ autoCompactWindow: 200_000, model: 5 }, /value for model that Claude Code rejects/],
    [{ autoCompactWindow: '200k' }, /ignores autoCompactWindow: "200k"/],
    [{ autoCompactWindow: 50_000 }, /ignores autoCompactWindow: 50000/],
  ])('stays the default under %j, with the reason', (settings, reason) => {
    expect(under(settings)).toMatchObject({ trigger: 367_000, ignored: [expect.stringMatching(reason)] });
  });

  it("takes one key from the client's own state, as the weakest layer", () => {
    const state = { 'home/.claude.json': { autoCompactEnabled: false, model: 'haiku' } };
    expect(machine(claudeSettings, state).resolve()).toMatchObject({ trigger: null, model: OPUS });
    expect(machine(claudeSettings, { ...state, [USER]: { autoCompactEnabled: true } }).resolve().trigger).toBe(367_000);
  });
});

describe("Claude Code's other settings", () => {
  it.each([
    [{ model: 'opusplan' }, {}, { model: 'claude-sonnet-5-6' }],
    [{ model: 'haiku' }, { ANTHROPIC_MODEL: 'fable' }, { model: 'claude-fable-5-2' }],
    [{}, { ANTHROPIC_DEFAULT_OPUS_MODEL: 'claude-opus-4-8' }, { model: 'claude-opus-4-8' }],
    [{}, { CLAUDE_CODE_SUBAGENT_MODEL: 'haiku' }, { subagentModel: 'claude-haiku-5-5' }],
    [{}, { CLAUDE_CODE_SUBAGENT_MODEL: 'inherit' }, {}],
    [{ promptCacheTtl: '5m' }, { ENABLE_PROMPT_CACHING_1H: '1' }, { ttl: '5m', subagentTtl: '1h' }],
    [{ promptCacheTtl: '5m' }, { CLAUDE_CODE_PROMPT_CACHE_TTL: '1h' }, { ttl: '1h' }],
    [{ promptCacheTtl: '1h' }, { FORCE_PROMPT_CACHING_5M: '1' }, { ttl: '5m', subagentTtl: '5m' }],
    [{}, { DISABLE_PROMPT_CACHING_OPUS: '1' }, { ttl: 'none', subagentTtl: 'none' }],
    [{}, { DISABLE_PROMPT_CACHING_SONNET: '1' }, {}],
    [{ env: { CLAUDE_CODE_IDLE_COMPACT_MIN_TOKENS: '5' } }, {}, { idle: 100_000 }],
    [{}, { CLAUDE_CODE_IDLE_COMPACT_MIN_TOKENS: '150k' }, {}],
    [{ idleCompaction: false }, { CLAUDE_CODE_IDLE_COMPACT_MIN_TOKENS: '150000' }, { idle: 'off' }],
  ])('under %j and %j are %j', (settings, env, config) => {
    expect(under(settings, env).config).toEqual(config);
  });
});

describe("Claude Code's fixed context", () => {
  it('has the instruction files that always load', () => {
    const files = {
      'home/.claude/CLAUDE.md': 'Mine.',
      'CLAUDE.md': 'Above the repository.',
      'outside.md': 'Not imported.',
      'repo/CLAUDE.md': 'See @docs/a.md and @../outside.md, not `@docs/code.md`.',
      'repo/AGENTS.md': 'Only read where there is no CLAUDE.md.',
      'repo/docs/a.md': 'Back to @../CLAUDE.md',
      'repo/docs/code.md': 'Not imported.',
      'repo/.claude/rules/always.md': 'A rule.',
      'repo/.claude/rules/some.md': '---\r\npaths: src/**\r\n---\r\nA rule that waits.',
      'repo/CLAUDE.local.md': 'Excluded.',
      [USER]: { claudeMdExcludes: ['**/CLAUDE.local.md'] },
    };
    expect(machine(claudeSettings, files).instructions()).toEqual([
      'home/.claude/CLAUDE.md',
      'CLAUDE.md',
      'repo/CLAUDE.md',
      'repo/docs/a.md',
      'repo/.claude/rules/always.md',
    ]);
    expect(machine(claudeSettings, { 'repo/AGENTS.md': 'Read.' }).instructions()).toEqual(['repo/AGENTS.md']);
  });

  it('follows imports for four hops', () => {
    const chain = [1, 2, 3, 4, 5].map((hop) => [`repo/${hop}.md`, `@${hop + 1}.md`]);
    const { instructions } = machine(claudeSettings, { 'repo/CLAUDE.md': '@1.md', ...Object.fromEntries(chain) });
    expect(instructions().at(-1)).toBe('repo/4.md');
  });

  it('has the skills that the model is told of', () => {
    const files = {
      'repo/.claude/skills/shown/SKILL.md': '---\ndescription: Shown\n---\n',
      'repo/.claude/skills/hidden/SKILL.md': '---\ndescription: Hidden\n---\n',
      'repo/.claude/skills/manual/SKILL.md': '---\ndisable-model-invocation: true\n---\n',
      [USER]: { skillOverrides: { hidden: 'user-invocable-only' } },
    };
    expect(machine(claudeSettings, files).skills()).toEqual(['repo/.claude/skills/shown/SKILL.md']);
  });
});

describe('values that Claude Code rejects', () => {
  const triggerWith = (settings) => under({ autoCompactWindow: 150_000, ...settings }).trigger;

  it.each([
    { verbose: 'true' },
    { cleanupPeriodDays: 0 },
    { cleanupPeriodDays: 1.5 },
    { permissions: { defaultMode: 'yolo' } },
    { statusLine: { command: 'mine' } },
    { sandbox: { network: { allowedDomains: [1] } } },
    { skillOverrides: { deploy: false } },
    { attribution: { commit: false } },
    { hooks: { PreToolUse: [{ type: 'command', command: 'lint' }] } },
    { hooks: { PreToolUse: [{ hooks: [{ type: 'command' }] }] } },
  ])('void the file: %j', (settings) => expect(triggerWith(settings)).toBe(367_000));

  it.each([
    { unknown: 1, constructor: 1 },
    { permissions: { defaultMode: 'manual', allow: [5], unknown: 1 } },
    { promptCacheTtl: '2h', effortLevel: 'unheard-of' },
    { hooks: { Stop: 'lint', PreToolUse: [{ matcher: 'Bash', hooks: [{ type: 'command', command: 'lint' }] }] } },
    { disableWorkflows: null, env: { A: 1 } },
  ])('do not include %j', (settings) => expect(triggerWith(settings)).toBe(117_000));
});

describe("Claude Code's managed settings", () => {
  const MANAGED = 'managed/managed-settings.json';
  const DROP_IN = 'managed/managed-settings.d/';

  it('lose only their bad entries, and leave out hidden files', () => {
    const { trigger, ignored } = machine(claudeSettings, {
      [MANAGED]: { autoCompactWindow: 260_000, cleanupPeriodDays: '90', autoCompactEnabled: 0 },
      [`${DROP_IN}.old.json`]: { autoCompactWindow: 500_000 },
      [USER]: { autoCompactWindow: 150_000 },
    }).resolve();
    expect([trigger, ignored]).toEqual([227_000, [expect.stringMatching(/cleanupPeriodDays.*uses the rest/)]]);
  });

  it.each([
    [{}, { env: { ANTHROPIC_DEFAULT_MODEL: 'sonnet' } }, 'claude-sonnet-5-6'],
    [{}, { model: 'opus', env: { ANTHROPIC_DEFAULT_MODEL: 'sonnet' } }, OPUS],
    [{ availableModels: ['sonnet'], enforceAvailableModels: true }, { model: 'opus' }, 'claude-sonnet-5-6'],
    [{ availableModels: ['sonnet', 'opus'], enforceAvailableModels: true }, { model: 'haiku' }, OPUS],
    [{ availableModels: ['opus'], enforceAvailableModels: true }, { model: 'claude-opus-4-8' }, 'claude-opus-4-8'],
    [{ availableModels: ['opus-4-8'], enforceAvailableModels: true }, {}, 'claude-opus-4-8'],
    [{ availableModels: ['sonnet'] }, {}, OPUS],
  ])("%j with the user's %j give %s", (managed, user, model) => {
    expect(machine(claudeSettings, { [MANAGED]: managed, [USER]: user }).resolve().model).toBe(model);
  });
});
