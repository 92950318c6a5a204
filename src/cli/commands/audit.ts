import { audit } from '../../history/analyse.js';
import { auditReport } from '../../report/audit/report.js';
import { type HistoryArguments, historyOptions, loadHistory, settingsFor } from '../history.js';
import type { Arguments, AUDIT_OPTIONS } from '../options.js';
import { emit, formatOf } from '../output.js';

export async function run(args: HistoryArguments & Arguments<typeof AUDIT_OPTIONS>): Promise<void> {
  const { by, session, model, demo } = args;
  const options = await historyOptions(args);
  const wanted = by ?? (formatOf(args) === 'html' ? 'source' : undefined);
  const { trace } = await loadHistory(args, { sources: wanted === 'source' || session !== undefined });
  const result = audit(trace, {
    ...options,
    by: wanted,
    session,
    names: args.names || process.stderr.isTTY,
    settings: await settingsFor(trace, args),
  });
  const isChosen = [args.paths[0], args.since, args.until, args.project, args.person].some((one) => one !== undefined);
  await emit(
    result,
    (shown, showsNames) =>
      auditReport(shown, {
        by,
        isOfSession: session !== undefined,
        repricedAs: model,
        showsNames,
        demo,
        isChosen,
        foldsSmallRows: formatOf(args) === 'table',
      }),
    args,
  );
}
