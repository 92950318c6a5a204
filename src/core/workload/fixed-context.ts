import { max, min, sum } from 'd3-array';
import { tokensIn } from '../../pricing/text-size.js';
import type { ContextChange } from '../config/config.js';
import type { Profile } from '../replay/profile.js';
import { splitPart } from '../trace/trace.js';
import {
  compactionFinder,
  EXPIRED,
  MISSED,
  type Workload,
  type WorkThread,
  withCopies,
  workThread,
} from './workload.js';

/**
 * The most instructions or skills that any session can have had. They follow the tools and the system prompt, so they
 * are not in the shortest start that a new session found in the cache.
 */
export function mostRemovableTokens({ steps, threads }: Workload): number {
  const main = threads.filter(({ subagent }) => !subagent);
  const sharedTokens = min(main, ({ start }) => steps.cacheMark[start] || undefined) ?? 0;
  return Math.max(0, (max(main, ({ prefixTokens }) => prefixTokens) ?? Infinity) - sharedTokens);
}

/** Tokens that one thread gains, by whether they are written again after a compaction or stay cached. */
function changeFor(
  thread: WorkThread,
  model: string,
  change: ContextChange,
  profile: Profile,
): { rewritten: number; cached: number } {
  const { instructionTokens = 0, withoutParts = [] } = change;
  const removed = (isToolDefinition: boolean): number => {
    const parts = withoutParts.filter((part) => (splitPart(part)[0] === 'tools') === isToolDefinition);
    return tokensIn(
      sum(parts, (part) => thread.recorded?.loaded?.[part]),
      'text',
      model,
    );
  };
  // A server's names and instructions reach a context as the listing of skills does.
  const skillTokens = (change.skillTokens ?? 0) - (withoutParts.length && removed(false));
  const toolTokens = (change.toolTokens ?? 0) - (withoutParts.length && removed(true));
  const getsInstructions = !profile.selfContainedAgents?.types.includes(thread.recorded?.agentType ?? '');
  const cached = Math.max(toolTokens, -thread.prefixTokens);
  return {
    cached,
    rewritten: Math.max((getsInstructions ? instructionTokens : 0) + skillTokens, -thread.prefixTokens - cached),
  };
}

/** The same work with a larger or smaller fixed context. Tool definitions come first in a prompt, so sessions share them. */
export function withContext(original: Workload, change: ContextChange, profile: Profile): Workload {
  const workload =
    change.toolTokens || change.withoutParts
      ? withCopies(original, 'growth', 'cacheMark')
      : withCopies(original, 'growth');
  const { growth, cacheMark, flags } = workload.steps;
  const events = new Map(original.events);
  const compactionsIn = compactionFinder(original);
  const threads = workload.threads.map((thread) => {
    const { rewritten, cached } = changeFor(
      thread,
      workload.models[workload.steps.model[thread.start]].model,
      change,
      profile,
    );
    const extra = rewritten + cached;
    if (rewritten === 0 && cached === 0) return thread;
    const shared = (tokens: number): number => tokens && Math.max(0, tokens + cached);
    growth[thread.start] += extra;
    for (let step = thread.start; cached !== 0 && step < thread.end; step++)
      if (step === thread.start || flags[step] & (MISSED | EXPIRED)) cacheMark[step] = shared(cacheMark[step]);
    for (const [step, event] of compactionsIn(thread)) {
      events.set(step, {
        ...event,
        landingTokens: Math.max(0, event.landingTokens + extra),
        landingCachedTokens: shared(event.landingCachedTokens),
      });
    }
    return workThread({
      ...thread,
      prefixTokens: thread.prefixTokens + extra,
      addedToolTokens: (thread.addedToolTokens ?? 0) + cached,
    });
  });
  return { ...workload, threads, events };
}
