import { isValid } from 'date-fns/isValid';
import { parse } from 'date-fns/parse';
import { epochSeconds } from '../../ingest/source.js';
import { entryOf } from '../../support/collections.js';
import { InputError } from '../../support/errors.js';
import { DAY_SECONDS } from '../../support/time.js';

/** Where the day ends, then the minute, its seconds, and what follows them, such as "pm" or a zone. */
const CLOCK = /(?:^|[T\s,]+)(\d{1,2}:\d\d)(?::([0-5]\d|60)(?:[.,]\d+)?)?(.*)$/i;
const CLOCK_FORMATS = ['H:mmX', 'H:mmXXX', 'h:mmaX', 'h:mmaXXX'];
const ISO_WITH_ZONE = /^\d{4}-\d\d-(?:[01]\d|2[0-8])T[\d:.]+(?:Z|[+-]\d\d:\d\d)$/;
const UNAMBIGUOUS = ['yyyy M d', 'yyyyMMdd', 'd MMM yy', 'd MMM yyyy', 'd MMMM yyyy', 'MMM d yyyy', 'MMMM d yyyy'];
const DAY_FIRST = [...UNAMBIGUOUS, 'd M yy', 'd M yyyy'];
const MONTH_FIRST = [...UNAMBIGUOUS, 'M d yy', 'M d yyyy'];
/** It supplies the century of a short year, and the day of a bare clock. */
const REFERENCE_DAY = new Date(2030, 0, 15);
/** Spreadsheets count days from the end of 1899. */
const SERIAL_DAYS_AT_1970 = 25_569;

function numericTime(value: number): number {
  if (value > 36_000 && value < 80_000) return Math.round((value - SERIAL_DAYS_AT_1970) * DAY_SECONDS);
  // Seconds, or a finer unit, since 1970. Small numbers are seconds from the start of a run.
  let seconds = value;
  while (seconds > 1e10) seconds /= 1000;
  return Math.floor(seconds);
}

const utcSecondsOf = (day: Date): number => Date.UTC(day.getFullYear(), day.getMonth(), day.getDate()) / 1000;

function startOfDay(text: string, formats: string[]): number {
  const words = text
    .replace(/^(mon|tue|wed|thu|fri|sat|sun)[a-z]*/i, '')
    .replace(/[\s,./-]+/g, ' ')
    .trim();
  const date = formats
    .map((format) => parse(words, format, REFERENCE_DAY))
    .find((candidate) => isValid(candidate) && candidate.getFullYear() >= 1970);
  return date ? utcSecondsOf(date) : Number.NaN;
}

/** Seconds from midnight UTC. */
function startOfMinute(text: string): number {
  const bare = text.replace(/\s|utc|gmt/gi, '').toUpperCase();
  const zoned = /[Z+-]/.test(bare) ? bare : `${bare}Z`;
  const time = CLOCK_FORMATS.map((format) => parse(zoned, format, REFERENCE_DAY)).find(isValid);
  return time ? time.getTime() / 1000 - utcSecondsOf(REFERENCE_DAY) : Number.NaN;
}

/** Parsing is slow and works in local time, so days and minutes are parsed apart, once each, where no clocks change. */
function timeReader(formats: string[]): (text: string) => number {
  const days = new Map<string, number>();
  const minutes = new Map<string, number>();
  return (text) => {
    if (ISO_WITH_ZONE.test(text)) return epochSeconds(Date.parse(text)) || Number.NaN;
    if (text === '') return 0;
    if (/^\d+([.,]\d+)?$/.test(text)) return numericTime(Number(text.replace(',', '.')));
    const clock = text.length <= 60 ? CLOCK.exec(text) : null;
    if (!clock) return Number.NaN;
    const date = text.slice(0, clock.index);
    const minute = clock[1] + clock[3];
    // Dates written with dots have the day first everywhere.
    const seconds =
      entryOf(days, date, () => startOfDay(date, /^\d+\.\d+\./.test(date) ? DAY_FIRST : formats)) +
      entryOf(minutes, minute, () => startOfMinute(minute)) +
      Number(clock[2] ?? 0);
    return epochSeconds(seconds * 1000) || Number.NaN;
  };
}

interface Place {
  text: string;
  line: number;
}

/** Reads a column of times both ways round, until the whole of it shows whether days or months come first. */
export class TimeReader {
  /** The last time, in seconds since 1970. One with no zone is taken as UTC. */
  readonly seconds = [0, 0];
  private readonly readers = [timeReader(DAY_FIRST), timeReader(MONTH_FIRST)];
  private readonly faults: (Place | undefined)[] = [];
  private differs: Place | undefined;

  constructor(private readonly path: string) {}

  read(text: string, line: number): void {
    const { seconds, readers, faults } = this;
    seconds[0] = readers[0](text);
    seconds[1] = /^\d{1,2}[/ -]\d{1,2}[/ -]/.test(text) ? readers[1](text) : seconds[0];
    if (seconds[0] === seconds[1]) return;
    for (const way of [0, 1]) if (Number.isNaN(seconds[way])) faults[way] ??= { text, line };
    if (faults[0] && faults[1]) this.fail({ text, line }, 'is not a date with a time of day');
    this.differs ??= { text, line };
  }

  /** Which of `seconds` is right. */
  settle(): number {
    if (this.differs && this.faults.length === 0) this.fail(this.differs, 'could have the day or the month first');
    return this.faults[0] ? 1 : 0;
  }

  private fail({ text, line }: Place, fault: string): never {
    throw new InputError(`${this.path}:${line}: "${text.slice(0, 60)}" ${fault}. Write times as 2027-01-31T09:30:00Z.`);
  }
}
