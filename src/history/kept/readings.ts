import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { RESET_SLACK_SECONDS } from '../../core/trace/meters.js';
import { tailOf } from '../../support/read-text.js';
import { OWNER_ONLY } from './folder.js';

/** What the status line saw of one meter. `conversation` is the hashed id of the session that showed it. */
export interface KeptReading {
  time: number;
  windowMinutes: number;
  percent: number;
  resetsAt: number;
  conversation: number;
}

const FIELDS = ['time', 'windowMinutes', 'percent', 'resetsAt', 'conversation'] as const;
const WHOLE_LINE = /^\[\d+,\d+,\d+(\.\d+)?,\d+,\d+\]$/;
/** A few hundred readings, which is all that the status line looks back over. */
const TAIL_BYTES = 16_384;

/** The number is the format's version. */
export const readingsPath = (folder: string): string => join(folder, 'meters-1.jsonl');

export function readingOf(line: string): KeptReading | undefined {
  if (!WHOLE_LINE.test(line)) return undefined;
  const [time, windowMinutes, percent, resetsAt, conversation] = line.slice(1, -1).split(',').map(Number);
  return { time, windowMinutes, percent, resetsAt, conversation };
}

export const linesOf = (readings: readonly KeptReading[]): string =>
  readings.map((reading) => `${JSON.stringify(FIELDS.map((field) => reading[field]))}\n`).join('');

/** An idle session goes on showing an old figure, so a fall counts only in the session that saw the higher one. */
function hasMoved(reading: KeptReading, earlier: readonly KeptReading[]): boolean {
  const { windowMinutes, resetsAt, conversation, percent } = reading;
  const inPeriod = earlier.filter(
    (one) => one.windowMinutes === windowMinutes && Math.abs(one.resetsAt - resetsAt) <= RESET_SLACK_SECONDS,
  );
  const latest = inPeriod.at(-1);
  const ofSession = inPeriod.findLast((one) => one.conversation === conversation);
  if (!latest) return true;
  if (percent === latest.percent || percent === ofSession?.percent) return false;
  return percent > latest.percent || percent < (ofSession?.percent ?? 0);
}

/** Adds the readings of the meters that have moved. Each append is one write, so sessions need no lock. */
export function recordReadings(folder: string, readings: readonly KeptReading[]): void {
  const path = readingsPath(folder);
  const lines = tailOf(path, TAIL_BYTES).split('\n');
  const earlier = lines.flatMap((line) => readingOf(line) ?? []);
  const moved = readings.filter((reading) => hasMoved(reading, earlier));
  // A full disk can leave half a line, which must not spoil the next.
  if (moved.length > 0) appendFileSync(path, (lines.at(-1) ? '\n' : '') + linesOf(moved), { mode: OWNER_ONLY.file });
}
