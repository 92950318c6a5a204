import { relative, sep } from 'node:path';
import { measure } from '../../scenario/measure.js';
import type { Checkout } from '../../scenario/repository.js';
import type { Measurement } from '../../scenario/result.js';
import type { Variant } from '../../scenario/variant.js';
import { isWithin } from '../../settings/surroundings.js';
import type { Before, GateWork } from '../compare.js';
import { ROUNDING_USD } from '../result.js';
import { type Change, sameText } from './change.js';

/** Past this many changed files, the rest are priced together. */
const MAX_FILES_PRICED = 20;

/** The base's files, with the change made to only some of them. */
function partlyMerged({ base, merged }: Change, taken: readonly string[]): Checkout {
  const sideOf = (path: string): Checkout => (taken.includes(path) ? merged : base);
  const added = (folder: string): string[] =>
    taken.flatMap((path) => (path !== folder && isWithin(folder, path) ? relative(folder, path).split(sep)[0] : []));
  return {
    earlier: merged.earlier,
    read: (path, maxMegabytes) => sideOf(path).read(path, maxMegabytes),
    real: (path) => sideOf(path).real(path),
    isPrivate: (path) => sideOf(path).isPrivate?.(path) === true,
    exists: (path) => sideOf(path).exists(path) || added(path).length > 0,
    list: (folder) => [...new Set([...base.list(folder), ...added(folder)])].sort(),
  };
}

/** Prices each changed file on top of those before it, so that the files add up to the whole change. */
export async function splitByFile(
  { builder, layers }: GateWork,
  change: Change,
  pathsRead: string[],
  [before, after]: [Measurement, Measurement],
): Promise<Pick<Before, 'byFile' | 'toTakeBack'>> {
  const { base, merged } = change;
  const changed = pathsRead.filter(
    (path) => !sameText(base.read(path), merged.isPrivate?.(path) ? undefined : merged.read(path)),
  );
  const variantWith = (paths: string[]): Promise<Variant> => builder.variant(layers, partlyMerged(change, paths));
  const priced = after.usd === before.usd ? [] : changed.slice(0, MAX_FILES_PRICED);
  const costs: { paths: string[]; name: string; usd: number; usdPerMonth?: number }[] = [];
  let last = before;
  for (const [i, path] of priced.entries()) {
    const isLast = i === priced.length - 1;
    const cost = isLast ? after : measure(await variantWith(changed.slice(0, i + 1))).measurement;
    const paths = isLast ? changed.slice(i) : [path];
    // If a link still points where it did, name the file that it points to.
    const name = base.name(merged.real(path) === base.real(path) ? merged.real(path) : path);
    costs.push({
      paths,
      name: paths.length > 1 ? `${name} and ${paths.length - 1} more` : name,
      usd: cost.usd - last.usd,
      usdPerMonth: cost.usdPerMonth && cost.usdPerMonth - (last.usdPerMonth ?? 0),
    });
    last = cost;
  }
  const dearestFirst = costs.filter(({ usd }) => Math.abs(usd) > ROUNDING_USD).sort((a, b) => b.usd - a.usd);
  return {
    byFile: dearestFirst.map(({ name, usd, usdPerMonth }) => ({ path: name, usd, usdPerMonth })),
    async toTakeBack(passes) {
      let [kept, count] = [changed, 0];
      for (const { paths } of dearestFirst) {
        kept = kept.filter((path) => !paths.includes(path));
        if (++count === dearestFirst.length || passes(await variantWith(kept))) break;
      }
      return dearestFirst.slice(0, count).map(({ name }) => name);
    },
  };
}
