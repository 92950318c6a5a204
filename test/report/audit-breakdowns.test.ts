import { describe, expect, it } from 'vitest';
import { assistant } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';
import { oneCall } from '../support/turns.js';

const DAY = 86_400;
// 200,000 written tokens cost $1.
const box = sandbox({
  'logs/long.jsonl': [-1, 0, 1].map((day, i) => assistant(i, { write5m: 200_000 }, { seconds: day * DAY })),
  'logs/a.jsonl': oneCall('a', 4000, { cwd: '/work/a' }),
  'logs/b.jsonl': oneCall('b', 2000, { cwd: '/work/b' }),
  'unpriced.jsonl': oneCall('u', 1000, { model: 'acme' }),
});

describe('audit --by', () => {
  it('splits a session between months, and counts it once in each', () => {
    expect(box.json('audit logs').byMonth).toEqual([
      { month: '2026-11', usd: 1, calls: 1, sessions: 1 },
      { month: '2026-12', usd: expect.closeTo(2.03), calls: 4, sessions: 3 },
    ]);
    expect(box.run('audit logs --by month').stdout).toMatch(/2026-11 +\$1\.00 .* 33% +1 +1\n/);
    expect(box.run('audit logs --by month --format csv').stdout).toMatch(
      /^month,usd,sharePercent,sessions,calls\n2026-11,1,/,
    );
    expect(box.run('audit logs --by month --format html').stdout).toContain('2026-11');
  });

  it('gives each model, and no dollars for one with no price', () => {
    const { stdout } = box.run('audit logs unpriced.jsonl --by model');
    expect(stdout).toMatch(/\nclaude-\S+ +\$3\.03 .* 100% +5\nacme +1\n/);
    expect(box.run('audit logs unpriced.jsonl --by model --format csv').stdout).toContain('\nacme,,,1,');
  });

  it("folds rows under 1% into one, in the terminal's format alone", () => {
    expect(box.run('audit logs --by project').stdout).toMatch(/2 more under 1% +\$0\.030? .* 2 +2\n/);
    for (const format of ['csv', 'markdown', 'html'])
      expect(box.run(`audit logs --by project --format ${format}`).stdout).toContain('project 3');
    expect(box.run('audit logs --by session').stdout).toContain('session 3');
  });

  it('says on which day an export counts a session', () => {
    box.run('export logs --output trace.jsonl');
    expect(box.run('audit trace.jsonl --by day').stdout).toContain('on the day that it began');
    expect(box.run('audit logs --by day').stdout).not.toContain('on the day that it began');
  });
});
