import { bisectRight, median, sort, sum } from 'd3-array';
import { isClaude } from '../../pricing/model-id.js';
import { tokensIn } from '../../pricing/text-size.js';
import { noTokens, promptTokens } from '../../pricing/tokens.js';
import { entryOf } from '../../support/collections.js';
import { DAY_SECONDS } from '../../support/time.js';
import { lifetimeSeconds, recordedRule } from '../replay/cache.js';
import { BLOCK_TOKENS } from '../replay/engine/prompt-split.js';
import { MAX_WINDOW, PLAIN_PROFILE, TYPICAL_WORK } from '../replay/profile.js';
import { firedWhenIdle } from '../trace/idle.js';
import {
  BILLING_KEYS,
  billingAt,
  billingKey,
  type Compaction,
  contextAt,
  ENDS_TURN,
  isBilled,
  isConversation,
  MISS_REASONS,
  PLACEHOLDER_OUTPUT,
  type Thread,
  type Trace,
  tokensAt,
} from '../trace/trace.js';
import { bridgeUnknownGrowth } from './bridge.js';
import { MissExplainer } from './miss-causes.js';
import {
  CONTEXT_ONLY,
  EXPIRED,
  emptySteps,
  emptyWorkload,
  HAS_EVENT,
  MISSED,
  REMOVED,
  type RecordedCompaction,
  STARTS_TURN,
  type Workload,
  type WorkThread,
  WRITE_BITS,
  WRITES_1H,
  WRITES_5M,
  workThread,
} from './workload.js';

const MAX_PREFIX_TOKENS = 120_000;

const SHORT_LIMIT_TOKENS = 200_000;

const CHANGED_PROMPT = MISS_REASONS.map((reason) => reason.endsWith('_changed'));

function firstRow({ calls }: Trace, thread: Thread): number {
  let row = thread.start;
  while (row < thread.end && contextAt(calls, row) === 0) row++;
  return row;
}

/** A thread's first context is its prefix, unless it was resumed or began with a large paste. */
function prefixFinder(trace: Trace, threads: Thread[]): (thread: Thread) => number {
  const firstContext = (thread: Thread): number => contextAt(trace.calls, firstRow(trace, thread));
  const isFresh = (thread: Thread): boolean =>
    firstContext(thread) <= MAX_PREFIX_TOKENS && thread.compactions[0]?.position !== 0;
  const typical = new Map<string, number>();
  return (thread) => {
    const kind = thread.kind === 'main' ? 'main' : 'subagent';
    const usual = entryOf(typical, kind, () => {
      const fresh = threads.filter((other) => other.kind === kind && isFresh(other));
      return Math.round(median(fresh, firstContext) ?? TYPICAL_WORK[kind].start);
    });
    const first = firstContext(thread);
    return isFresh(thread) && first <= Math.max(2 * usual, usual + 30_000) ? first : Math.min(first, usual);
  };
}

function writesOf({ calls }: Trace, row: number): number {
  if (calls.cacheWrite1h[row] + calls.cacheWrite5m[row] === 0) return 0;
  return calls.cacheWrite1h[row] >= calls.cacheWrite5m[row] ? WRITES_1H : WRITES_5M;
}

class WorkloadBuilder {
  readonly workload: Workload;
  /** By model, whether any of its contexts passed 200k. */
  readonly ranLong: boolean[] = [];
  private readonly modelIndexes = new Map<number, number>();

  /** When the client renewed its cache, in order. */
  private readonly warmings: number[];

  constructor(private readonly trace: Trace) {
    const { calls, threads } = trace;
    this.warmings = sort(
      threads.flatMap(({ kind, start, end }) => (kind === 'warming' ? [...calls.time.subarray(start, end)] : [])),
    );
    const conversations = threads.filter(isConversation);
    const timedOverUntimed = sum(conversations, ({ start, end }) =>
      calls.time[start] > 0 ? end - start : start - end,
    );
    this.workload = {
      ...emptyWorkload(),
      steps: Object.assign(emptySteps(calls.time.length), { output: calls.output, uncached: calls.input }),
      knows: {
        gaps: timedOverUntimed > 0,
        turns: conversations.every(({ log }) => !log.isFreeForm),
      },
    };
  }

