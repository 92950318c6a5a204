import { audit } from '../../history/analyse.js';
import { auditReport } from '../../report/audit/report.js';
import { InputError } from '../../support/errors.js';
import { wordsOfThisRun } from '../command-line.js';
import { type HistoryArguments, historyOptions, loadHistory, settingsFor } from '../history.js';
import { ADVICE_OPTIONS, type Arguments, type AUDIT_OPTIONS } from '../options.js';
import { emit, formatOf } from '../output.js';

export async function run(args: HistoryArguments & Arguments<typeof AUDIT_OPTIONS>): Promise<void> {
  const { 'group-by': groupBy, by = groupBy === undefined ? undefined : 'group', session, model } = args;
  if (by === 'group' && !groupBy) throw new InputError('Name the attribute to group by, as in --group-by department.');
  const options = await historyOptions(args);
  const wanted = by ?? (formatOf(args) === 'html' ? 'source' : undefined);
  const { trace, whole } = await loadHistory(args, { sources: wanted === 'source' || session !== undefined, groupBy });
  if (groupBy && trace.threads.every(({ group }) => group === undefined))
    throw new InputError(
      `No call in these logs has the attribute "${groupBy}". Only OpenTelemetry logs have attributes, and letter case counts. A client sends those in its OTEL_RESOURCE_ATTRIBUTES.`,
    );
  const result = audit(trace, {
    ...options,
    by: wanted,
    session,
    billing: args.billing,
    names: args.names || process.stderr.isTTY,
    settings: await settingsFor(trace, args),
  });
  await emit(
    result,
    (shown, showsNames) =>
      auditReport(shown, {
        by,
        isOfSession: session !== undefined,
        repricedAs: model,
        showsNames,
        words: wordsOfThisRun(ADVICE_OPTIONS, args, showsNames),
        foldsSmallRows: formatOf(args) === 'table',
      }),
    args,
    whole,
  );
}
