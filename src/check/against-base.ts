import { existsSync, readFileSync } from 'node:fs';
import { dirname, isAbsolute, relative, resolve, sep } from 'node:path';
import { STDIN } from '../ingest/discover.js';
import type { Layer } from '../scenario/language/layers.js';
import { type LoadOptions, loadScenario } from '../scenario/language/load.js';
import { measure } from '../scenario/measure.js';
import { resultOf, VariantBuilder } from '../scenario/run.js';
import { matching } from '../settings/globs.js';
import { DISK, type Files, isWithin } from '../settings/surroundings.js';
import { InputError } from '../support/errors.js';
import { listSome } from '../support/format.js';
import { guard, realPath } from '../support/output-guard.js';
import { failuresOf, requireSound, standingOf } from './budget.js';
import { GitRef } from './git.js';
import { changedInputs, inputsOf } from './inputs.js';
import { type Judge, remedyFor } from './remedy.js';
import {
  type CheckedScenario,
  type CheckedVariant,
  type CheckResult,
  type Comparison,
  changedUnpriced,
  increaseOf,
  perMonth,
  ROUNDING_USD,
} from './result.js';

const DEFAULT_GATES = 'compactsim*.yaml';
/** Past this many changed files, the rest are priced together. */
const MAX_FILES_PRICED = 20;

const shown = (ref: GitRef, path: string): string => relative(ref.root, path).replaceAll(sep, '/');

/** The base's files, with some taken from the working tree. */
function mixed(ref: GitRef, taken: ReadonlySet<string>): Files {
  const sideOf = (path: string): Files => (taken.has(path) ? DISK : ref);
  const added = (folder: string): string[] =>
    [...taken].flatMap((path) =>
      path !== folder && isWithin(folder, path) ? relative(folder, path).split(sep)[0] : [],
    );
  return {
    read: (path) => sideOf(path).read(path),
    exists: (path) => sideOf(path).exists(path) || added(path).length > 0,
    list: (folder) => [...new Set([...ref.list(folder), ...added(folder)])].sort(),
    real: (path) => (taken.has(path) ? path : ref.real(path)),
  };
}

function noting(files: Files, paths: Set<string>): Files {
  return { ...files, read: (path) => files.read(paths.add(path) && path) };
}

const sameText = (a: string | undefined, b: string | undefined): boolean =>
  a?.replaceAll('\r\n', '\n') === b?.replaceAll('\r\n', '\n');

async function checkVariant(
  ref: GitRef,
  builder: VariantBuilder,
  { name, layers }: { name: string; layers: Layer[] },
): Promise<{ checked: CheckedVariant; ignored: string[] }> {
  const read = new Set<string>();
  const old = await builder.variant(layers, noting(ref, read));
  const now = await builder.variant(layers, noting(DISK, read));
  const [before, after] = [old, now].map((variant) => measure(variant).measurement);
  for (const [variant, measurement] of [
    [old, before],
    [now, after],
  ] as const)
    requireSound(`The variant "${name}" of "${builder.scenario.name}"`, variant, measurement);
  const budget = old.keys.budget ?? {};
  const result = resultOf(name, now, after);
  const increase = increaseOf(before, after);
  const baseline: Comparison = {
    ...increase,
    increaseUsdPerMonth: perMonth(after, increase.increasePercent),
    priceChangeUsd: 0,
    changedInputs: changedInputs(inputsOf(old, resultOf(name, old, before)), inputsOf(now, result)),
    unpriced: changedUnpriced(old.fromFiles.unpriced, now.fromFiles.unpriced),
    byFile: [],
  };
  const standing = standingOf(old, before, budget);
  const failures = failuresOf(budget, standingOf(now, after, budget), baseline, standing);
  const passes: Judge = (variant, rules) => {
    const { measurement } = measure(variant, rules);
    return (
      failuresOf(
        budget,
        standingOf(variant, measurement, budget),
        { ...increaseOf(before, measurement), unpriced: [] },
        standing,
      ).length === 0
    );
  };

  const changed =
    increase.increasePercent === 0 ? [] : [...read].filter((path) => !sameText(ref.read(path), DISK.read(path)));
  let lastUsd = before.usd;
  for (const [i, path] of changed.slice(0, MAX_FILES_PRICED).entries()) {
    const isLast = i === Math.min(changed.length, MAX_FILES_PRICED) - 1;
    const { usd } = isLast
      ? after
      : measure(await builder.variant(layers, mixed(ref, new Set(changed.slice(0, i + 1))))).measurement;
    const others = isLast ? changed.length - i - 1 : 0;
    if (Math.abs(usd - lastUsd) > ROUNDING_USD)
      baseline.byFile.push({ path: shown(ref, path) + (others > 0 ? ` and ${others} more` : ''), usd: usd - lastUsd });
    lastUsd = usd;
  }
  baseline.byFile.sort((a, b) => b.usd - a.usd);
  if (!passes(now)) {
    const dearer = baseline.byFile.filter(({ usd }) => usd > 0).map(({ path }) => path);
    baseline.remedy =
      (await remedyFor(builder, now, passes, old.agent.instructionBytes)) ??
      `Take back the change to ${listSome(dearer)}.`;
  }
  const ignored = (now.fromFiles.inForce?.ignored ?? []).map((text) => text.replaceAll(ref.root + sep, ''));
  return { checked: { ...result, passed: failures.length === 0, failures, baseline }, ignored };
}

