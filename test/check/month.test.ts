import { expect, it } from 'vitest';
import { repository, variantOf } from '../support/git-repository.js';
import { OPUS, session } from '../support/logs.js';

it("takes a gate's increase a month from the period, and its total from all of the work", async () => {
  const gate = {
    version: 1,
    model: OPUS,
    workload: { traces: ['logs'] },
    repository: '.',
    context: { recordedBytes: 0 },
    budget: { increase: '50%' },
  };
  const sessionsOn = (days) => days.map((day) => [`logs/${day}.jsonl`, session(`s${day}`, { day, calls: 100 })]);
  // Four like sessions, of which the last two make a period of ten days.
  const repo = repository({
    ...Object.fromEntries(sessionsOn([0, 9, 120, 129])),
    'compactsim.yaml': JSON.stringify(gate),
  }).commit();
  const { usd, baseline } = await variantOf(repo.edit({ 'CLAUDE.md': 'Be brief. '.repeat(900) }).againstBase());
  const increaseUsd = usd - baseline.usd;
  expect(increaseUsd).toBeGreaterThan(0.1);
  expect(baseline.increaseUsdPerMonth).toBeCloseTo((increaseUsd / 2) * (30 / 10), 9);

  // A smaller window saves only on the long session, which is before the period.
  const mixed = repo.edit({ 'logs/0.jsonl': session('s0', { calls: 180 }) }).commit();
  const files = { 'CLAUDE.md': 'Be brief. '.repeat(1800), '.claude/settings.json': '{"autoCompactWindow":280000}' };
  const { byFile } = (await variantOf(mixed.edit(files).againstBase())).baseline;
  expect(byFile).toMatchObject([
    { path: 'CLAUDE.md', usdPerMonth: expect.closeTo(baseline.increaseUsdPerMonth, 2) },
    { path: '.claude/settings.json', usdPerMonth: expect.closeTo(0, 9) },
  ]);
});
