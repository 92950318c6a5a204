import { isClaude } from '../../../pricing/model-id.js';
import { noTokens, usdOf } from '../../../pricing/tokens.js';
import { EXPIRED, MISSED, type Workload, WRITE_BITS, withCopies } from '../../workload/workload.js';
import { lifetimeSeconds, recordedRule, TTL_SECONDS } from '../cache.js';
import type { Policy } from '../policy.js';
import { SAFE_SHARE_OF_TTL } from './idle.js';
import { policyKind } from './kind.js';

/** Reads the cache before it expires, so that a pause costs a few reads and no rewrite. */
export const keepWarm = policyKind({
  key: 'keepWarm',
  description: 'Renew the cache during a pause',
  options: {
    pings: { unit: 'count', usual: 4 },
    every: { unit: 'seconds', usual: ({ cacheSeconds }) => cacheSeconds * SAFE_SHARE_OF_TTL },
  },
  create: ({ pings, every }) => ({
    name: 'keepWarm',
    needs: ['gaps'],
    thresholds: () => ({ pauseSeconds: every }),
    pings: ({ thread }) => (thread.subagent ? undefined : { everySeconds: every, most: Math.floor(pings) }),
  }),
});

/** A recorded hit after the cache's lifetime was the client's warming at work. Without that, it had expired. */
function withoutRecordedWarming(original: Workload): Workload {
  const workload = withCopies(original, 'flags', 'cacheMark');
  const { flags, cacheMark, gapSeconds } = workload.steps;
  for (const { start, end } of workload.threads) {
    for (let step = start + 1; step < end; step++) {
      const wasHit = flags[step - 1] & WRITE_BITS && !(flags[step] & (EXPIRED | MISSED));
      if (!wasHit || gapSeconds[step] <= lifetimeSeconds(recordedRule(flags[step - 1]))) continue;
      flags[step] |= EXPIRED;
      cacheMark[step] = 0;
    }
  }
  return workload;
}

/** The cache warming built into a client. It applies only to Claude, whose cache lifetime the client knows. */
export const CLIENT_WARMING: Policy = {
  name: 'warming',
  transform: withoutRecordedWarming,
  thresholds: (_, __, model) => (isClaude(model) ? { pauseSeconds: TTL_SECONDS['5m'] * SAFE_SHARE_OF_TTL } : {}),
  pings({ profile: { warming }, rates, tokens, roundTokens, cacheSeconds }, betweenTurns) {
    if (!warming || !rates) return undefined;
    const [readUsd, writeUsd] = ['cacheRead', 'cacheWrite5m'].map((name) =>
      usdOf({ ...noTokens(), [name]: tokens - roundTokens }, rates),
    );
    if ((betweenTurns ? warming.idleChance : 1) * (writeUsd - readUsd) - readUsd < warming.leastSavingUsd)
      return undefined;
    const everySeconds = cacheSeconds * SAFE_SHARE_OF_TTL;
    return { everySeconds, most: Math.floor((betweenTurns ? warming.idleSeconds : warming.runSeconds) / everySeconds) };
  },
};
