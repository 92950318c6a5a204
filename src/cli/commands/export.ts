import { activityOf } from '../../core/audit/activity.js';
import { exportTrace } from '../../history/export-file.js';
import { exportSecret } from '../../history/secret.js';
import { prepareExport } from '../../ingest/export/prepare.js';
import { traceBytes } from '../../ingest/export/write.js';
import { plural } from '../../support/format.js';
import { loadHistory } from '../history.js';
import { note } from '../notes.js';
import type { Arguments, EXPORT_OPTIONS, SOURCE_OPTIONS } from '../options.js';
import { isStdout, writeStdout } from '../output.js';

export async function run(args: Arguments<typeof EXPORT_OPTIONS & typeof SOURCE_OPTIONS>): Promise<void> {
  const { output, person } = args;
  const { trace } = await loadHistory({ ...args, person: undefined }, { forExport: true });
  if (trace.skipped.brokenLines > 0) note(`Skipped ${plural(trace.skipped.brokenLines, 'broken line')}.`);
  const options = { person, secret: exportSecret(note) };
  if (isStdout(output)) return writeStdout(traceBytes(prepareExport(trace, options)));
  // The lock's library would end the process on this signal, before the failed write could be reported.
  process.on('SIGXFSZ', () => {});
  const { sessions, calls } = activityOf(await exportTrace(trace, output, options));
  note(`${output} now holds ${plural(sessions, 'session')} and ${plural(calls, 'call')}.`);
}
