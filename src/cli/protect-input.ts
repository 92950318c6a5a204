import { statSync } from 'node:fs';
import { InputError } from '../support/errors.js';
import { readTraces } from '../trace/read.js';

/** A slip in --output must not replace a log, a scenario, a baseline or a price file with a report. */
export async function refuseToOverwriteInput(
  output: string,
  args: { paths: string[]; prices?: string; baseline?: string },
): Promise<void> {
  const target = statSync(output, { throwIfNoEntry: false });
  if (!target?.isFile()) return;
  const isNamed = [...args.paths, args.prices, args.baseline].some((path) => {
    const input = path === undefined ? undefined : statSync(path, { throwIfNoEntry: false });
    return input?.ino === target.ino && input.dev === target.dev;
  });
  const holdsCalls = async (): Promise<boolean> =>
    (await readTraces([output]).catch(() => undefined))?.threads.some(() => true) ?? false;
  if (isNamed || (await holdsCalls()))
    throw new InputError(`${output} is an input, and compactsim never overwrites one. Choose another --output.`);
}
