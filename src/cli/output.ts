import { fstatSync, writeFileSync } from 'node:fs';
import { extname } from 'node:path';
import type { Trace } from '../core/trace/trace.js';
import type { Report } from '../report/model.js';
import { Names } from '../report/names.js';
import { type OutputFormat, writeReport } from '../report/write.js';
import { fileError } from '../support/errors.js';
import { note } from './notes.js';
import type { Arguments, OUTPUT_OPTIONS } from './options.js';

export type OutputArguments = Arguments<typeof OUTPUT_OPTIONS>;

const BY_EXTENSION: Record<string, OutputFormat> = {
  '.json': 'json',
  '.csv': 'csv',
  '.md': 'markdown',
  '.html': 'html',
};

export function formatOf({ format, output }: OutputArguments): OutputFormat {
  return format ?? BY_EXTENSION[extname(output ?? '').toLowerCase()] ?? 'table';
}

export const isStdout = (output: string | undefined): output is '-' | undefined =>
  output === undefined || output === '-';

/** Node's stream takes a short write to a file, as on a full disk, for a whole one. */
export function writeStdout(content: string | Buffer): void {
  try {
    if (fstatSync(1).isFile()) writeFileSync(1, content);
    else process.stdout.write(content);
  } catch (error) {
    throw fileError('write', 'the output', error);
  }
}

/** Writes a result's report, with names shown on a terminal or when asked for. `whole` is the history that it is about. */
export async function emit<Result>(
  result: Result,
  build: (result: Result, showsNames: boolean) => Report,
  args: OutputArguments,
  whole?: Trace,
): Promise<void> {
  const { output } = args;
  const onTerminal = isStdout(output) && process.stdout.isTTY === true;
  const names = new Names(onTerminal || args.names === true, whole);
  const colour = onTerminal && process.stdout.hasColors() && !process.env.NO_COLOR;
  const text = await writeReport(build(names.within(result), names.areShown), formatOf(args), { colour });
  if (isStdout(output)) return writeStdout(text);
  const [{ writeFile }, { refuseToOverwrite }] = await Promise.all([
    import('../support/write-file.js'),
    import('./protect-input.js'),
  ]);
  await refuseToOverwrite(output, text);
  writeFile(output, text);
  note(`Wrote ${output}.`);
}
