import { sort } from 'd3-array';
import type { SkippedFile } from '../ingest/read-file.js';
import { listSome, plural } from '../support/format.js';

/**
 * One line about the files that no total includes. A reason can quote its file, so it is hidden along with the
 * path, unless nothing else was read (`isAll`) and the run is about to fail for that reason.
 */
export function skippedLine(
  files: readonly SkippedFile[],
  { showsNames, isAll }: { showsNames: boolean; isAll: boolean },
): string {
  const [first, ...others] = sort(
    files,
    ({ isKnownLog }) => !isKnownLog,
    ({ path }) => path,
  );
  const rest = others.length > 0 ? `, and ${listSome(others.map(({ path }) => path))}` : '';
  if (showsNames) return `Skipped ${first.path} (${first.reason})${rest}.`;
  const reason = first.isKnownLog || isAll ? ` (${others.length > 0 ? 'for one, ' : ''}${first.reason})` : '';
  return `Skipped ${plural(files.length, 'file')} that could not be read${reason}. Add --names to see which.`;
}
