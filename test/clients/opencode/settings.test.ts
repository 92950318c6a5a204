import { describe, expect, it } from 'vitest';
import { opencodeSettings } from '../../../src/clients/opencode/settings.js';
import { jsoncEditor } from '../../../src/settings/json-editor.js';
import { OPUS } from '../../support/logs.js';
import { machine } from '../../support/machine.js';
import { longSession, OPENCODE_CONFIG } from '../../support/opencode-sessions.js';
import { sandbox } from '../../support/sandbox.js';

const PLAIN = OPENCODE_CONFIG.replace('.jsonc', '.json');
const limited = (limit) => ({ provider: { anthropic: { models: { [OPUS]: { limit } } } } });
const withInput = (input) => limited({ context: 1_000_000, input, output: 128_000 });

describe("OpenCode's settings", () => {
  it.each([
    ['nothing', {}, 968_000],
    ['a limit on input', withInput(180_000), 160_000],
    ['a reserve', { ...withInput(180_000), compaction: { reserved: 30_000 } }, 150_000],
    ['a reserve and no limit on input, which ignores it', { compaction: { reserved: 500_000 } }, 968_000],
    ['a smaller context and output', limited({ context: 200_000, output: 8000 }), 192_000],
    ['a model that has a limit on input', { model: 'openai/gpt-5.2' }, 252_000],
    ['compaction off', { compaction: { auto: false } }, null],
  ])('give the trigger with %s', (_, config, trigger) => {
    expect(machine(opencodeSettings, { [OPENCODE_CONFIG]: config }).resolve().trigger).toBe(trigger);
  });

  it('take limits from the list that the client fetched', () => {
    const list = { acme: { models: { 'big/one': { limit: { context: 128_000, output: 16_000 } } } } };
    const { resolve } = machine(opencodeSettings, { 'home/.cache/opencode/models.json': list });
    expect(resolve('acme/big/one')).toMatchObject({ trigger: 112_000, isLimitAssumed: false });
    expect(resolve('acme/other').isLimitAssumed).toBe(true);
  });

  it('come from the strongest file', () => {
    const strongestFirst = [
      'managed/opencode.json',
      'home/.opencode/opencode.json',
      'repo/.opencode/opencode.json',
      'repo/app/.opencode/opencode.json',
      'repo/app/opencode.jsonc',
      'repo/app/opencode.json',
      'repo/opencode.json',
      'named.json',
      OPENCODE_CONFIG,
      PLAIN,
      'home/.config/opencode/config.json',
    ];
    const winners = strongestFirst.map((_, i) => {
      const files = Object.fromEntries(strongestFirst.slice(i).map((name) => [name, { model: `a/${name}` }]));
      const options = { cwd: 'repo/app', env: { OPENCODE_CONFIG: '$ROOT/named.json' } };
      return machine(opencodeSettings, files, options).resolve().model;
    });
    expect(winners).toEqual(strongestFirst);
  });

  it('stop at the root of a repository, and go all the way up outside one', () => {
    const files = { 'opencode.json': { model: '{env:MODEL}' }, 'AGENTS.md': 'Be brief.' };
    const [inside, outside] = ['repo', 'notes'].map((cwd) =>
      machine(opencodeSettings, files, { cwd, env: { MODEL: 'a/above' } }),
    );
    expect([inside.resolve().model, inside.instructions()]).toEqual([OPUS, []]);
    expect([outside.resolve().model, outside.instructions()]).toEqual(['above', ['AGENTS.md']]);
  });

  it('load AGENTS.md in place of CLAUDE.md, and the files that the config lists', () => {
    const files = {
      'home/.claude/CLAUDE.md': 'a',
      'repo/AGENTS.md': 'b',
      'repo/CLAUDE.md': 'c',
      'repo/docs/style.md': 'd',
      'repo/opencode.json': { instructions: ['docs/*.md', 'https://example.com/rules.md'] },
    };
    const own = ['repo/AGENTS.md', 'repo/docs/style.md'];
    expect(machine(opencodeSettings, files).instructions()).toEqual(['home/.claude/CLAUDE.md', ...own]);
    expect(machine(opencodeSettings, files, { env: { OPENCODE_DISABLE_CLAUDE_CODE: '1' } }).instructions()).toEqual(
      own,
    );
  });
});

