import { greatest } from 'd3-array';
import { type Breakdown, dearestFirst } from './breakdown.js';

/** A part of the bill that a setting can change. */
export interface Conclusion {
  what: 'conversation' | 'fixed context' | 'pauses' | 'misses' | 'subagents' | 'compactions';
  usd: number;
  /** The levers that change this cost and that the client offers. */
  levers: string[];
  /** For a subscriber, its share of all that was taken from their limits. */
  limitPercent?: number;
}

const MOST_CONCLUSIONS = 3;

/** The parts of a bill that can be changed, dearest first. They don't overlap: all but subagents are of main threads. */
export function conclusionsOf(
  { inMain, byKind }: Breakdown,
  unloggedSummaryUsd: number,
  levers: readonly string[],
): Conclusion[] {
  const all: Conclusion[] = [
    { what: 'conversation', usd: inMain.conversationUsd, levers: ['window'] },
    { what: 'fixed context', usd: inMain.prefixUsd, levers: ['skills', 'tools', 'instructions'] },
    { what: 'pauses', usd: inMain.expiry, levers: levers.includes('ttl') ? ['ttl', 'idle'] : ['window'] },
    // No setting stops a miss, but a smaller context makes each one cheaper.
    { what: 'misses', usd: inMain.otherMisses, levers: ['window'] },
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

/** The dearest few, and whichever takes most from a subscriber's limits. */
export function mainConclusions(all: readonly Conclusion[]): Conclusion[] {
  const heaviest = greatest(all, ({ limitPercent }) => limitPercent);
  return all.filter((one, i) => i < MOST_CONCLUSIONS || one === heaviest);
}
