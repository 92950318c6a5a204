import { MAX_ROUND_TOKENS, REMOVED, type RecordedCompaction, STARTS_TURN } from '../workload/workload.js';
import type { Context, Edit, SummaryRequest } from './policy.js';
import type { Tail } from './profile.js';

export function cachedPrefix({ assumptions, thread }: Context): number {
  return Math.min(
    thread.prefixTokens,
    Math.max(0, assumptions.cachedPrefixTokens[thread.subagent ? 'subagent' : 'main'] + (thread.addedToolTokens ?? 0)),
  );
}

type Position = Pick<Context, 'workload' | 'thread' | 'step' | 'firstStep'>;

/** The newest steps that fit in `budget`: the oldest of them, and what they hold. */
function stepsWithin(
  { workload, thread, step, firstStep }: Position,
  budget: number,
): { first: number; tokens: number } {
  const { growth, flags } = workload.steps;
  let [first, tokens] = [Math.min(step + 1, thread.end), 0];
  for (; first > firstStep; first--) {
    const more = flags[first - 1] & REMOVED ? 0 : growth[first - 1];
    if (tokens + more > budget) break;
    tokens += more;
  }
  return { first, tokens };
}

/** The oldest step that fits in the newest `tokens` of the context. */
export function firstStepWithin(position: Position, tokens: number): number {
  return stepsWithin(position, tokens).first;
}

/**
 * What whole turns hold, with their tool results cut, from the first that the budget reaches into. If that began before
 * `firstStep`, it is the latest turn alone, or nothing if that did too.
 */
function turnsWithin({ workload, thread, step, firstStep }: Position, budget: number, resultTokens: number): number {
  const { growth, output, tools, flags } = workload.steps;
  let tokens = 0;
  let latestTurn: number | undefined;
  for (let at = Math.min(step, thread.end - 1); at >= Math.max(firstStep, thread.start + 1); at--) {
    if (flags[at] & REMOVED) continue;
    const startsTurn = (flags[at] & STARTS_TURN) !== 0;
    tokens += Math.max(
      0,
      startsTurn ? growth[at] : Math.min(growth[at], output[at - 1] + (tools[at - 1] || 1) * resultTokens),
    );
    if (startsTurn && tokens >= budget) return tokens;
    if (startsTurn) latestTurn ??= tokens;
  }
  return latestTurn ?? 0;
}

/** What a tail of a fixed size holds at a step. */
export function tailAt(position: Position, { tokens = 0, charactersPerToken, resultTokens }: Tail = {}): number {
  if (resultTokens !== undefined) return turnsWithin(position, tokens, resultTokens);
  return charactersPerToken ? stepsWithin(position, tokens).tokens : tokens;
}

function requestFor(context: Context, summarisedTokens: number, outputTokens: number): SummaryRequest {
  const { assumptions, profile, workload, step, firstStep } = context;
  // Leaving out the last round also moves the cache mark back by one round.
  const uncachedRound =
    profile.keepsLastRound && step - 1 >= firstStep ? Math.max(0, workload.steps.growth[step - 1]) : 0;
  const { summaryShare } = assumptions;
  const sent =
    summaryShare === undefined
      ? summarisedTokens
      : summaryShare * Math.max(0, summarisedTokens - context.thread.prefixTokens);
  return {
    count: profile.uncachedSummaryRequests,
    promptTokens: sent + assumptions.instructionTokens,
    cacheableTokens: Math.max(0, summarisedTokens - uncachedRound),
    writesRest: profile.summaryContinuesConversation,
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
  const { ofContext = 0, ofLimit = 0 } = assumptions.tail ?? {};
  const tail = Math.min(
    conversation,
    Math.max(round, tailAt(context, assumptions.tail), ofContext * conversation, ofLimit * limitTokens),
  );
  return {
    tokens: assumptions.landingTokens ?? thread.prefixTokens + assumptions.summaryTokens + tail,
    unchangedTokens: cachedPrefix(context),
    sharedPrefix: true,
    summary: requestFor(
      context,
      profile.summaryContinuesConversation ? tokens : tokens - tail,
      assumptions.summaryOutput,
    ),
    // A tail of cut results becomes part of the summary, and is not kept again.
    firstStep: assumptions.tail?.resultTokens === undefined ? firstStepWithin(context, tail) : context.step + 1,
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
