import { runReport } from '../../report/run.js';
import { scenarioPaths, shippedScenarios } from '../../scenario/language/load.js';
import { runScenario, type ScenarioResult } from '../../scenario/run.js';
import { InputError } from '../../support/errors.js';
import type { Arguments, OUTPUT_OPTIONS, SCENARIO_OPTIONS } from '../options.js';
import { emit, formatOf } from '../output.js';

export async function run(args: Arguments<typeof SCENARIO_OPTIONS & typeof OUTPUT_OPTIONS>): Promise<void> {
  if (args.paths.length === 0)
    throw new InputError(`Name a scenario file, or one of these: ${shippedScenarios().join(', ')}.`);
  const options = { set: args.set, pricesFile: args.prices, timelines: formatOf(args) === 'html' };
  const results: ScenarioResult[] = [];
  for (const path of scenarioPaths(args.paths)) results.push(await runScenario(path, options));
  await emit(() => runReport(results), args);
}
