// Writes exported traces for a large team, by repeating the demo's under new ids.
import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';

const DIGITS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_';
const PEOPLE_PER_FILE = 25;

export function writeTeamTrace(folder, demoExport, calls) {
  const [header, ...threads] = demoExport.trim().split('\n').slice(0, -1).map(JSON.parse);
  mkdirSync(folder, { recursive: true });
  let written = 0;
  for (let person = 0; written < calls; person++) {
    const tag = DIGITS[person % 64] + DIGITS[Math.floor(person / 64)];
    const renew = (ids) => ids.replace(/(.)..(.{6})/g, `$1${tag}$2`);
    const scale = 0.7 + (person % 7) / 10;
    const lines = threads.map((thread) => {
      written += thread.seconds.length;
      return JSON.stringify({
        ...thread,
        person: `person-${person}`,
        session: renew(thread.session),
        ids: renew(thread.ids),
        requestIds: renew(thread.ids),
        output: thread.output.map((tokens) => Math.round(tokens * scale)),
        compactions: thread.compactions.map((one) => ({ ...one, id: renew(one.id) })),
      });
    });
    const file = join(folder, `team-${Math.floor(person / PEOPLE_PER_FILE)}.jsonl`);
    appendFileSync(file, `${[JSON.stringify(header), ...lines, JSON.stringify({ end: lines.length })].join('\n')}\n`);
  }
}
