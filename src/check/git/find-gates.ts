import { basename, dirname, isAbsolute, relative, resolve, sep } from 'node:path';
import picomatch from 'picomatch';
import { parseDocument } from 'yaml';
import { matching } from '../../settings/globs.js';
import { type Files, isWithin } from '../../settings/surroundings.js';
import { InputError } from '../../support/errors.js';
import { listSome } from '../../support/format.js';
import { realPath } from '../../support/output-guard.js';
import type { Change } from './change.js';
import { gitList } from './commands.js';

const USUAL_GATES = 'compactsim*.yaml';

/** A damaged file counts as a scenario, so that its error is reported. */
function mayBeScenario(path: string, files: Files): boolean {
  const document = parseDocument(files.read(path) ?? '');
  return document.errors.length > 0 || ['version', 'workload', 'budget'].some((key) => document.has(key));
}

function isScenario(path: string, files: Files): boolean {
  const document = parseDocument(files.read(path) ?? '');
  return document.has('version') && ['workload', 'variants'].some((key) => document.has(key));
}

/** The files with a gate's usual name, in a folder and below it. Asking git is quick, and leaves out what it ignores. */
function usualGates(folder: string, { base }: Change): string[] {
  const isNamed = picomatch(USUAL_GATES);
  const inTree = gitList(['ls-files', '-z', '--cached', '--others', '--exclude-standard', '--', '*.yaml'], folder);
  const paths = [...base.paths(), ...inTree.map((name) => resolve(folder, name))].filter(
    (path) =>
      isNamed(basename(path)) && isWithin(folder, path) && !relative(folder, path).split(sep).includes('node_modules'),
  );
  const depthOf = (path: string): number => path.split(sep).length;
  return [...new Set(paths)].sort().sort((a, b) => depthOf(a) - depthOf(b));
}

/** Finds the scenario files before and after a change, and refuses a rename that would leave a gate unchecked. */
export function findGates(
  given: readonly string[],
  folder: string,
  change: Change,
): { inBase: string[]; onceMerged: string[] } {
  const { ref, base, merged } = change;
  const patterns = given.map((path) => (isAbsolute(path) ? realPath(path) : path));
  const usual = given.length > 0 ? [] : usualGates(folder, change);
  const [inBase, onceMerged] = [base, merged].map((files) => [
    ...new Set(patterns.flatMap((pattern) => matching(pattern, { folder, files }))),
    ...usual.filter((path) => files.exists(path) && mayBeScenario(path, files)),
  ]);
  const unmatched = patterns.find((pattern) =>
    [base, merged].every((files) => matching(pattern, { folder, files }).length === 0),
  );
  if (unmatched !== undefined || inBase.length + onceMerged.length === 0)
    throw new InputError(
      `No scenario matches ${unmatched ?? USUAL_GATES}, here or in ${ref}. Check the path, or write a first gate with compactsim init.`,
    );

  const added = onceMerged.filter((path) => !inBase.includes(path));
  // A gate that remains in another folder guards another part of the repository, so it was not renamed.
  const isReplaced = (path: string): boolean =>
    !merged.exists(path) || (inBase.length === 0 && added.some((one) => dirname(one) === dirname(path)));
  const replaced = (added.length > 0 ? base.yamlFilesWith('workload') : []).filter(
    (path) => !inBase.includes(path) && isReplaced(path) && isScenario(path, base),
  );
  if (replaced.length > 0) {
    const names = (paths: string[]): string => listSome(paths.map((path) => relative(folder, path)));
    throw new InputError(
      `${ref} has its gate in ${names(replaced)}, and not in ${names(added)}. Name both, until the new name has been merged.`,
    );
  }
  return { inBase, onceMerged };
}
