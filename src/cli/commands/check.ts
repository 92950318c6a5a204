import { checkAgainstBaseline } from '../../check/baseline/gate.js';
import { checkAgainstBase } from '../../check/git/gate.js';
import { checkReport } from '../../report/check.js';
import { InputError } from '../../support/errors.js';
import type { Arguments, CHECK_OPTIONS, OUTPUT_OPTIONS, SCENARIO_OPTIONS } from '../options.js';
import { emit } from '../output.js';

const OVER_BUDGET = 1;

export async function run(
  args: Arguments<typeof CHECK_OPTIONS & typeof SCENARIO_OPTIONS & typeof OUTPUT_OPTIONS>,
): Promise<void> {
  const { paths, base, baseline, update, set, accept, prices: pricesFile } = args;
  if (base !== undefined && (baseline !== undefined || update))
    throw new InputError('--base compares with a git ref, and needs no baseline. Leave out --baseline and --update.');
  if (accept?.trim() === '')
    throw new InputError('--accept needs to say who accepts the change, such as --accept "the team lead".');
  const result =
    base === undefined
      ? await checkAgainstBaseline(paths, { baseline, update, set, pricesFile, accept })
      : await checkAgainstBase(paths, base, { set, pricesFile, accept });
  if (!result.passed && !update) process.exitCode = OVER_BUDGET;
  await emit(result, checkReport, args);
}
