import type { Audit } from '../../core/audit/audit.js';
import { inPeriod, type Period } from '../../core/audit/period.js';
import { hasSeveralPeople, select } from '../../core/trace/select.js';
import type { Trace } from '../../core/trace/trace.js';
import { audit } from '../../history/analyse.js';
import { reasonToTrack } from '../../history/kept/reminder.js';
import { advise } from '../../history/recommend.js';
import { rolloutsFor } from '../../history/rollout.js';
import { inMainCheckout } from '../../ingest/worktrees.js';
import { recommendReport } from '../../report/plan/report.js';
import { InputError } from '../../support/errors.js';
import { wordsOfThisRun } from '../command-line.js';
import { type HistoryArguments, historyOptions, loadHistory, settingsFor } from '../history.js';
import type { Arguments, RECOMMEND_OPTIONS } from '../options.js';
import { ADVICE_OPTIONS } from '../options.js';
import { emit, formatOf } from '../output.js';

type RecommendArguments = HistoryArguments & Arguments<typeof RECOMMEND_OPTIONS>;

const isPartial = ({ paths, project, person }: RecommendArguments): boolean =>
  paths.length > 0 || project !== undefined || person !== undefined;

/** The user's settings govern all of their work, so advice from a part of it goes there only when they say so. */
function requireRightEvidence(args: RecommendArguments): void {
  if (args.scope === undefined && !args.demo && isPartial(args)) {
    throw new InputError(
      'This advice comes from a part of the work, and your user settings govern all of it. Add --scope project or --scope local for this project alone, or --scope user if you mean it.',
    );
  }
}

function projectHistory(trace: Trace, { paths, project }: RecommendArguments): Trace {
  const here = select(trace, { folder: inMainCheckout(process.cwd()) });
  if (here.threads.length > 0) return here;
  if (paths.length > 0 || project !== undefined) return trace;
  throw new InputError(
    'No session ran in this folder, so there is no history for its settings. Run it in the project, or use --scope user.',
  );
}

/** Where the period's money went. A subscriber's meters are of the whole history, as in `audit --by limit`. */
function spendingIn(trace: Trace, period: Period | undefined, options: Parameters<typeof audit>[1]): Audit {
  const spending = audit(inPeriod(trace, period), { ...options, model: undefined, by: 'source' });
  if (!spending.subscriptions?.some(({ hasReadings }) => hasReadings)) return spending;
  const { meters, byLimit, subscriptions } = audit(trace, { ...options, model: undefined, by: 'limit' });
  return { ...spending, meters, byLimit, subscriptions };
}

export async function run(args: RecommendArguments): Promise<void> {
  const { apply, undo, scope = 'user', current, levers, billing } = args;
  if (apply && undo) throw new InputError('--apply and --undo are opposites. Use one.');
  if (args.scope && !apply && !undo)
    throw new InputError('--scope chooses the file for --apply or --undo. Add one of them.');
  if (undo) return (await import('../apply.js')).undoAdvice(scope);

  const check = apply ? await (await import('../apply.js')).prepareToApply(scope) : undefined;
  const options = await historyOptions(args);
  const isPage = formatOf(args) === 'html';
  const { trace: chosen, whole } = await loadHistory(args, { sources: isPage });
  if (apply && chosen.synthetic)
    throw new InputError('The demo is not your work, so its advice is not applied. Run --apply on your own history.');
  // No scope suits a team, and applying says so.
  if (apply && !hasSeveralPeople(chosen)) requireRightEvidence(args);
  const trace = scope === 'user' ? chosen : projectHistory(chosen, args);
  // Advice that goes into this machine's settings starts from them, wherever its logs are.
  const settings = await settingsFor(trace, apply ? { ...args, paths: [] } : args);
  const isExplained = isPage || args.explain === true;
  const isData = formatOf(args) === 'json' || (formatOf(args) === 'csv' && hasSeveralPeople(trace));
  const detail = isPage ? 'page' : isExplained || isData ? 'full' : 'screen';
  const advice = advise(trace, { ...options, current, levers, billing, detail }, settings);
  const recommendations = advice.map(({ recommendation }) => recommendation);
  const write = check?.(advice);
  const spending = isPage ? spendingIn(trace, recommendations[0].period, { ...options, billing }) : undefined;
  const wantsRollouts = detail !== 'screen' || recommendations.some(({ evidence }) => evidence?.people);
  const rollouts = wantsRollouts ? await rolloutsFor(advice, args.paths.length === 0 || apply === true, isPage) : [];
  const applying = apply ? 'now' : args.demo ? 'never' : isPartial(args) ? 'with a scope' : 'plainly';
  const track = args.paths.length === 0 && !args.demo ? await reasonToTrack(chosen, recommendations) : undefined;
  await emit(
    { recommendations, rollouts, spending },
    (shown, showsNames) =>
      recommendReport(shown, {
        applying,
        track,
        showsNames,
        isExplained,
        words: wordsOfThisRun(ADVICE_OPTIONS, args, showsNames),
      }),
    args,
    whole,
  );
  write?.();
}
