import { recommend } from '../../core/plan/recommend.js';
import { recommendReport } from '../../report/recommend.js';
import { InputError } from '../../support/errors.js';
import { type HistoryArguments, loadHistory, settingsFor, studyOptions } from '../history.js';
import type { Arguments, RECOMMEND_OPTIONS } from '../options.js';
import { emit } from '../output.js';

export async function run(args: HistoryArguments & Arguments<typeof RECOMMEND_OPTIONS>): Promise<void> {
  const { apply, undo, scope = 'user', current } = args;
  if (apply && undo) throw new InputError('--apply and --undo are opposites. Use one.');
  if (args.scope && !apply && !undo)
    throw new InputError('--scope chooses the file for --apply or --undo. Add one of them.');
  if (undo) return (await import('../apply.js')).undoAdvice(scope);

  const applyAdvice = apply ? (await import('../apply.js')).prepareToApply(scope) : undefined;
  const options = await studyOptions(args);
  const trace = await loadHistory(args);
  if (apply && trace.synthetic)
    throw new InputError('The demo is not your work, so its advice is not applied. Run --apply on your own history.');
  const advice = recommend(trace, {
    ...options,
    current,
    settings: await settingsFor(trace, args, scope === 'user' ? undefined : process.cwd()),
  });
  await emit((names) => recommendReport(advice, names), args);
  applyAdvice?.(advice);
}
