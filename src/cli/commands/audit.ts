import { audit } from '../../history/analyse.js';
import { auditReport } from '../../report/audit.js';
import { type HistoryArguments, loadHistory, settingsFor, studyOptions } from '../history.js';
import { emit } from '../output.js';

export async function run(args: HistoryArguments): Promise<void> {
  const options = await studyOptions(args);
  const trace = await loadHistory(args);
  const result = audit(trace, { ...options, settings: await settingsFor(trace, args) });
  await emit((names) => auditReport(result, names, args.model), args);
}
