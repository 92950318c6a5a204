import { isValid } from 'date-fns/isValid';
import { parse } from 'date-fns/parse';
import { entryOf } from '../../support/collections.js';
import { InputError } from '../../support/errors.js';
import { DAY_SECONDS } from '../trace.js';
import { epochSeconds } from './format.js';

const CLOCK =
  /(?:^|[T\s,]+)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?m\.?)?\s*(?:z|utc|gmt)?\s*(?:([+-])(\d\d):?(\d\d)?)?$/i;
const UNAMBIGUOUS = ['yyyy M d', 'yyyyMMdd', 'd MMM yy', 'd MMM yyyy', 'd MMMM yyyy', 'MMM d yyyy', 'MMMM d yyyy'];
const DAY_FIRST = [...UNAMBIGUOUS, 'd M yy', 'd M yyyy'];
const MONTH_FIRST = [...UNAMBIGUOUS, 'M d yy', 'M d yyyy'];
const CENTURY = new Date(2030, 0, 1);
/** Spreadsheets count days from the end of 1899. */
const SERIAL_DAYS_AT_1970 = 25_569;

function numericTime(value: number): number {
  if (value > 36_000 && value < 80_000) return Math.round((value - SERIAL_DAYS_AT_1970) * DAY_SECONDS);
  // Seconds, or a finer unit, since 1970. Small numbers are seconds from the start of a run.
  let seconds = value;
  while (seconds > 1e10) seconds /= 1000;
  return Math.floor(seconds);
}

function dayOf(text: string, formats: string[]): number {
  const words = text
    .replace(/^(mon|tue|wed|thu|fri|sat|sun)[a-z]*/i, '')
    .replace(/[\s,./-]+/g, ' ')
    .trim();
  const date = formats
    .map((format) => parse(words, format, CENTURY))
    .find((candidate) => isValid(candidate) && candidate.getFullYear() >= 1970);
  return date ? Date.UTC(date.getFullYear(), date.getMonth(), date.getDate()) / 1000 : Number.NaN;
}

function timeReader(formats: string[]): (text: string) => number {
  const days = new Map<string, number>();
  return (text) => {
    if (text === '') return 0;
    if (/^\d+([.,]\d+)?$/.test(text)) return numericTime(Number(text.replace(',', '.')));
    const clock = text.length <= 60 ? CLOCK.exec(text) : null;
    if (!clock) return Number.NaN;
    const [, hours, minutes, seconds = '0', half, sign, zoneHours = '0', zoneMinutes = '0'] = clock;
    const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
    const zone = (sign === '-' ? -60 : 60) * (Number(zoneHours) * 60 + Number(zoneMinutes));
    const date = text.slice(0, clock.index);
    // Dates written with dots have the day first everywhere.
    const day = entryOf(days, date, () => dayOf(date, /^\d+\.\d+\./.test(date) ? DAY_FIRST : formats));
    if (hour > 24 || Number(minutes) > 59 || Number(seconds) > 60) return Number.NaN;
    return epochSeconds((day + hour * 3600 + Number(minutes) * 60 + Number(seconds) - zone) * 1000) || Number.NaN;
  };
}

/** A column of times, in seconds since 1970. A time with no zone is taken as UTC. */
export function readTimes(texts: readonly string[], placeOf: (index: number) => string): number[] {
  const dayFirst = texts.map(timeReader(DAY_FIRST));
  const mayDiffer = texts.some((text) => /^\d{1,2}[/ -]\d{1,2}[/ -]/.test(text));
  const monthFirst = mayDiffer ? texts.map(timeReader(MONTH_FIRST)) : dayFirst;
  const fail = (index: number, fault: string): never => {
    throw new InputError(
      `${placeOf(index)}: "${texts[index].slice(0, 60)}" ${fault}. Write times as 2027-01-31T09:30:00Z.`,
    );
  };
  const faults = [dayFirst, monthFirst].map((times) => times.findIndex(Number.isNaN));
  if (faults[0] >= 0 && faults[1] >= 0) fail(Math.max(...faults), 'is not a date with a time of day');
  if (faults[0] >= 0) return monthFirst;
  const differs = faults[1] >= 0 ? -1 : dayFirst.findIndex((time, i) => time !== monthFirst[i]);
  return differs < 0 ? dayFirst : fail(differs, 'could have the day or the month first');
}
