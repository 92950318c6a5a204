import { sweep } from '../../history/analyse.js';
import { sweepReport } from '../../report/sweep.js';
import { type HistoryArguments, historyOptions, loadHistory } from '../history.js';
import type { Arguments, SWEEP_OPTIONS } from '../options.js';
import { emit } from '../output.js';

export async function run(args: HistoryArguments & Arguments<typeof SWEEP_OPTIONS>): Promise<void> {
  const options = { ...(await historyOptions(args)), windows: args.windows, ttl: args.ttl };
  const { trace } = await loadHistory(args);
  const result = sweep(trace, options);
  await emit(result, sweepReport, args);
}
