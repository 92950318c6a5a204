import { sum } from 'd3-array';
import Papa from 'papaparse';
import { describe, expect, it } from 'vitest';
import { recommend } from '../../src/index.js';
import { recommendReport } from '../../src/report/plan/report.js';
import { writeReport } from '../../src/report/write.js';
import { LOG, PRICES, sessions, traceFrom } from '../support/work.js';

let nextSession = 0;
const workOf = (person, days, more, first = 0) =>
  sessions(days, (i) => ({
    calls: 300,
    ttl: 300,
    window: 400_000,
    day: first + i,
    session: nextSession++,
    info: { person },
    ...more,
  }));
const CODEX = { log: { ...LOG, name: 'codex', client: 'codex' }, model: 'gpt-5.5', ttl: 0, window: 1e6, calls: 100 };

function reportOf(threads, options) {
  const recommendations = recommend(traceFrom(threads), { prices: PRICES, names: true });
  return recommendReport({ recommendations, rollouts: [] }, { applying: 'plainly', ...options });
}
const textOf = async (report) => (await writeReport(report, 'table', {})).replace(/ +/g, ' ');

describe("a team's report", () => {
  const names = Array.from({ length: 12 }, (_, i) => `dev${i}`);
  // The last person's prefix leaves little room under a window that suits the others.
  const team = () => [
    ...names.flatMap((name) => workOf(name, 2)),
    ...workOf('heavy', 1, { prefix: 80_000, calls: 100 }),
    ...workOf('dev0', 2, CODEX),
    ...workOf('light', 1, { ...CODEX, log: { ...LOG, name: 'pi', client: 'pi' }, calls: 9 }),
  ];

  it('has one total over all clients, and every person once, with losers marked', async () => {
    const report = reportOf(team());
    const { recommendations, team: total } = report.data;
    expect(recommendations.map(({ profile, obstacle }) => obstacle ?? profile)).toEqual([
      'claude-code',
      'codex',
      'too little history',
    ]);
    expect(total.people.map(({ person }) => person).sort()).toEqual([...names, 'heavy', 'light'].sort());
    expect(total.beforeUsd).toBeCloseTo(
      sum(recommendations, (one) => one.beforeUsd) + total.people.at(-1).beforeUsd,
      6,
    );
    expect(total.people.filter(({ loses }) => loses).map(({ person }) => person)).toEqual(['heavy']);
    const text = await textOf(report);
    expect(text).toMatch(
      /^14 people, on all clients\n\nAt today's settings, their work from 1 Nov to 2 Nov 2026 costs/,
    );
    expect(text.match(/^(dev\d+|heavy|light) /gm)).toHaveLength(14);
    expect(text).toMatch(/^heavy .* -\$[\d.]+ .*loses/m);
  });

  it('has a row for each person and client in its CSV, with the columns that the table leaves out', async () => {
    const report = reportOf(team());
    const { data } = Papa.parse(await writeReport(report, 'csv', {}), {
      header: true,
      dynamicTyping: true,
      skipEmptyLines: true,
    });
    expect([data.length, sum(data, (row) => row.afterUsd)]).toEqual([15, expect.closeTo(report.data.team.afterUsd, 3)]);
    const alike = reportOf(names.slice(0, 3).flatMap((name) => workOf(name, 2)));
    expect(await textOf(alike)).not.toContain('Own plan');
    expect(await writeReport(alike, 'csv', {})).toContain('ownWindow');
  });

  it('gives no dollars, and not $0, for a person whose model has no price', async () => {
    const report = reportOf([...workOf('a', 3), ...workOf('b', 3, { model: 'house-model' })]);
    const [a, b] = report.data.team.people;
    expect([a.beforeUsd, b.person, b.beforeUsd, b.paidUsd]).toEqual([
      report.data.team.beforeUsd,
      'b',
      undefined,
      undefined,
    ]);
    const { data } = Papa.parse(await writeReport(report, 'csv', {}), { header: true });
    expect(data[1]).toMatchObject({ person: 'b', paidUsd: '', beforeUsd: '', afterUsd: '', savingUsd: '' });
    expect(await textOf(report)).toMatch(/^b 400k no price$/m);
  });

  it('shows a plan for each person where that would add 1%', async () => {
    const text = await textOf(reportOf([...workOf('a', 3, { prefix: 5000 }), ...workOf('b', 3, { prefix: 110_000 })]));
    expect(text).toMatch(/Own plan.*A plan for each person would save/s);
    expect(text.trimEnd().split('\n').length).toBeLessThanOrEqual(24);
  });

  it('gives what a roll-out saved, and who has not switched', async () => {
    const switching = (person, before) => [...workOf(person, 5, before), ...workOf(person, 5, { window: 200_000 }, 5)];
    // The second never reached the old window, and the last has not reached the new one.
    const threads = () => [
      ...switching('a'),
      ...switching('b', { calls: 150 }),
      ...workOf('c', 10),
      ...workOf('d', 10, { calls: 30 }),
    ];
    const report = reportOf(threads());
    const { rolledOut } = report.data.recommendations[0];
    expect(rolledOut).toMatchObject({
      since: '2026-11-06',
      to: 200_000,
      switched: [{ person: 'a' }, { person: 'b' }],
      notSwitched: [{ person: 'c' }],
    });
    const alone = (person) =>
      recommend(traceFrom(threads().filter(({ info }) => info.person === person)), { prices: PRICES })[0].verdict;
    expect(rolledOut.savingUsd).toBeCloseTo(
      sum(['a', 'b'].map(alone), (one) => one.oldSettingUsd - one.actualUsd),
      6,
    );
    expect(await textOf(report)).toMatch(
      /^Since 6 Nov 2026, 2 people switched to "\/autocompact 200k", and saved \$\d.*Not switched yet: c\./s,
    );
  });
});
