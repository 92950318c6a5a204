import { describe, expect, it } from 'vitest';
import { asOtelEvents, assistant, otelBatch } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';
import { oneCall } from '../support/turns.js';

const DAY = 86_400;
const box = sandbox({
  'home/.claude/projects/-work-my-app/a.jsonl': oneCall('aaaa', 200_000, { cwd: '/work/my.app' }),
  'home/.claude/projects/-work-my-app/b.jsonl': oneCall('bbbb', 400_000, { cwd: '/work/my.app', seconds: DAY }),
  'home/.claude/projects/-work-api/c.jsonl': oneCall('cccc', 800_000, { cwd: '/work/api', seconds: DAY }),
  'otel.jsonl': [otelBatch(asOtelEvents(oneCall('t', 200_000)))],
  'unpriced.jsonl': oneCall('u', 1000, { model: 'acme' }),
});
const lines = (args) => box.run(args).stdout.split('\n');

describe('audit', () => {
  it('opens with its conclusions, each with a command that runs', () => {
    const { stdout } = box.run('audit --demo');
    const commands = stdout.match(/compactsim --demo --levers \S+/g);
    expect(commands).toHaveLength(3);
    expect(stdout.indexOf(commands[2])).toBeLessThan(stdout.indexOf('By model'));
    for (const command of commands) expect(box.run(command.replace('compactsim ', '')).status).toBe(0);
  });

  it("gives each day's cost and its dearest session", () => {
    expect(lines('audit --by day --names --format csv')).toEqual([
      'day,usd,calls,sessions,dearestSession,dearestUsd',
      '2026-12-01,1,1,1,aaaa,1',
      '2026-12-02,6,2,2,cccc,4',
      '',
    ]);
    expect(box.run('audit --by day --names').stdout).toMatch(/2026-12-02 Wed +\$6\.00 .* cccc in api, 67%/);
  });

  it('dates a session that runs past midnight by its calls', () => {
    const late = [0, 1].map((i) => assistant(i, { write5m: 1000 }, { seconds: (14 + i) * 3600 }));
    const own = sandbox({ 'late.jsonl': late });
    expect(own.run('audit late.jsonl').stdout).toContain('2026-12-01 to 2026-12-02, 1 session');
    expect(own.run('audit late.jsonl --since 2026-12-02').stdout).toContain('  2026-12-02, 1 session');
  });

  it('gives a session the same number in every report', () => {
    const files = Array.from({ length: 13 }, (_, i) => [
      `${i}.jsonl`,
      oneCall(`s${i}`, 1000 * (i + 1), { seconds: i * DAY }),
    ]);
    const { byDay } = sandbox(Object.fromEntries(files)).json('audit . --by day');
    expect(byDay.map(({ dearest }) => dearest.session)).toEqual(files.map((_, i) => `session ${13 - i}`));
  });

  it.each(['-work-my-app', 'my.app', '/work/my.app'])('takes --project %s', (project) => {
    expect(box.json(`audit --project ${project} --names`).byProject).toEqual([
      { project: '/work/my.app', usd: 3, calls: 2, sessions: 2 },
    ]);
  });

  it('exits 2 for an unknown session, and lists the nearest with --names', () => {
    expect(box.refusal('audit --session bbbx --names')).toContain('The nearest are bbbb, ');
    expect(box.refusal('audit --session bbbx')).not.toContain('bbbb');
  });

  it('says so when logs record no sources', () => {
    expect(box.run('audit otel.jsonl --by source').stdout).toContain('These logs record no sources');
  });

  it.each(['source', 'day', 'project', 'session'])('gives no dollars by %s for a model with no price', (by) => {
    const { stdout } = box.run(`audit unpriced.jsonl --by ${by}`);
    expect(stdout).toContain('No price for acme');
    expect(stdout).not.toContain('$');
  });
});
