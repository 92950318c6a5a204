import { statSync } from 'node:fs';
import { join } from 'node:path';
import { CLIENTS } from '../clients/index.js';
import { readTraces } from '../history/reading/read.js';
import { chunksOf } from '../ingest/chunks.js';
import { NotALog } from '../ingest/source.js';
import { SCOPES } from '../settings/in-force.js';
import { JOURNAL_FOLDER } from '../settings/journal.js';
import { isWithin, thisMachine } from '../settings/surroundings.js';
import { InputError } from '../support/errors.js';
import { OverwriteError, orFault, realPath, releaseOutput } from '../support/output-guard.js';

/** As much of a report as is the same for every run of its command: a CSV's header, or JSON's first key. */
const openingOf = (text: string): string => /^(?:\{\n[^:]*|[^\n]*)/.exec(text)?.[0] ?? '';

async function holdsCalls(path: string): Promise<boolean> {
  try {
    return (await readTraces([path])).threads.length > 0;
  } catch (error) {
    // A log that needs an option or a repair is still a log.
    return !(error instanceof InputError && error.cause instanceof NotALog);
  }
}

/** A client's settings in any scope, and what compactsim keeps beside them. */
async function isSettings(path: string): Promise<boolean> {
  const where = thisMachine(process.cwd());
  const clients = await Promise.all(CLIENTS.flatMap(({ settings }) => settings?.() ?? []));
  const protectedPaths = clients.flatMap((settings) => [
    join(settings.folder(where), JOURNAL_FOLDER),
    ...SCOPES.flatMap((scope) => {
      const file = orFault(() => settings.file(scope, where));
      return file instanceof InputError ? [] : file.path;
    }),
  ]);
  return protectedPaths.some((one) => isWithin(realPath(one), realPath(path)));
}

/** A mistake in --output must not replace a log, a baseline or settings with a report, whether or not this run read it. */
export async function refuseToOverwrite(path: string, report: string): Promise<void> {
  const wasFound = releaseOutput();
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size === 0) return;
  const opening = openingOf(report);
  for await (const head of chunksOf({ path, bytes: stats.size, named: true })) {
    if (head.toString('utf8', 0, Buffer.byteLength(opening)) === opening) return;
    const { BASELINE_FORMAT } = await import('../check/baseline/file.js');
    if (head.subarray(0, 100).includes(`"${BASELINE_FORMAT}"`)) throw new OverwriteError(path);
    break;
  }
  if (wasFound || (await isSettings(path)) || (await holdsCalls(path))) throw new OverwriteError(path);
}
