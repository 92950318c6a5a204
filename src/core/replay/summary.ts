import { MAX_ROUND_TOKENS, REMOVED, type RecordedCompaction } from '../workload/workload.js';
import type { Context, Edit, SummaryRequest } from './policy.js';

export function cachedPrefix({ assumptions, thread }: Context): number {
  return Math.min(
    thread.prefixTokens,
    Math.max(0, assumptions.cachedPrefixTokens[thread.subagent ? 'subagent' : 'main'] + (thread.addedToolTokens ?? 0)),
  );
}

/** The oldest step that fits in the newest `tokens` of the context. */
export function firstStepWithin({ workload, thread, step, firstStep }: Context, tokens: number): number {
  const { growth, flags } = workload.steps;
  let first = Math.min(step + 1, thread.end);
  for (let left = tokens; first > firstStep; first--) {
    if (!(flags[first - 1] & REMOVED)) left -= growth[first - 1];
    if (left < 0) break;
  }
  return first;
}

function requestFor(context: Context, summarisedTokens: number, outputTokens: number): SummaryRequest {
  const { assumptions, profile, workload, step, firstStep } = context;
  // Leaving out the last round also moves the cache mark back by one round.
  const uncachedRound =
    profile.keepsLastRound && step - 1 >= firstStep ? Math.max(0, workload.steps.growth[step - 1]) : 0;
  return {
    count: profile.uncachedSummaryRequests,
    promptTokens: summarisedTokens + assumptions.instructionTokens,
    cacheableTokens: Math.max(0, summarisedTokens - uncachedRound),

    outputTokens,
    model: assumptions.summaryModel,
  };
}

/**
 * Replaces the conversation with a summary. Between turns the new round has not been sent yet, so it is
 * kept whole, as it always is by some clients.
 */
export function summaryEdit(context: Context, betweenTurns = false): Edit {
  const { assumptions, profile, thread, tokens, roundTokens, limitTokens } = context;
  const round = betweenTurns || profile.keepsLastRound ? Math.min(roundTokens, MAX_ROUND_TOKENS) : 0;
  const conversation = Math.max(0, tokens - thread.prefixTokens);
  const { tokens: tailTokens = 0, ofContext = 0, ofLimit = 0 } = assumptions.tail ?? {};
  const tail = Math.min(conversation, Math.max(round, tailTokens, ofContext * conversation, ofLimit * limitTokens));
  return {
    tokens: assumptions.landingTokens ?? thread.prefixTokens + assumptions.summaryTokens + tail,
    unchangedTokens: cachedPrefix(context),
    sharedPrefix: true,
    summary: requestFor(context, tokens - tail, assumptions.summaryOutput),
    firstStep: firstStepWithin(context, tail),
    rediscoveryShare: 1,
    waitSeconds: assumptions.seconds,
  };
}

/** A compaction from the history, landing where it did. What followed it is already in the steps. */
export function recordedEdit(context: Context, event: RecordedCompaction): Edit {
  const summarised = context.tokens - (context.profile.keepsLastRound ? context.roundTokens : 0);
  return {
    tokens: event.landingTokens,
    unchangedTokens: event.landingCachedTokens,
    sharedPrefix: true,
    summary: requestFor(context, summarised, event.summaryOutput ?? context.assumptions.summaryOutput),
    firstStep: context.step + 1,
    rediscoveryShare: 0,

    atSeconds: event.idleSeconds,
    waitSeconds: event.durationSeconds ?? context.assumptions.seconds,
  };
}