  addConversation(thread: Thread, prefixTokens: number): void {
    const { calls } = this.trace;
    const { steps } = this.workload;
    const start = firstRow(this.trace, thread);
    const compactions = new Map(thread.compactions.map((one) => [thread.start + one.position, one]));
    for (let row = thread.start; row < start; row++) this.addFixedCall(thread, row);
    let writes = 0;
    for (let row = start; row < thread.end && writes === 0; row++) writes = writesOf(this.trace, row);
    const everCached = writes !== 0 || calls.cacheRead.subarray(start, thread.end).some((tokens) => tokens > 0);
    let explainer: MissExplainer | undefined;

    for (let row = start, previous = -1; row < thread.end; row++) {
      const context = contextAt(calls, row);
      if (context === 0) {
        steps.flags[row] = REMOVED;
        this.addFixedCall(thread, row);
        continue;
      }
      writes = writesOf(this.trace, row) || writes;
      const usesCache = calls.input[row] < context;
      steps.flags[row] = (usesCache ? writes : 0) | (isBilled(calls, row) ? 0 : CONTEXT_ONLY);
      const isSameBilling = previous >= 0 && billingKey(calls, previous) === billingKey(calls, row);
      steps.model[row] = isSameBilling ? steps.model[previous] : this.modelIndex(thread, row);
      if (context > SHORT_LIMIT_TOKENS) this.ranLong[steps.model[row]] = true;
      steps.tools[row] = calls.tools[row];
      const compaction = compactions.size > 0 ? compactions.get(row) : undefined;
      if (previous < 0) {
        steps.flags[row] |= STARTS_TURN;
        steps.growth[row] = context;
        steps.cacheMark[row] = calls.cacheRead[row];
      } else {
        if (calls.flags[previous] & ENDS_TURN) steps.flags[row] |= STARTS_TURN;
        if (calls.model[previous] !== calls.model[row]) steps.flags[row] |= MISSED;
        if (compaction) this.addCompaction(compaction, previous, row, firedWhenIdle(calls, thread, compaction));
        else this.addStep(previous, row, prefixTokens, everCached);
        if (steps.flags[row] & (MISSED | EXPIRED) || steps.cacheMark[row] > BLOCK_TOKENS) {
          explainer ??= new MissExplainer(this.trace, thread);
          const explanations = explainer.between(previous, row);
          if (explanations.length > 0) this.workload.explanations.set(row, explanations);
        }
      }
      previous = row;
    }
    const { end, session, kind } = thread;
    const afterEnd = kind === 'main' ? this.afterEndOf(thread) : undefined;
    const subagent = kind === 'subagent';
    this.workload.threads.push(workThread({ start, end, session, subagent, prefixTokens, afterEnd, recorded: thread }));
  }

  /** What policies may do after the last call. If the person compacted by hand there, nothing is left to do. */
  private afterEndOf(thread: Thread): WorkThread['afterEnd'] {
    const { calls } = this.trace;
    const last = thread.compactions.findLast(({ position }) => thread.start + position === thread.end);
    if (!isBilled(calls, thread.end - 1) || last?.manual) return undefined;
    const openSeconds = last && firedWhenIdle(calls, thread, last) ? DAY_SECONDS : (thread.openSeconds ?? 0);
    return { endsTurn: (calls.flags[thread.end - 1] & ENDS_TURN) !== 0, openSeconds };
  }

  addFixedCall(thread: Thread, row: number, list = this.workload.fixedCalls): void {
    if (!isBilled(this.trace.calls, row)) return;
    const model = this.modelIndex(thread, row);
    list.push({ session: thread.session, model, tokens: tokensAt(this.trace.calls, row) });
  }