function isGate(text: string | undefined): boolean {
  return /^\s*"?version"?:/m.test(text ?? '') && /\bworkload\b/.test(text ?? '');
}

/** Prices the ref's setup and the working tree's on the ref's own work, prices and budget, which no change can loosen. */
export async function checkAgainstBase(
  given: readonly string[],
  base: string,
  options: LoadOptions,
): Promise<CheckResult> {
  const folder = realPath(process.cwd());
  const ref = new GitRef(base, folder);
  try {
    const patterns =
      given.length > 0 ? given.map((path) => (isAbsolute(path) ? realPath(path) : path)) : [DEFAULT_GATES];
    const [inBase, inTree] = [ref, DISK].map((files) => [
      ...new Set(patterns.flatMap((pattern) => matching(pattern, { folder, files }))),
    ]);
    const lost = patterns.find((pattern) =>
      [ref, DISK].every((files) => matching(pattern, { folder, files }).length === 0),
    );
    const elsewhere = inBase.length > 0 ? [] : ref.yamlFilesWith('budget').filter((path) => isGate(ref.read(path)));
    if (elsewhere.length > 0) {
      const names = elsewhere.map((path) => relative(folder, path));
      throw new InputError(
        `${base} has its gate in ${listSome(names)}, and not in ${listSome(patterns)}. Name both, until the new name has been merged.`,
      );
    }
    if (lost !== undefined)
      throw new InputError(
        `No file matches ${lost}, here or in ${base}. Check the path, or write a first gate with compactsim init.`,
      );

    const gateFiles = new Set([...inBase, ...inTree]);
    const read = (path: string): string => {
      gateFiles.add(resolve(folder, path));
      const text = ref.read(resolve(folder, path));
      if (text === undefined) throw new InputError(`${base} has no ${path}. Merge that file first.`);
      return text;
    };
    const scenarios: CheckedScenario[] = [];
    for (const path of inBase) {
      const scenario = { ...loadScenario(relative(folder, path), { ...options, read }), folder: dirname(path) };
      const tracePaths = (traces: string[]): string[] =>
        traces.flatMap((pattern) => {
          if (pattern === STDIN) return pattern;
          const [own, now] = [ref, DISK].map((files) => matching(pattern, { folder: scenario.folder, files }));
          if (own.length === 0)
            throw new InputError(`${base} has no file that matches ${pattern}. Merge the trace first.`);
          for (const one of [...own, ...now].filter((other) => isWithin(ref.root, other))) gateFiles.add(one);
          return own.map((one) => ref.extract(one));
        });
      const builder = new VariantBuilder(scenario, { isLenient: true, tracePaths });
      const each = [];
      for (const source of scenario.variants) each.push(await checkVariant(ref, builder, source));
      scenarios.push({
        name: scenario.name,
        variants: each.map(({ checked }) => checked),
        removedVariants: [],
        ignored: [...new Set(each.flatMap(({ ignored }) => ignored))],
      });
    }
    const gateChanges = [...gateFiles].flatMap((path): CheckResult['gateChanges'] => {
      guard(path);
      const [old, now] = [ref.bytes(path), existsSync(path) ? readFileSync(path) : undefined];
      return sameText(old?.toString('latin1'), now?.toString('latin1'))
        ? []
        : [{ path: shown(ref, path), change: !old ? 'added' : now ? 'changed' : 'deleted' }];
    });
    return {
      passed: scenarios.every(({ variants }) => variants.every(({ passed }) => passed)),
      updated: false,
      base,
      gateChanges,
      scenarios,
    };
  } finally {
    ref.close();
  }
}