describe('--apply for OpenCode', () => {
  const APPLY = 'logs --apply --scope user';
  const logs = { 'logs/s.json': JSON.stringify(longSession()) };
  const limitIn = (box, name = OPENCODE_CONFIG) =>
    jsoncEditor.parse(box.read(name).trim(), name).provider?.anthropic.models[OPUS].limit;

  it('writes a whole limit, and comments, commas, CRLF and the BOM survive it and its undoing', () => {
    const start = '\uFEFF// Mine\r\n{\r\n  /* a */ "share": "disabled", // never';
    const box = sandbox({ ...logs, [OPENCODE_CONFIG]: `${start}\r\n}\r\n` });
    const [{ window }] = box.json(APPLY).recommendations;
    expect(limitIn(box)).toEqual({ context: 1_000_000, input: window + 20_000, output: 128_000 });
    expect(box.read(OPENCODE_CONFIG).startsWith(start)).toBe(true);
    expect(box.read(OPENCODE_CONFIG)).not.toMatch(/[^\r]\n/);
    expect(box.json('settings').clients).toMatchObject([{ client: 'opencode', trigger: window }]);
    box.write(OPENCODE_CONFIG, box.read(OPENCODE_CONFIG).replace('Mine', 'Ours'));
    box.run('--undo');
    expect(box.read(OPENCODE_CONFIG)).toBe(`${start.replace('Mine', 'Ours')}\r\n}\r\n`);
  });

  it("keeps the user's own context and output, and allows for their reserve", () => {
    const own = { context: 500_000, output: 64_000 };
    const box = sandbox({ ...logs, [PLAIN]: JSON.stringify({ ...limited(own), compaction: { reserved: 5000 } }) });
    const [{ window, current }] = box.json(APPLY).recommendations;
    expect([current, limitIn(box, PLAIN)]).toEqual([468_000, { ...own, input: window + 5000 }]);
  });

  it("never undoes a part of a limit, with which the client won't start", () => {
    const box = sandbox({ ...logs, [OPENCODE_CONFIG]: '{}' });
    box.run(APPLY);
    box.write(OPENCODE_CONFIG, box.read(OPENCODE_CONFIG).replace(/"input": \d+/, '"input": 333000'));
    expect(box.run('--undo').stderr).toMatch(/Left \S+limit\.context/);
    expect(limitIn(box)).toEqual({ context: 1_000_000, input: 333_000, output: 128_000 });
  });

  it('undoes the file that it wrote, after a stronger one has appeared', () => {
    const box = sandbox({ ...logs, [PLAIN]: '{}' });
    box.run(APPLY);
    box.write(OPENCODE_CONFIG, '{}');
    box.run('--undo');
    expect(box.read(PLAIN)).toBe('{}');
  });

  it.each(['{ "share": disabled }', '{ "model": 5 }', JSON.stringify(limited({ context: 200_000 }))])(
    'leaves %s alone, since the client rejects it',
    (text) => {
      const box = sandbox({ ...logs, [OPENCODE_CONFIG]: text });
      expect(box.refusal(APPLY)).toContain(box.path(OPENCODE_CONFIG));
      expect(box.read(OPENCODE_CONFIG)).toBe(text);
    },
  );
});

describe('OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX', () => {
  it.each([
    [{}, '64000', 936_000],
    [limited({ context: 300_000, output: 128_000 }), '200000', 172_000],
    [withInput(180_000), '8000', 172_000],
    [{}, 'lots', 968_000],
  ])('with %j and %s gives the trigger %i', (config, most, trigger) => {
    const env = { OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX: most };
    expect(machine(opencodeSettings, { [OPENCODE_CONFIG]: config }, { env }).resolve().trigger).toBe(trigger);
  });
});
