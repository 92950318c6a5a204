import { sliceColumns, TraceBuilder } from '../core/trace/builder.js';
import type { Trace } from '../core/trace/trace.js';
import { recordOf } from '../support/collections.js';
import type { LogFile } from './discover.js';
import { type FileOptions, readFile, type SkippedFile } from './read-file.js';
import type { Source } from './source.js';

const COUNTS = ['rows', 'threads', 'totals', 'meterLogs', 'limitFits', 'brokenLines'] as const;
type Counts = Record<(typeof COUNTS)[number], number>;

/** How much of a batch one file gave. It has no `stamp` if reading the same file again could give something else. */
export interface FileShare extends Counts, Pick<LogFile, 'path' | 'stamp'> {
  skipped?: SkippedFile;
}

/** What some files hold before they are merged, one file after the other. */
export interface Batch {
  trace: Trace;
  files: FileShare[];
}

export class BatchBuilder extends TraceBuilder {
  private readonly files: FileShare[] = [];

  async read(file: LogFile, sources: readonly Source[], options: FileOptions): Promise<void> {
    const [before, wasSynthetic] = [this.counts(), this.synthetic];
    this.synthetic = false;
    const { isRepeatable, skipped } = await readFile(file, sources, this, options);
    const stamp = isRepeatable && !this.synthetic ? file.stamp : undefined;
    this.synthetic ||= wasSynthetic;
    const share = { ...this.counts(), path: file.path, stamp, skipped };
    for (const name of COUNTS) share[name] -= before[name];
    this.files.push(share);
  }

  addBatch({ trace, files }: Batch): void {
    this.addTrace(trace);
    for (const file of files) this.files.push(file);
  }

  skippedFiles(): SkippedFile[] {
    return this.files.flatMap(({ skipped }) => skipped ?? []);
  }

  batch(): Batch {
    return { trace: this.snapshot(), files: this.files };
  }

  private counts(): Counts {
    const { length, threads, totals, meterLogs, limitFits, skipped } = this;
    return {
      rows: length,
      threads: threads.length,
      totals: totals.length,
      meterLogs: meterLogs.length,
      limitFits: limitFits.length,
      brokenLines: skipped.brokenLines,
    };
  }
}

function between(trace: Trace, from: Counts, to: Counts): Trace {
  return {
    ...trace,
    calls: sliceColumns(trace.calls, from.rows, to.rows),
    threads: trace.threads
      .slice(from.threads, to.threads)
      .map((thread) => ({ ...thread, start: thread.start - from.rows, end: thread.end - from.rows })),
    totals: trace.totals.slice(from.totals, to.totals),
    meterLogs: trace.meterLogs.slice(from.meterLogs, to.meterLogs),
    limitFits: trace.limitFits.slice(from.limitFits, to.limitFits),
    skipped: { brokenLines: to.brokenLines - from.brokenLines, unreadableFiles: [], unknownFiles: [] },
    newerFormats: undefined,
    synthetic: false,
  };
}

/** Each unbroken run of a batch's stamped files that are wanted, as a batch of its own. */
export function runsOf({ trace, files }: Batch, isWanted: (file: FileShare) => boolean = () => true): Batch[] {
  const runs: { from: Counts; to: Counts; files: FileShare[] }[] = [];
  let reached: Counts = recordOf(COUNTS, () => 0);
  for (const file of files) {
    const from = reached;
    reached = { ...from };
    for (const name of COUNTS) reached[name] += file[name];
    if (file.stamp === undefined || !isWanted(file)) continue;
    if (runs.at(-1)?.to !== from) runs.push({ from, to: from, files: [] });
    const run = runs[runs.length - 1];
    run.to = reached;
    run.files.push(file);
  }
  return runs.map(({ from, to, files: runFiles }) => ({ trace: between(trace, from, to), files: runFiles }));
}
