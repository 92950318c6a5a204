// Seeded sessions whose lengths, growth and pauses are near those of public histories.
import { randomLcg, randomLogNormal } from 'd3-random';

const CODE = `    17→export function total(rows) {
    18→  const kept = rows.filter((row) => row.state !== "void"); // "void" rows were refunded
    19→  return kept.reduce((sum, { cents }) => sum + cents, 0);
    20→}
The rounding happens twice, once here and once when the invoice is drawn, so the two totals differ.
`.repeat(2000);
const START_SECONDS = Date.UTC(2026, 10, 1) / 1000;
const TRIGGER_TOKENS = 367_000;

export const text = (characters) => CODE.slice(0, characters);
export const iso = (seconds) => new Date(seconds * 1000).toISOString();

/** Each call has its tokens, its time, the size of the result that followed, and whether a compaction came before. */
export function* sessions(triggerTokens = TRIGGER_TOKENS) {
  const random = randomLcg(0.17);
  const around = (median, spread) => Math.round(randomLogNormal.source(random)(Math.log(median), spread)());
  const hex = (length) => Array.from({ length }, () => Math.floor(random() * 16).toString(16)).join('');
  const uuid = () => [8, 4, 4, 4, 12].map(hex).join('-');
  for (let index = 0; ; index++) {
    let seconds = START_SECONDS + Math.floor(random() * 60 * 86_400);
    let [context, read] = [around(30_000, 0.2), 0];
    const calls = Array.from({ length: Math.min(1500, 3 + around(50, 1.2)) }, () => {
      const compactedFrom = context > triggerTokens ? context : undefined;
      if (compactedFrom) [context, read] = [45_000, 0];
      const output = Math.min(12_000, around(330, 1.1));
      const resultTokens = Math.min(20_000, around(420, 1.3));
      const endsTurn = random() < 0.1;
      const call = { id: hex(24), seconds, read, write: context - read, output, resultTokens, endsTurn, compactedFrom };
      const gap = endsTurn ? Math.min(40_000, around(170, 1.8)) : 1 + around(8, 0.9);
      [seconds, read, context] = [seconds + gap, gap > 3600 ? 0 : context, context + output + resultTokens];
      return { ...call, chance: random() };
    });
    yield { id: uuid(), cwd: `/work/project-${index % 12}`, calls, uuid };
  }
}
