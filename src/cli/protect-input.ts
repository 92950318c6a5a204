import { statSync } from 'node:fs';
import { readTraces } from '../history/read.js';
import { chunksOf } from '../ingest/chunks.js';
import { NotALog } from '../ingest/source.js';
import { InputError } from '../support/errors.js';
import { OverwriteError, releaseOutput } from '../support/output-guard.js';

/** As much of a report as is the same for every run of its command: a CSV's header, or JSON's first key. */
const openingOf = (text: string): string => /^(?:\{\n[^:]*|[^\n]*)/.exec(text)?.[0] ?? '';

async function holdsCalls(path: string): Promise<boolean> {
  try {
    return (await readTraces([path])).threads.length > 0;
  } catch (error) {
    // A log that needs an option or a repair is a log still.
    return !(error instanceof InputError && error.cause instanceof NotALog);
  }
}

/** A slip in --output must not replace a log with a report, whether or not this run read it. */
export async function refuseToOverwriteLog(path: string, report: string): Promise<void> {
  const wasFound = releaseOutput();
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size === 0) return;
  const opening = openingOf(report);
  for await (const head of chunksOf({ path, bytes: stats.size, named: true })) {
    if (head.toString('utf8', 0, Buffer.byteLength(opening)) === opening) return;
    break;
  }
  if (wasFound || (await holdsCalls(path))) throw new OverwriteError(path);
}
