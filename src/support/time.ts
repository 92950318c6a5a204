export const DAY_SECONDS = 86_400;

/** Whole days since 1970, in UTC. */
export function dayOf(epochSeconds: number): number {
  return Math.floor(epochSeconds / DAY_SECONDS);
}
