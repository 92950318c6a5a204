import { homedir } from 'node:os';
import { posix, resolve } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { extent } from 'd3-array';
import { dateOf } from '../core/trace/clock.js';
import { type Moment, select } from '../core/trace/select.js';
import type { Trace } from '../core/trace/trace.js';
import type { HistoryOptions } from '../history/analyse.js';
import type { MachineSettings } from '../history/machine-settings.js';
import { type History, readHistory, usualLogPaths } from '../history/reading/read-history.js';
import { commandLine } from '../report/commands.js';
import { withHome } from '../settings/surroundings.js';
import { InputError } from '../support/errors.js';
import { listSome, plural } from '../support/format.js';
import { DAY_SECONDS } from '../support/time.js';
import { wordsOfThisRun } from './command-line.js';
import { note } from './notes.js';
import type { Arguments, OUTPUT_OPTIONS, SOURCE_OPTIONS, STUDY_OPTIONS } from './options.js';
import { withProgress } from './progress.js';
import { skippedLine } from './skipped-files.js';

type SourceArguments = Arguments<typeof SOURCE_OPTIONS> & { names?: boolean };
export type HistoryArguments = Arguments<typeof SOURCE_OPTIONS & typeof STUDY_OPTIONS & typeof OUTPUT_OPTIONS>;

/** Work on this many calls takes long enough for the optimising compiler to pay its way. */
const LONG_JOB_CALLS = 1e6;

interface HistoryReading {
  forExport?: boolean;
  sources?: boolean;
  groupBy?: string;
}

async function read(
  { paths, demo, columns, names, 'input-includes-cache': includes, 'no-cache': noCache }: SourceArguments,
  { forExport, sources, groupBy }: HistoryReading,
): Promise<History> {
  if (demo && paths.length > 0) throw new InputError('--demo reads no logs. Leave out either it or the paths.');
  if (demo) return { trace: (await import('../clients/claude-code/demo.js')).demoTrace() };
  const {
    trace,
    skippedFiles = [],
    notes = [],
  } = await withProgress((onProgress) =>
    readHistory(paths, {
      forExport,
      onProgress,
      cache: !noCache,
      columns,
      sources,
      groupBy,
      inputIncludesCache: includes && includes === 'yes',
    }),
  );
  // The command starts with V8's compiler held back. This is its default again.
  if (trace.calls.time.length >= LONG_JOB_CALLS) setFlagsFromString('--max-inlined-bytecode-size-cumulative=920');
  for (const line of notes) note(line);
  if (skippedFiles.length > 0)
    note(skippedLine(skippedFiles, { showsNames: names || process.stderr.isTTY, isAll: trace.threads.length === 0 }));
  // Every other command has a report to say this in.
  if (trace.newerFormats && (forExport || trace.threads.length === 0))
    for (const line of (await import('../report/parts.js')).newerFormatLines(trace)) note(line);
  if (trace.threads.length > 0) return { trace };
  if (trace.skipped.brokenLines > 0)
    note(`Skipped ${plural(trace.skipped.brokenLines, 'line')} with broken JSON or token counts.`);
  const places = paths.length > 0 ? listSome(paths) : usualLogPaths().join(', ');
  throw new InputError(
    `No history with any calls was found. Looked in ${places}. Name a folder of logs, or try compactsim --demo.`,
  );
}

/** `--project` takes any part of a path. One that is typed as a folder, like `.` or `app/`, is spelt as logs spell it. */
function projectText(typed: string): string {
  const path = withHome(typed, homedir());
  if (/^\.\.?([\\/]|$)/.test(path)) return resolve(path);
  return /^.+[\\/]/.test(path) ? posix.normalize(path).replace(/(?<=[^:\\/])[\\/]+$/, '') : path;
}

/** Whether a moment needs the hours of calls. A date doesn't, nor an age in whole days, which counts from this run's start. */
function needsHours(moment: Moment | undefined): boolean {
  if (typeof moment !== 'number') return Boolean(moment?.clockSeconds);
  const ageSeconds = Date.now() / 1000 - moment;
  return ageSeconds < 0 || ageSeconds % DAY_SECONDS > process.uptime();
}

function howToList(kind: 'person' | 'project', { paths, demo, names }: SourceArguments): string {
  const words = demo ? ['--demo'] : wordsOfThisRun({}, { paths }, names === true || process.stderr.isTTY);
  const flags = ['--by', kind, '--names'];
  return words
    ? `To list them: ${commandLine(['audit', ...words, ...flags])}`
    : `To list them, run an audit of the same paths with ${flags.join(' ')}.`;
}

/** The history that the paths and filters name, which is never empty, and the `whole` that it was selected from. */
export async function loadHistory(
  args: SourceArguments,
  reading: HistoryReading = {},
): Promise<{ trace: Trace; whole: Trace }> {
  const { since, until, person } = args;
  const project = args.project && projectText(args.project);
  const { trace: whole } = await read(args, reading);
  if (person !== undefined && select(whole, { person }).threads.length === 0)
    throw new InputError(
      `Nobody in these logs is called "${person}". ${whole.threads.some((thread) => thread.person) ? howToList('person', args) : 'They name no people.'}`,
    );
  const timed = (['since', 'until'] as const).find((flag) => needsHours(args[flag]));
  if (timed && select(whole, { project, person }).threads.some(({ exported }) => exported))
    throw new InputError(
      `--${timed} names a time of day, and an exported trace has only dates. Give a date such as 2027-01-31, or an age in days such as 7d.`,
    );
  const trace = select(whole, { sinceSeconds: since, untilSeconds: until, project, person });
  if (trace.threads.length > 0) return { trace, whole };
  const chosen = select(whole, { project, person });
  if (chosen.threads.length === 0)
    throw new InputError(
      `No project has "${project}" in its folder's path. An exported trace has only pseudonyms. ${howToList('project', args)}`,
    );
  const [first, last] = extent(
    chosen.threads.flatMap((thread) =>
      [thread.start, thread.end - 1].map((row) => dateOf(whole, thread, whole.calls.time[row])),
    ),
    (date) => date,
  );
  throw new InputError(
    `No calls are left after --since and --until. ${first && last ? `Widen them: these logs run from ${first} to ${last}` : 'Leave them out: these logs have no times'}.`,
  );
}

export async function historyOptions({
  model,
  profile,
  rediscovery,
  prices,
}: HistoryArguments): Promise<HistoryOptions> {
  return {
    model,
    profile,
    rediscovery,
    prices: prices === undefined ? undefined : (await import('../scenario/language/prices.js')).readPriceFile(prices),
  };
}

/** This machine's settings describe only this machine's history. */
export async function settingsFor(
  trace: Trace,
  { paths, demo }: SourceArguments,
): Promise<MachineSettings | undefined> {
  return paths.length === 0 && !demo
    ? (await import('../history/machine-settings.js')).machineSettings(trace, note)
    : undefined;
}