  private addStep(previous: number, row: number, prefixTokens: number, everCached: boolean): void {
    const { calls } = this.trace;
    const { steps, events } = this.workload;
    const before = contextAt(calls, previous);
    const context = contextAt(calls, row);
    const read = calls.cacheRead[row];
    const cached = Math.min(
      before - (steps.flags[previous] & WRITE_BITS ? calls.input[previous] : 0),
      context - (steps.flags[row] & WRITE_BITS ? calls.input[row] : 0),
    );
    const gap = Math.max(0, calls.time[row] - calls.time[previous]);
    const lifetime = lifetimeSeconds(recordedRule(steps.flags[previous]));
    steps.growth[row] = context - before;
    // A rewind takes tokens off the end and keeps the cache. Any other drop thins the whole conversation.
    const isRewind = read > cached / 2 && before - context <= (before - prefixTokens) / 2;
    if (!isRewind && before - context > BLOCK_TOKENS && before > prefixTokens) {
      steps.flags[row] |= HAS_EVENT;
      events.set(row, { kind: 'reset', keptShare: (context - prefixTokens) / (before - prefixTokens) });
    }
    const isHit = (read > 0 && cached - read <= BLOCK_TOKENS) || (read > prefixTokens && read > cached / 2);
    if (isHit && !(steps.flags[row] & MISSED)) {
      steps.cacheMark[row] = cached - read;
      // A hit proves that the cache was alive, whatever the timestamps say, unless the client was renewing it.
      const wasWarmed =
        gap > lifetime && this.warmings[bisectRight(this.warmings, calls.time[previous])] < calls.time[row];
      steps.gapSeconds[row] = steps.flags[previous] & WRITE_BITS && !wasWarmed ? Math.min(gap, lifetime) : gap;
      return;
    }
    steps.cacheMark[row] = read;
    steps.gapSeconds[row] = gap;
    // With caching off, nothing says that a cache would have missed, so another TTL gets its chance.
    const expired = gap > lifetime || !everCached;
    if (expired) steps.flags[row] |= EXPIRED;
    if (!expired || CHANGED_PROMPT[calls.missReason[row]]) steps.flags[row] |= MISSED;
  }

  private addCompaction(compaction: Compaction, previous: number, row: number, isIdle: boolean): void {
    const { calls, models } = this.trace;
    const { steps, events } = this.workload;
    const before = contextAt(calls, previous);
    const request = compaction.summaryCall === undefined ? undefined : tokensAt(calls, compaction.summaryCall);
    const estimate =
      compaction.summaryCharacters && tokensIn(compaction.summaryCharacters, 'summary', models[calls.model[row]]);
    const billedOutput = isPlaceholder(this.trace, compaction.summaryCall) ? undefined : request?.output;
    const event: RecordedCompaction = {
      kind: 'compaction',
      manual: compaction.manual,
      contextOnly: compaction.unbilled === true,
      beforeTokens: before,
      landingTokens: contextAt(calls, row),
      landingCachedTokens: calls.cacheRead[row],
      growthKnown: compaction.preTokens !== undefined || compaction.manual,
      durationSeconds: compaction.durationSeconds,
      summaryOutput: billedOutput ?? estimate,
      charactersPerToken: compaction.charactersPerToken,
      request,
    };
    events.set(row, event);
    steps.growth[row] = Math.max(0, (compaction.preTokens ?? before) - before);
    steps.flags[row] |= HAS_EVENT;
    if (isIdle) {
      this.restorePause(event, compaction, previous, row);
      return;
    }
    // The pause leaves out the wait for the summary, and any time after a manual compaction.
    const end = compaction.manual && compaction.time > 0 ? compaction.time : calls.time[row];
    const gap = Math.max(0, end - calls.time[previous] - (compaction.durationSeconds ?? PLAIN_PROFILE.typical.seconds));
    const lifetime = lifetimeSeconds(recordedRule(steps.flags[previous]));
    const wasWarm = request !== undefined && request.cacheRead > promptTokens(request) / 2;
    steps.gapSeconds[row] = wasWarm ? Math.min(gap, lifetime) : gap;
    if (steps.gapSeconds[row] > lifetime) steps.flags[row] |= EXPIRED;
  }

