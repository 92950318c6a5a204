import { cumsum, extent, group } from 'd3-array';
import { type Calendar, localCalendar } from '../../support/time.js';
import { calendarOf } from './clock.js';
import { projectPath } from './merge/projects.js';
import { filterReadings } from './meters.js';
import { hasBilledCall, type Trace, UNBILLED } from './trace.js';

/** Seconds since 1970, or a day and time with no zone, which each thread reads on its calendar. */
export type Moment = number | { day: number; clockSeconds: number };

export interface Selection {
  /** Inclusive. */
  sinceSeconds?: Moment;
  /** Exclusive. */
  untilSeconds?: Moment;
  /** Part of a project's path, in any letter case, or if none has it, of a worktree's. */
  project?: string;
  /** A folder that the work was done in or below, or in a worktree of. */
  folder?: string;
  client?: string;
  person?: string;
  session?: number;
}

const comparable = (path: string): string => path.toLowerCase().replaceAll('\\', '/');

/** A client may name a project's folder of logs by its path, with a dash for anything but letters and digits. */
function isInProject(path: string, text: string): boolean {
  return (
    comparable(path).includes(comparable(text)) ||
    path
      .toLowerCase()
      .replace(/[^a-z0-9]/g, '-')
      .includes(text.toLowerCase())
  );
}

function secondsOf(moment: Moment, calendar: Calendar): number {
  return typeof moment === 'number' ? moment : calendar.startOf(moment.day, moment.clockSeconds);
}

/** Part of a history. Earlier calls of a thread stay, unbilled, since they made its context. */
export function select(trace: Trace, selection: Selection): Trace {
  const { sinceSeconds = 0, untilSeconds = Infinity, project, folder, client, session } = selection;
  const named = selection.person?.toLowerCase();
  const person = named && (trace.threads.find(({ address }) => address === named)?.person?.toLowerCase() ?? named);
  const inside = (path: string): string => comparable(path).replace(/\/?$/, '/');
  const root = folder === undefined ? '' : inside(projectPath(folder));
  const isBelowRoot = (path: string | undefined): boolean => path !== undefined && inside(path).startsWith(root);
  const namesProject = project !== undefined && trace.threads.some((one) => isInProject(one.project ?? '', project));
  const threads = trace.threads.filter(
    (thread) =>
      (session === undefined || thread.session === session) &&
      (client === undefined || thread.log.client === client) &&
      (folder === undefined || isBelowRoot(thread.project) || isBelowRoot(thread.folder)) &&
      (person === undefined || thread.person?.toLowerCase() === person) &&
      (project === undefined || isInProject((namesProject ? thread.project : thread.folder) ?? '', project)),
  );
  if (sinceSeconds === 0 && untilSeconds === Infinity) return withThreads(trace, threads);

  const calls = { ...trace.calls, flags: trace.calls.flags.slice() };
  const dated = threads.flatMap((thread) => {
    const calendar = calendarOf(trace, thread);
    const [from, until] = [secondsOf(sinceSeconds, calendar), secondsOf(untilSeconds, calendar)];
    const outside = (time: number): boolean => time === 0 || time < from || time >= until;
    for (let row = thread.start; row < thread.end; row++) if (outside(calls.time[row])) calls.flags[row] |= UNBILLED;
    if (!hasBilledCall(calls, thread)) return [];
    if (!thread.compactions.some(({ time }) => outside(time))) return thread;
    return {
      ...thread,
      compactions: thread.compactions.map((one) => (outside(one.time) ? { ...one, unbilled: true } : one)),
    };
  });
  // A run's total covers all its dates, so it can't complete a part of them.
  return {
    ...trace,
    calls,
    threads: dated,
    totals: [],
    isDated: true,
    ...readingsBetween(trace, sinceSeconds, untilSeconds),
  };
}

function readingsBetween(trace: Trace, since: Moment, until: Moment): Pick<Trace, 'meterLogs' | 'untilSeconds'> {
  if (trace.meterLogs.length === 0) return { meterLogs: [] };
  const [from, to] = [since, until].map((moment) => secondsOf(moment, localCalendar()));
  return {
    meterLogs: filterReadings(trace.meterLogs, ({ time }) => time > 0 && time >= from && time < to),
    untilSeconds: Math.min(to, trace.untilSeconds ?? Infinity),
  };
}

function withThreads(trace: Trace, threads: Trace['threads']): Trace {
  const sessions = new Set(trace.totals.length > 0 ? threads.map((thread) => thread.session) : []);
  return { ...trace, threads, totals: trace.totals.filter((total) => sessions.has(total.session)) };
}

/** One history for each client that has any. */
export function byClient(trace: Trace): Trace[] {
  const clients = new Set(trace.threads.toSorted((a, b) => a.log.rank - b.log.rank).map(({ log }) => log.client));
  return Array.from(clients, (client) => select(trace, { client }));
}

export function hasSeveralPeople({ threads }: Trace): boolean {
  return new Set(threads.flatMap(({ person }) => person ?? [])).size > 1;
}

/** One history for each person. Work that names nobody is the only person's, or among several one more person's. */
export function byPerson(trace: Trace): Trace[] {
  const people = group(trace.threads, ({ person }) => person);
  return hasSeveralPeople(trace)
    ? Array.from(people.values(), (threads) => compacted(withThreads(trace, threads)))
    : [trace];
}

/**
 * The same history in columns that hold only its calls, so that work on it takes no memory for everyone else's.
 * They are views where the calls lie together, as those of one export do.
 */
function compacted(trace: Trace): Trace {
  const packed = [0, ...cumsum(trace.threads, ({ start, end }) => end - start)];
  const [first = 0, last = 0] = extent(trace.threads.flatMap(({ start, end }) => [start, end]));
  const isTogether = last - first === packed.at(-1);
  const starts = trace.threads.map(({ start }, i) => (isTogether ? start - first : packed[i]));
  const columns = Object.entries(trace.calls).map(([name, column]) => {
    // The columns of ids may have been emptied.
    if (isTogether || column.length === 0) return [name, column.subarray(first, last)];
    const own = column.slice(0, packed.at(-1));
    for (const [i, { start, end }] of trace.threads.entries()) own.set(column.subarray(start, end), starts[i]);
    return [name, own];
  });
  // A summary request that is not among these threads has no row here.
  const summaryRows = new Map<number | undefined, number>();
  for (const [i, { start, end, kind }] of trace.threads.entries())
    for (let row = start; row < end && kind === 'summary'; row++) summaryRows.set(row, starts[i] + row - start);
  const threads = trace.threads.map((thread, i) => ({
    ...thread,
    start: starts[i],
    end: starts[i] + thread.end - thread.start,
    compactions: thread.compactions.map((one) => ({ ...one, summaryCall: summaryRows.get(one.summaryCall) })),
  }));
  return { ...trace, calls: Object.fromEntries(columns), threads };
}
