import { formatWindow } from '../../../support/format.js';
import type { PlanLever } from './lever.js';

const FLOORS = [100_000, 150_000, 200_000, 300_000];

export const idleFloor: PlanLever = {
  name: 'idle',
  isFor: ({ idle }) => idle !== undefined,
  key: 'idle',
  threads: 'main',
  values: ({ work, limitTokens }) => [
    ...FLOORS.filter((floor) => floor >= (work.profile.idle?.leastTokens ?? Infinity) && floor < limitTokens),
    'off',
  ],
  worksUnder: (config) => config.ttl === undefined || config.ttl === '1h',
  reaches({ start, end, afterEnd, recorded }, work) {
    const pause = work.profile.idle?.afterSeconds ?? Infinity;
    const { gapSeconds } = work.workload.steps;
    return (
      !recorded?.headless &&
      ((afterEnd?.openSeconds ?? 0) > pause || gapSeconds.subarray(start, end).some((gap) => gap > pause))
    );
  },
  noun: 'size for compacting idle sessions',
  describe: (value) =>
    typeof value === 'number' ? `Compact idle sessions from ${formatWindow(value)}` : 'Stop compacting idle sessions',
  show: (value) => (typeof value === 'number' ? formatWindow(value) : value),
};
