import { sort } from 'd3-array';
import { profileNamed } from '../../clients/index.js';
import { hasOnlyTotals } from '../../core/audit/history.js';
import { roundWindows } from '../../core/costs/sweep.js';
import { windowGrid } from '../../core/costs/windows.js';
import { sweep } from '../../history/analyse.js';
import { oneClient, profileOf } from '../../history/choose-client.js';
import { advise } from '../../history/recommend.js';
import { sweepReport } from '../../report/sweep.js';
import { type HistoryArguments, historyOptions, loadHistory, settingsFor } from '../history.js';
import type { Arguments, SWEEP_OPTIONS } from '../options.js';
import { emit, formatOf } from '../output.js';

export async function run(args: HistoryArguments & Arguments<typeof SWEEP_OPTIONS>): Promise<void> {
  const options = { ...(await historyOptions(args)), windows: args.windows, ttl: args.ttl };
  const { trace } = await loadHistory(args);
  // Only a table or a page marks the advice, and finding it takes as long as the sweep.
  const isMarked = !['json', 'csv'].includes(formatOf(args));
  const { trace: ofClient } = oneClient(trace, options.profile, options.prices);
  const [advice] =
    isMarked && !hasOnlyTotals(ofClient)
      ? advise(
          trace,
          { ...options, profile: profileOf(ofClient, options.profile).name, detail: 'screen' },
          await settingsFor(trace, args),
        ).map((one) => one.recommendation)
      : [];
  const marks = advice?.evidence && {
    advised: advice.window,
    current: advice.current,
    isInLimits: advice.limits !== undefined,
    isOfOneModel: advice.share < 1 && profileNamed(advice.profile).hasWindowPerModel,
  };
  // The plan for a long history skips some round windows, so they come from the client's whole grid.
  const largest = advice?.evidence?.curve.at(-1)?.window;
  const usual =
    largest === undefined
      ? undefined
      : roundWindows([
          ...windowGrid(profileNamed(advice.profile), Infinity).filter((window) => window < largest),
          largest,
        ]);
  const windows = args.windows ?? (marks && usual && sort(new Set([...usual, marks.advised, marks.current])));
  const result = sweep(trace, { ...options, windows });
  await emit(result, (shown) => sweepReport(shown, marks), args);
}
