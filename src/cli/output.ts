import { extname } from 'node:path';
import type { Report } from '../report/model.js';
import { type OutputFormat, writeReport } from '../report/write.js';
import { note } from './notes.js';
import type { Arguments, OUTPUT_OPTIONS } from './options.js';

type OutputArguments = Arguments<typeof OUTPUT_OPTIONS>;

const BY_EXTENSION: Record<string, OutputFormat> = {
  '.json': 'json',
  '.csv': 'csv',
  '.md': 'markdown',
  '.html': 'html',
};

export function formatOf({ format, output }: OutputArguments): OutputFormat {
  return format ?? BY_EXTENSION[extname(output ?? '').toLowerCase()] ?? 'table';
}

export async function emit(report: Report, args: OutputArguments): Promise<void> {
  const { output } = args;
  const toStdout = output === undefined || output === '-';
  const colour = toStdout && process.stdout.isTTY === true && process.stdout.hasColors() && !process.env.NO_COLOR;
  const text = await writeReport(report, formatOf(args), { colour });
  if (toStdout) process.stdout.write(text);
  else {
    const [{ writeFile }, { refuseToOverwriteInput }] = await Promise.all([
      import('../support/write-file.js'),
      import('./protect-input.js'),
    ]);
    await refuseToOverwriteInput(output, args);
    writeFile(output, text);
    note(`Wrote ${output}.`);
  }
}
