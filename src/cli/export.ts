import { activityOf } from '../advice/activity.js';
import { plural } from '../support/format.js';
import { prepareExport } from '../trace/export.js';
import { exportTrace, traceBytes } from '../trace/export-file.js';
import { readWithIds } from '../trace/read.js';
import { loadHistory } from './history.js';
import { note } from './notes.js';
import type { Arguments, EXPORT_OPTIONS, SOURCE_OPTIONS } from './options.js';

export async function run(args: Arguments<typeof EXPORT_OPTIONS & typeof SOURCE_OPTIONS>): Promise<void> {
  const { output, person } = args;
  const trace = await loadHistory(args, readWithIds);
  if (trace.skipped.brokenLines > 0) note(`Skipped ${plural(trace.skipped.brokenLines, 'broken line')}.`);
  if (output === undefined || output === '-') {
    process.stdout.write(traceBytes(prepareExport(trace, { person })));
    return;
  }
  const { sessions, calls } = activityOf(await exportTrace(trace, output, person));
  note(`${output} now holds ${plural(sessions, 'session')} and ${plural(calls, 'call')}.`);
}
