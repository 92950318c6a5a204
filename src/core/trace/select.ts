import { hasBilledCall, type Trace, UNBILLED } from './trace.js';

export interface Selection {
  /** Seconds since 1970, inclusive. */
  sinceSeconds?: number;
  /** Seconds since 1970, exclusive. */
  untilSeconds?: number;
  /** Part of the working folder's path, in any letter case. */
  project?: string;
  /** A folder that the work was done in or below. */
  folder?: string;
  client?: string;
}

const comparable = (path: string): string => path.toLowerCase().replaceAll('\\', '/');

/** Part of a history. Earlier calls of a thread stay, unbilled, since they made its context. */
export function select(trace: Trace, selection: Selection): Trace {
  const { sinceSeconds = 0, untilSeconds = Infinity, project, folder, client } = selection;
  const inside = (path: string): string => comparable(path).replace(/\/?$/, '/');
  const threads = trace.threads.filter(
    (thread) =>
      (client === undefined || thread.log.client === client) &&
      (folder === undefined || inside(thread.project ?? '?').startsWith(inside(folder))) &&
      (project === undefined || comparable(thread.project ?? '').includes(comparable(project))),
  );
  if (sinceSeconds === 0 && untilSeconds === Infinity) return withThreads(trace, threads);

  const outside = (time: number): boolean => time === 0 || time < sinceSeconds || time >= untilSeconds;
  const flags = trace.calls.flags.map((bits, row) => (outside(trace.calls.time[row]) ? bits | UNBILLED : bits));
  const calls = { ...trace.calls, flags };
  const dated = threads
    .filter((thread) => hasBilledCall(calls, thread))
    .map((thread) => ({
      ...thread,
      compactions: thread.compactions.map((one) => (outside(one.time) ? { ...one, unbilled: true } : one)),
    }));
  // A run's total covers all its dates, so it can't complete a part of them.
  return { ...trace, calls, threads: dated, totals: [] };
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
