import { greatest, groups, sum } from 'd3-array';
import { type Breakdown, dearestFirst } from './breakdown.js';
import type { MissKind, MissRow } from './misses.js';
import { missKey } from './misses.js';

/** A part of the bill that a setting can change. Misses come with their cause. */
export interface Conclusion extends Partial<MissKind> {
  what: 'conversation' | 'fixed context' | 'pauses' | 'misses' | 'subagents' | 'compactions';
  usd: number;
  /** The levers that change this cost and that the client offers. */
  levers: string[];
  /** For a subscriber, its share of all that was taken from their limits. */
  limitPercent?: number;
}

const MOST_CONCLUSIONS = 3;

/** Misses that one change would stop are one part. Those of a command have its name, since each command is a change. */
function missConclusions(rows: readonly MissRow[]): Conclusion[] {
  const parts = rows.map(({ cause, through, hint, name, usd }) => ({
    cause,
    through,
    hint,
    name: cause === 'model' ? name : undefined,
    usd,
  }));
  return groups(parts, missKey).map(([, same]) => {
    const [{ through }] = same;
    // Where no setting stops a miss, a smaller context still makes each one cheaper.
    const lever = through === 'command' ? 'command-model' : through === 'server tools' ? 'tools' : 'window';
    return { what: 'misses', ...same[0], usd: sum(same, ({ usd }) => usd), levers: [lever] };
  });
}

/** The parts of a bill that can be changed, dearest first. They don't overlap: all but subagents are of main threads. */
export function conclusionsOf(
  { inMain, missesInMain, byKind }: Breakdown,
  unloggedSummaryUsd: number,
  levers: readonly string[],
): Conclusion[] {
  const all: Conclusion[] = [
    { what: 'conversation', usd: inMain.conversationUsd, levers: ['window'] },
    { what: 'fixed context', usd: inMain.prefixUsd, levers: ['skills', 'tools', 'instructions'] },
    { what: 'pauses', usd: inMain.expiry, levers: levers.includes('ttl') ? ['ttl', 'idle'] : ['window'] },
    ...missConclusions([...missesInMain.values()]),
    { what: 'subagents', usd: byKind.get('subagent')?.usd ?? 0, levers: ['subagent-model', 'subagent-ttl'] },
    {
      what: 'compactions',
      usd: inMain.rewrites + (byKind.get('summary')?.usd ?? 0) + unloggedSummaryUsd,
      levers: ['window'],
    },
  ];
  return dearestFirst(all)
    .map((one) => ({ ...one, levers: one.levers.filter((name) => levers.includes(name)) }))
    .filter((one) => one.usd > 0 && one.levers.length > 0);
}

/** The dearest few, and whichever takes most from a subscriber's limits. Of the causes of misses, only the dearest counts. */
export function mainConclusions(parts: readonly Conclusion[]): Conclusion[] {
  const dearestMiss = parts.find(({ what }) => what === 'misses');
  const all = parts.filter((one) => one.what !== 'misses' || one === dearestMiss);
  const heaviest = greatest(all, ({ limitPercent }) => limitPercent);
  return all.filter((one, i) => i < MOST_CONCLUSIONS || one === heaviest);
}
