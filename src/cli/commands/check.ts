import { checkScenarios } from '../../check/check.js';
import { checkReport } from '../../report/check.js';
import type { Arguments, CHECK_OPTIONS, OUTPUT_OPTIONS, SCENARIO_OPTIONS } from '../options.js';
import { emit } from '../output.js';

const OVER_BUDGET = 1;

export async function run(
  args: Arguments<typeof CHECK_OPTIONS & typeof SCENARIO_OPTIONS & typeof OUTPUT_OPTIONS>,
): Promise<void> {
  const { paths, baseline, update, set, prices } = args;
  const result = await checkScenarios(paths, { baseline, update, set, pricesFile: prices });
  if (!result.passed && !update) process.exitCode = OVER_BUDGET;
  await emit(() => checkReport(result), args);
}
