import { runReport } from '../../report/run.js';
import { loadScenario, scenarioPaths, shippedScenarios } from '../../scenario/language/load.js';
import type { ScenarioResult } from '../../scenario/result.js';
import { runLoaded } from '../../scenario/run.js';
import { needsSources } from '../../scenario/scale.js';
import { InputError } from '../../support/errors.js';
import type { Arguments, OUTPUT_OPTIONS, RUN_OPTIONS, SCENARIO_OPTIONS, SOURCE_OPTIONS } from '../options.js';
import { emit, formatOf } from '../output.js';

type RunArguments = Arguments<
  typeof RUN_OPTIONS & typeof SOURCE_OPTIONS & typeof SCENARIO_OPTIONS & typeof OUTPUT_OPTIONS
>;

export async function run(args: RunArguments): Promise<void> {
  if (args.paths.length === 0)
    throw new InputError(`Name a scenario file before any --on, or one of these: ${shippedScenarios().join(', ')}.`);
  const filter = (['since', 'until', 'project', 'person', 'columns'] as const).find((name) => args[name] !== undefined);
  if (filter && !args.on && !args.demo)
    throw new InputError(`--${filter} chooses among your logs. Add --on to run the scenario on them.`);
  const scenarios = scenarioPaths(args.paths).map((path) =>
    loadScenario(path, { set: args.set, pricesFile: args.prices }),
  );
  const source = { ...args, paths: args.on ?? [] };
  const reading = args.on || args.demo ? await import('../history.js') : undefined;
  const history = await reading?.loadHistory(source, { sources: scenarios.some(needsSources) });
  const settings = history && (await reading?.settingsFor(history.trace, source));
  const options = { on: history?.trace, timelines: formatOf(args) === 'html' };
  const results: ScenarioResult[] = [];
  for (const scenario of scenarios) results.push(await runLoaded(scenario, options, settings));
  await emit(results, runReport, args);
}
