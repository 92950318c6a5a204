import { audit } from '../../history/analyse.js';
import { auditReport } from '../../report/audit/report.js';
import { type HistoryArguments, historyOptions, loadHistory, settingsFor } from '../history.js';
import type { Arguments, AUDIT_OPTIONS } from '../options.js';
import { emit, formatOf } from '../output.js';

export async function run(args: HistoryArguments & Arguments<typeof AUDIT_OPTIONS>): Promise<void> {
  const { by, session, model } = args;
  const options = await historyOptions(args);
  const isPage = formatOf(args) === 'html';
  const trace = await loadHistory(args, { sources: by === 'source' || session !== undefined || (isPage && !by) });
  const result = audit(trace, {
    ...options,
    by: by ?? (isPage ? 'source' : undefined),
    session,
    settings: await settingsFor(trace, args),
  });
  await emit(
    result,
    (shown, showsNames) =>
      auditReport(shown, { by, isOfSession: session !== undefined, repricedAs: model, showsNames }),
    args,
  );
}
