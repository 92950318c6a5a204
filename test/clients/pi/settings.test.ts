import { existsSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { piSettings } from '../../../src/clients/pi/settings.js';
import { history, OPUS } from '../../support/logs.js';
import { machine } from '../../support/machine.js';
import { PI_SETTINGS, piHistory } from '../../support/pi-sessions.js';
import { sandbox } from '../../support/sandbox.js';

const NAME = `anthropic/${OPUS}`;
const PROJECT = 'repo/.pi/settings.json';
const TRUST = 'home/.pi/agent/trust.json';
const MODELS = 'home/.pi/agent/models.json';
const general = (reserveTokens) => ({ compaction: { reserveTokens } });
const ofModel = (reserveTokens) => ({ compaction: { modelOverrides: { [NAME]: { reserveTokens } } } });
const SMALLER = { providers: { anthropic: { modelOverrides: { [OPUS]: { contextWindow: 300_000 } } } } };

describe("pi's settings", () => {
  it.each([
    ['nothing', {}, 983_616],
    ['a reserve', { [PI_SETTINGS]: general(800_000) }, 200_000],
    ['a BOM', { [PI_SETTINGS]: `\uFEFF${JSON.stringify(general(800_000))}` }, 200_000],
    ['a comment, which voids the file', { [PI_SETTINGS]: `// a\n${JSON.stringify(general(800_000))}` }, 983_616],
    ['an untrusted project', { [PROJECT]: general(800_000) }, 983_616],
    ['a trusted one', { [PI_SETTINGS]: general(1), [PROJECT]: general(800_000), [TRUST]: { $ROOT: true } }, 200_000],
    [
      "the model's own reserve, even in a weaker file",
      { [PI_SETTINGS]: { ...ofModel(840_000), defaultProjectTrust: 'always' }, [PROJECT]: general(1) },
      160_000,
    ],
    ["the user's own context window", { [MODELS]: SMALLER }, 283_616],
    ['another model', { [PI_SETTINGS]: { defaultProvider: 'openai', defaultModel: 'gpt-5.5' } }, 255_616],
    ['compaction off', { [PI_SETTINGS]: { compaction: { enabled: false } } }, null],
  ])('give the trigger with %s', (_, files, trigger) => {
    expect(machine(piSettings, files).resolve().trigger).toBe(trigger);
  });

  it('give the cache, the warming and the kept tail', () => {
    const files = { [PI_SETTINGS]: { cacheWarming: 'off', compaction: { keepRecentTokens: 50_000 } } };
    const { config } = machine(piSettings, files, { env: { PI_CACHE_RETENTION: 'long' } }).resolve();
    expect(config).toMatchObject({ ttl: '1h', warming: 'off', tailTokens: 50_000 });
  });

  it('load one instruction file from each folder, even above the repository', () => {
    const names = ['home/.pi/agent/AGENTS.md', 'CLAUDE.md', 'repo/AGENTS.md', 'repo/CLAUDE.md'];
    const files = Object.fromEntries(names.map((name) => [name, 'Be brief.']));
    expect(machine(piSettings, files).instructions()).toEqual(names.slice(0, 3));
  });
});

describe("the advice under pi's settings", () => {
  it('leaves room for the tail that they keep', () => {
    const windowWith = (compaction) =>
      sandbox({ ...piHistory(), [PI_SETTINGS]: JSON.stringify({ compaction }) }).json('').recommendations[0].window;
    expect(windowWith({ keepRecentTokens: 100_000 })).toBeGreaterThan(windowWith({}) + 50_000);
  });
});

describe('--apply for pi', () => {
  it.each([
    ['github-copilot', 'claude-opus-5.5', 1_000_000],
    ['google', 'gemini-3.1-pro-preview', 1_048_576],
  ])('names %s/%s as the logs do, and takes its window to be %i', (provider, model, limit) => {
    const box = sandbox(piHistory({ provider, model }));
    const [{ window }] = box.json('--apply').recommendations;
    expect(JSON.parse(box.read(PI_SETTINGS)).compaction.modelOverrides).toEqual({
      [`${provider}/${model}`]: { reserveTokens: limit - window },
    });
  });

  it("writes the model's window less the trigger, which is then in force", () => {
    const original = '{\n  "theme": "dark"\n}\n';
    const box = sandbox({ ...piHistory(), [PI_SETTINGS]: original, [MODELS]: JSON.stringify(SMALLER) });
    const [{ window }] = box.json('--apply').recommendations;
    expect(JSON.parse(box.read(PI_SETTINGS))).toEqual({ theme: 'dark', ...ofModel(300_000 - window) });
    expect(box.json('settings').clients).toMatchObject([{ client: 'pi', trigger: window }]);
    box.run('--undo');
    expect(box.read(PI_SETTINGS)).toBe(original);
  });

  it.each([
    ['{ "theme": "dark", }', /not a valid JSON object/],
    ['{ "compaction": { "reserveTokens": "16k" } }', /no whole number for compaction.reserveTokens/],
  ])('leaves %s alone', (text, message) => {
    const box = sandbox({ ...piHistory(), [PI_SETTINGS]: text });
    expect(box.refusal('--apply')).toMatch(message);
    expect(box.read(PI_SETTINGS)).toBe(text);
  });

  it("blames trust, and not the user's own value, when a project's file would be skipped", () => {
    const box = sandbox({ [PI_SETTINGS]: JSON.stringify(general(20_000)) });
    for (const [name, records] of Object.entries(piHistory({ cwd: box.dir }))) box.write(name, records);
    expect(box.refusal('--apply --scope project')).toMatch(/doesn't trust/);
    expect(existsSync(box.path('.pi'))).toBe(false);
  });

  it("never guesses a model's window, and doesn't let that hold back another client", () => {
    const logs = piHistory({ provider: 'my-gateway' });
    expect(sandbox(logs).refusal('--apply')).toMatch(
      /^Nothing was written\. .*my-gateway\/claude-opus-5-5\.reserveTokens/,
    );
    const box = sandbox({ ...logs, ...history(3) });
    expect(box.run('--apply')).toMatchObject({ status: 0, stderr: expect.stringContaining('Some advice was not') });
    expect(['home/.claude/settings.json', PI_SETTINGS].map((name) => existsSync(box.path(name)))).toEqual([
      true,
      false,
    ]);
  });
});

describe('a gate on a pi repository', () => {
  it('passes as init wrote it, and fails once compaction is put off', () => {
    const box = sandbox({ ...piHistory(), '.pi/settings.json': JSON.stringify(general(860_000)) });
    box.run('init');
    expect(box.run('check compactsim.yaml --baseline b.json --update').status).toBe(0);
    expect(box.run('check compactsim.yaml --baseline b.json').status).toBe(0);
    box.write('.pi/settings.json', JSON.stringify(general(16_384)));
    expect(box.run('check compactsim.yaml --baseline b.json').status).toBe(1);
  });
});

describe("pi's models.json", () => {
  it.each([
    [`// Mine\n${JSON.stringify(SMALLER).replace(/}$/, ',}')}`, 283_616],
    [`/* pi rejects this. */${JSON.stringify(SMALLER)}`, 983_616],
    [{ providers: { anthropic: { models: [{ id: OPUS }] } } }, 111_616],
  ])('%j gives the trigger %i', (models, trigger) => {
    expect(machine(piSettings, { [MODELS]: models }).resolve().trigger).toBe(trigger);
  });

  it('shows up a reserve that leaves no room', () => {
    const { ignored } = machine(piSettings, { [MODELS]: SMALLER, [PI_SETTINGS]: ofModel(870_000) }).resolve();
    expect(ignored).toEqual([expect.stringContaining('pi compacts before every call')]);
  });
});