  /** An idle compaction happens inside a pause, so the whole pause is kept. Without it the cache would have expired. */
  private restorePause(
    event: RecordedCompaction,
    { time, durationSeconds = 0 }: Compaction,
    previous: number,
    row: number,
  ): void {
    const { calls } = this.trace;
    const { steps } = this.workload;
    const lifetime = lifetimeSeconds(recordedRule(steps.flags[previous]));
    const gap = Math.max(0, calls.time[row] - calls.time[previous]);
    event.idleSeconds = Math.min(gap, lifetime, Math.max(0, time - durationSeconds - calls.time[previous]));
    event.landedCold = gap - event.idleSeconds > lifetime;
    steps.gapSeconds[row] = gap;
    if (gap > lifetime) steps.flags[row] |= EXPIRED;
    if (event.landedCold) steps.cacheMark[row] = calls.cacheRead[row];
  }

  private modelIndex(thread: Thread, row: number): number {
    const { models } = this.workload;
    const key = billingKey(this.trace.calls, row) + (thread.limitTokens ?? 0) * BILLING_KEYS;
    let index = this.modelIndexes.get(key);
    if (index === undefined) {
      index = models.push({ ...billingAt(this.trace, row), limitTokens: thread.limitTokens }) - 1;
      this.modelIndexes.set(key, index);
    }
    return index;
  }
}

function isPlaceholder({ calls }: Trace, row: number | undefined): boolean {
  return row !== undefined && (calls.flags[row] & PLACEHOLDER_OUTPUT) !== 0;
}

/** Logs never show `[1m]`, but a context past 200k proves it, and for some models nothing else would. */
function settleLimits({ workload: { models }, ranLong }: WorkloadBuilder): void {
  const long = new Set(models.filter((_, i) => ranLong[i]).map(({ model }) => model));
  for (const model of models) if (isClaude(model.model) && long.has(model.model)) model.limitTokens ??= MAX_WINDOW;
}

/** The trace as steps, row for row, with its compactions still in place as events and nothing estimated but their growth. */
export function recordedWorkload(trace: Trace): Workload {
  const builder = new WorkloadBuilder(trace);
  const { workload } = builder;
  const conversations = trace.threads.filter(
    (thread) => isConversation(thread) && firstRow(trace, thread) < thread.end,
  );
  const prefixOf = prefixFinder(trace, conversations);
  for (const thread of conversations) builder.addConversation(thread, prefixOf(thread));

  const replayed = new Set<number | undefined>();
  const afterLastCall = new Set<number | undefined>();
  for (const thread of conversations) {
    for (const one of thread.compactions) {
      if (thread.start + one.position < thread.end && workload.events.has(thread.start + one.position))
        replayed.add(one.summaryCall);
      else if (firedWhenIdle(trace.calls, thread, one)) afterLastCall.add(one.summaryCall);
    }
  }
  const converted = new Set(conversations);
  for (const thread of trace.threads.filter((one) => !converted.has(one))) {
    for (let row = thread.start; row < thread.end; row++) {
      const isRecordedOnly = afterLastCall.has(row) || thread.kind === 'warming';
      if (!replayed.has(row))
        builder.addFixedCall(thread, row, isRecordedOnly ? workload.recordedOnly : workload.fixedCalls);
    }
  }

  const searches = trace.calls.webSearches;
  for (const { session, start, end } of trace.threads) {
    let webSearches = 0;
    for (let row = start; row < end; row++)
      if (searches[row] > 0 && isBilled(trace.calls, row)) webSearches += searches[row];
    if (webSearches > 0) workload.fixedCalls.push({ session, model: 0, tokens: noTokens(), webSearches });
  }
  bridgeUnknownGrowth(workload);
  settleLimits(builder);
  return workload;
}
