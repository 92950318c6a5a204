import { entryOf } from './collections.js';

/** Every thread asks about one of the same few versions. */
const knownParts = new Map<string, number[]>();
const partsOf = (version: string): number[] => entryOf(knownParts, version, () => version.split('.').map(Number));

/** Whether a version such as 2.1.358 is `least` or later. False for an unknown version. */
export function isAtLeast(version: string | undefined, least: string): boolean {
  const given = partsOf(version ?? '0');
  const wanted = partsOf(least);
  const differs = wanted.findIndex((part, i) => part !== given[i]);
  return differs < 0 || given[differs] > wanted[differs];
}
