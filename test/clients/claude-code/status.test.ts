import { execSync } from 'node:child_process';
import { stripVTControlCharacters } from 'node:util';
import { describe, expect, it } from 'vitest';
import { theirsIn } from '../../../src/clients/claude-code/status/command.js';
import { statusOf } from '../../../src/clients/status-line.js';
import { statusLine } from '../../../src/report/status-line.js';
import { history, OPUS } from '../../support/logs.js';
import { CLI, sandbox } from '../../support/sandbox.js';

const USER = 'home/.claude/settings.json';

describe('statusline', () => {
  const input = (tokens, { percent, warm = true, model = OPUS, expires, size = 1e6 } = {}) =>
    JSON.stringify({
      model: { id: model },
      context_window: {
        context_window_size: size,
        used_percentage: percent,
        current_usage: { cache_read_input_tokens: tokens, output_tokens: 1000 },
      },
      prompt_cache: { warm, ttl: '1h', expires_at: expires },
    });
  const line = (text, files, env = { NO_COLOR: '1' }) =>
    sandbox(files).run('statusline', { input: text, env }).stdout.trim();

  const NOON = new Date(2027, 0, 4, 12).getTime() / 1000;
  const atNoon = async (text, colour = false) => statusLine(await statusOf(text, NOON), NOON, colour);

  it('says when the cache expires, and what coming back cold would cost', async () => {
    // Next: 300k × $0.20 + 1k × $8. Cold: 301k × $8.
    // Compacting first: a warm summary for $0.286, a 39.5k landing × $8, and $0.179 of re-discovery.
    // Staying warm, that is $0.58 more than the next call, and saves 247.5k × $0.20 on each later one.
    expect(await atNoon(input(300_000, { expires: NOON + 3000 }))).toBe(
      '300k/367k 81% · warm until 12:50 · back cold $2.41, $0.78 if you compact first',
    );
    expect(await statusOf(input(300_000), NOON)).toMatchObject({
      nextCallUsd: expect.closeTo(0.068),
      paybackCalls: 12,
    });
  });

  it('fits in 80 columns, with or without colour', async () => {
    for (let tokens = 10_000; tokens < 1e6; tokens += 70_000)
      for (const cache of [{}, { warm: false }, { expires: NOON + 45 }, { expires: NOON + 3000 }]) {
        const plain = await atNoon(input(tokens, cache));
        expect(plain.length).toBeLessThanOrEqual(80);
        expect(stripVTControlCharacters(await atNoon(input(tokens, cache), true))).toBe(plain);
      }
    expect(await atNoon(input(40_000, { expires: NOON + 3000 }))).toBe(
      '40k/367k 10% · next $0.016 · warm until 12:50 (50 min) · back cold $0.33',
    );
  });

  it('turns red in the last two minutes', async () => {
    expect(await atNoon(input(300_000, { expires: NOON + 45 }), true)).toContain('\u001b[31mwarm until 12:00');
    expect(await atNoon(input(300_000, { expires: NOON + 130 }), true)).toContain('· warm until 12:02');
  });

  it.each([{ warm: false }, { warm: true, expires: NOON - 1 }])('is cold for %j', async (cache) => {
    expect(await atNoon(input(300_000, cache))).toBe(
      '300k/367k 81% · >200k · next $2.41 · cold · compacting pays back at once',
    );
  });

  it('does not suggest compacting a context that is too small to gain', async () => {
    // Cold: 41k × $8.
    expect(await atNoon(input(40_000))).toBe('40k/367k 10% · next $0.016 · warm · back cold $0.33');
  });

  it.each([
    [OPUS, false],
    [OPUS, true],
    ['claude-haiku-4-5-20251001', false],
    ['gpt-5.2', false],
  ])('prices %s as the price list does once it is built, with fast mode %s', async (model, fast) => {
    const text = JSON.stringify({ ...JSON.parse(input(40_000, { model })), fast_mode: fast });
    expect(line(text)).toContain('$');
    expect(line(text)).toBe(await atNoon(text));
  });

  it("adds Bedrock's regional tenth", () => {
    // Cold: 301k × $8.80.
    expect(line(input(300_000, { model: `us.anthropic.${OPUS}` }))).toContain('back cold $2.65');
  });

  it('counts down from the clock', () => {
    expect(line(input(40_000, { expires: Date.now() / 1000 + 5 * 3600 }))).toMatch(/warm until \d\d:\d\d \(5 h\)/);
  });

  it.each([
    [59_000, 32],
    [60_000, 33],
    [79_000, 33],
    [80_000, 31],
  ])('colours %i against a 100k trigger', (tokens, colour) => {
    expect(line(input(tokens), { [USER]: '{"autoCompactWindow":133000}' }, {})).toContain(
      `\u001b[${colour}m${tokens / 1000}k/100k`,
    );
  });

  it("takes the window from the client's percentage when the settings have none", () => {
    expect(line(input(46_333, { percent: 46 }))).toMatch(/^46k\/67k 69%/);
  });

  it.each([
    [640_000, 100, {}, '640k · '],
    [300_000, 100, {}, '300k · '],
    [180_000, 90, {}, '180k · '],
    [640_000, 100, { autoCompactWindow: 800_000 }, '640k/767k 83% · '],
    [150_000, 75, {}, '150k/167k 89% · '],
  ])('shows no trigger that %i tokens disprove, when the client reports 200k', (tokens, percent, settings, start) => {
    const shown = line(input(tokens, { percent, size: 200_000 }), { [USER]: JSON.stringify(settings) });
    expect(shown.slice(0, start.length)).toBe(start);
  });

  it('counts down only on a line that is redrawn while idle, as --install makes it', () => {
    const box = sandbox({ [USER]: '{"statusLine":{"type":"command","command":"compactsim statusline"}}' });
    const shown = () => box.run('statusline', { input: input(50_000, { expires: Date.now() / 1000 + 18_000 }) }).stdout;
    expect(shown()).toMatch(/warm until \d\d:\d\d · /);
    box.run('statusline --install');
    expect(JSON.parse(box.read(USER)).statusLine.refreshInterval).toBe(30);
    expect(shown()).toContain('(5 h)');
  });

  it("keeps another tool's line and its interval", () => {
    const command = "node '/opt/ccusage/dist/cli.js' statusline";
    const box = sandbox({ [USER]: JSON.stringify({ statusLine: { type: 'command', command, refreshInterval: 5 } }) });
    box.run('statusline --install');
    const installed = JSON.parse(box.read(USER)).statusLine;
    expect(installed.command).toContain(`--beside ${Buffer.from(command).toString('base64url')}`);
    expect(installed.refreshInterval).toBe(5);
  });

  it.each([
    ["node '/opt/ccusage/dist/cli.js' statusline", false],
    ["node '/a/mine.js'; node '/opt/compactsim/dist/cli.js' statusline", false],
    ['git branch --show-current; compactsim statusline', false],
    ['npx ccusage statusline', false],
    ['npx -y compactsim statusline', true],
    ["node '/opt/compactsim/dist/cli.js' statusline", true],
    [`node '${CLI}' statusline`, true],
  ])('tells whether %s is ours alone', (command, isOurs) => {
    expect(theirsIn(command)).toBe(isOurs ? undefined : command);
  });

  it('leaves out what it cannot know, and never prints an error', () => {
    expect(line(input(300_000, { model: 'acme' }), { [USER]: '{broken' })).toBe('300k/967k 31% · >200k · warm');
    for (const text of ['', 'not json', '[]', '{"context_window":{"current_usage":{"input_tokens":"x"}}}']) {
      expect(sandbox().run('statusline', { input: text })).toMatchObject({ status: 0, stdout: '\n', stderr: '' });
    }
  });

  it.skipIf(process.platform === 'win32')('installs beside an existing line, and uninstalls exactly', () => {
    const original = JSON.stringify({ statusLine: { type: 'command', command: `echo "it's $((1 + 1))"`, padding: 2 } });
    const box = sandbox({ [USER]: original });
    box.run('statusline --install');
    const installed = box.read(USER);
    const shown = execSync(JSON.parse(installed).statusLine.command, {
      input: input(50_000),
      env: { ...box.env, NO_COLOR: '1' },
      encoding: 'utf8',
    });
    expect(shown).toMatch(/^it's 2\n50k\/367k/);
    box.run('statusline --install');
    expect(box.read(USER)).toBe(installed);
    box.run('statusline --uninstall');
    expect(box.read(USER)).toBe(original);
  });

  it.each([
    [{ model: 'opus' }, false],
    [{ statusLine: { type: 'command', command: 'echo "mine"', padding: 2 } }, false],
    [{ statusLine: { type: 'command', command: 'echo "mine"', refreshInterval: 5 } }, true],
  ])('uninstalls to %j on a machine that got the line from another', (original, installsAgain) => {
    const first = sandbox({ [USER]: JSON.stringify(original) });
    first.run('statusline --install');
    const second = sandbox({ [USER]: first.read(USER).replace(/node '.*'/, "node '/opt/compactsim/dist/cli.js'") });
    if (installsAgain) second.run('statusline --install');
    expect(second.run('statusline --uninstall').status).toBe(0);
    expect(JSON.parse(second.read(USER))).toEqual(original);
  });

  it.skipIf(process.platform === 'win32')('runs a kept line in /bin/sh, as Claude Code does', () => {
    const args = `statusline --beside ${Buffer.from('echo $0').toString('base64url')}`;
    expect(sandbox().run(args, { input: '', env: { SHELL: '/bin/bash' } }).stdout).toBe('/bin/sh\n');
  });

  it("uninstalls without touching the advice or someone's later line", () => {
    const box = sandbox(history(9));
    for (const args of ['statusline --install', '--apply', 'statusline --uninstall']) box.run(args);
    expect(Object.keys(JSON.parse(box.read(USER)))).toEqual(['modelSettings', 'promptCacheTtl']);
    box.run('statusline --install');
    box.write(USER, '{"statusLine":{"type":"command","command":"mine"}}');
    box.run('statusline --uninstall');
    expect(box.read(USER)).toBe('{"statusLine":{"type":"command","command":"mine"}}');
  });
});
