import { describe, expect, it } from 'vitest';
import { codexSettings } from '../../../src/clients/codex/settings.js';
import { machine } from '../../support/machine.js';

const USER = 'home/.codex/config.toml';
const limit = (tokens) => `model_auto_compact_token_limit = ${tokens}\n`;
const trust = (folder, level = 'trusted') => `[projects."$ROOT${folder}"]\ntrust_level = "${level}"\n`;

describe("Codex's settings", () => {
  it.each([
    ['', 244_800],
    [limit(100_000), 100_000],
    [`\uFEFF${limit(100_000).replace('\n', '\r\n')}`, 100_000],
    [limit(900_000), 244_800],
    ['model = "gpt-6.2-sol"', 450_000],
    ['model_context_window = 1000000', 784_800],
    ['model = "gpt-5.5"\nmodel_context_window = 1000000', 244_800],
  ])('%j give the trigger %i', (text, trigger) => {
    expect(machine(codexSettings, { [USER]: text }).resolve()).toMatchObject({ trigger, ignored: [] });
  });

  it.each([
    [`[tui]\n${limit(100_000)}`, /under \[tui\]/],
    [`${limit(100_000)}key = "secret`, /config\.toml:2: this is not valid TOML(?!.*secret)/],
    ['profile = "work"', /won't start/],
  ])('%j give the default, with the reason', (text, reason) => {
    const { trigger, ignored } = machine(codexSettings, { [USER]: text }).resolve();
    expect([trigger, ignored]).toEqual([244_800, [expect.stringMatching(reason)]]);
  });

  it.skipIf(process.platform === 'win32').each([
    ['/repo', 120_000],
    ['/repo/app', 120_000],
    ['', 100_000],
  ])("take a project's deepest file only under its own trust or its root's: %j", (trusted, trigger) => {
    const files = {
      [USER]: limit(100_000) + trust(trusted),
      'repo/.codex/config.toml': limit(110_000),
      'repo/app/.codex/config.toml': limit(120_000),
    };
    expect(machine(codexSettings, files, { cwd: 'repo/app' }).resolve().trigger).toBe(trigger);
  });

  it('take a priority tier as fast', () => {
    expect(machine(codexSettings, { [USER]: 'service_tier = "priority"' }).resolve().config.fast).toBe(true);
  });

  it.skipIf(process.platform === 'win32')(
    'load one instruction file a folder, unless the project is distrusted',
    () => {
      const loaded = ['home/.codex/AGENTS.md', 'repo/AGENTS.override.md', 'repo/app/TEAM.md'];
      const files = Object.fromEntries([...loaded, 'AGENTS.md', 'repo/AGENTS.md'].map((name) => [name, 'Be brief.']));
      const under = (config) =>
        machine(codexSettings, { ...files, [USER]: config }, { cwd: 'repo/app' }).instructions();
      expect(under('project_doc_fallback_filenames = ["TEAM.md"]')).toEqual(loaded);
      expect(under(trust('/repo', 'untrusted'))).toEqual(loaded.slice(0, 1));
    },
  );
});

describe("Codex's managed files and list of models", () => {
  it.each([
    [{ 'managed/config.toml': limit(90_000) }, 90_000],
    [{ 'managed/config.toml': limit(90_000), [USER]: limit(100_000) }, 100_000],
    [{ 'managed/config.toml': trust('/repo'), 'repo/.codex/config.toml': limit(70_000) }, 70_000],
    [
      { 'managed/managed_config.toml': limit(120_000), [USER]: trust('/repo'), 'repo/.codex/config.toml': limit(1000) },
      120_000,
    ],
  ])('%j give the trigger %i', (files, trigger) => {
    expect(machine(codexSettings, files).resolve().trigger).toBe(trigger);
  });

  const models = [
    { slug: 'big', priority: 2, visibility: 'list', context_window: 500_000, max_context_window: 1_000_000 },
    { slug: 'early', priority: 1, visibility: 'list', context_window: 200_000, auto_compact_token_limit: 150_000 },
  ];

  it.each([
    ['model = "big"', 450_000],
    ['model = "acme/big-2"\nmodel_context_window = 2000000', 900_000],
    ['', 150_000],
    [limit(170_000), 170_000],
    ['model = "gpt-6.2-sol"', 244_800],
  ])('a list and %j give the trigger %i', (text, trigger) => {
    const files = { [USER]: `model_catalog_json = "list.json"\n${text}`, 'home/.codex/list.json': { models } };
    expect(machine(codexSettings, files).resolve().trigger).toBe(trigger);
  });
});
