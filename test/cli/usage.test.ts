import Papa from 'papaparse';
import { describe, expect, it } from 'vitest';
import { assistant, history } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';

const box = sandbox(history(3));

describe('output', () => {
  it('puts the answer first, and says that the demo is synthetic', () => {
    const { stdout, stderr } = box.run('--demo');
    expect(stdout).toMatch(/^Set \/autocompact \d+k +Claude Code, Opus 5\.6, now 400k\n/);
    expect([stdout.includes('synthetic'), stderr]).toEqual([true, '']);
  });

  it.each(['--demo', 'sweep --demo', 'audit --demo', 'run strategies'])(
    '%s fits 80 columns, with no colour in a pipe',
    (args) => {
      const { stdout } = box.run(args);
      expect(stdout.split('\n').filter((line) => line.length > 80 || line.includes('\u001b'))).toEqual([]);
      expect(stdout).toContain('$');
    },
  );

  it('has the same figures in every format, in the order asked', () => {
    const args = 'sweep --windows 300k,auto,200,000';
    const { windows } = box.json(args);
    expect(windows.map(({ window }) => window)).toEqual([300_000, 400_000, 200_000]);
    const rows = Papa.parse(box.run(`${args} --format csv`).stdout.trim(), { header: true, dynamicTyping: true }).data;
    expect(rows).toMatchObject(windows.map(({ window, usd, tokens }) => ({ window, usd, ...tokens })));
    for (const format of ['table', 'markdown'])
      expect(box.run(`${args} --format ${format}`).stdout).toContain(`$${windows[0].usd.toFixed(2)}`);
  });

  it('takes the format from the output file, and never overwrites a log', () => {
    expect(box.run('audit --output out/a.json').stdout).toBe('');
    expect(JSON.parse(box.read('out/a.json')).recorded.calls).toBe(711);
    expect(box.refusal('audit --output home/.claude/projects/app/s0.jsonl')).toContain('never overwrites');
  });

  it('filters by date and project', () => {
    expect(box.json('audit --since 2026-12-02 --until 2026/12/2').recorded.calls).toBe(237);
    expect(box.json('audit --project APP').recorded.calls).toBe(711);
  });

  it('keeps names as text', () => {
    const name = '=cmd|<b>[x](http://a.b) @all *\u001b[2J\u202e\n#';
    const own = sandbox({
      'a.jsonl': [assistant('a', { input: 1 }, { model: name })],
      's.yaml': JSON.stringify({
        version: 1,
        name,
        model: 'claude-opus-5-6',
        workload: { calls: 1 },
        variants: [{ name }, { name: 'b', workload: { output: 0 } }],
      }),
    });
    for (const command of ['audit a.jsonl', 'run s.yaml']) {
      const [table, json, csv, markdown] = ['table', 'json', 'csv', 'markdown'].map(
        (format) => own.run(`${command} --names --format ${format}`).stdout,
      );
      for (const text of [table, json, csv, markdown])
        expect(text.includes('\u001b') || text.includes('\u202e')).toBe(false);
      expect(Papa.parse(csv).data[1][0]).toMatch(/^'=cmd/);
      expect(markdown).toContain('=cmd\\|\\<b\\>\\[x\\](http:\u200b//a.b) @\u200ball \\*');
    }
    expect(Papa.parse(own.run('run s.yaml --format csv').stdout, { header: true }).data[1].changePercent).toMatch(
      /^-\d/,
    );
  });
});

describe('bad usage exits 2 with a remedy', () => {
  it('says where it looked for a history', () => {
    expect(sandbox().refusal('')).toMatch(/Looked in .*projects.*sessions.*--demo/);
  });

  it.each([
    ['audit missing/folder', /missing.folder: it does not exist/],
    ['swep', /Did you mean "sweep"/],
    ['--nope', /Unknown argument: nope.*--help/],
    ['sweep --windows', /--help/],
    ['sweep --windows 50k', /100k to 1M/],
    ['sweep --windows 2M', /100k to 1M/],
    ['sweep --windows big', /such as 200k/],
    ['--current 200', /100k to 1M/],
    ['sweep --ttl 2h', /5m, 1h/],
    ['--format xml', /table, json/],
    ['--rediscovery lots', /14k,10/],
    ['--rediscovery 14,500', /14k,10/],
    ['--since 01/02/2027', /2027-01-31/],
    ['--since 2026-02-31', /2027-01-31/],
    ['--since 2030-01-01', /Widen them: these logs run from 2026-12-01 to 2026-12-03/],
    ['--project nope', /No project has "nope"/],
    ['undo', /Did you mean --undo/],
    ['audit --session 2', /looks like a session's number/],
    ['--prices gone.yaml', /gone\.yaml/],
    ['--model claude-opsu-5', /has no price/],
    ['--apply --undo', /Use one/],
    ['--demo home', /Leave out/],
    ['run', /strategies/],
    ['check', /init/],
  ])('%s', (args, message) => expect(box.refusal(args)).toMatch(message));
});
