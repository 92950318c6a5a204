import type { PriceList } from '../../pricing/price-list.js';
import { promptTokens } from '../../pricing/tokens.js';
import {
  CONTEXT_ONLY,
  compactionAt,
  EXPIRED,
  HAS_EVENT,
  MISSED,
  REMOVED,
  STARTS_TURN,
  type Workload,
  type WorkThread,
  WRITE_BITS,
  WRITES_5M,
} from '../workload/workload.js';
import { type CacheRule, lifetimeSeconds, recordedRule, survivingShare } from './cache.js';
import { BLOCK_TOKENS, Coast, mostEstimated } from './coast.js';
import { type Assumptions, type Context, checkEdit, type Edit, type Policy, type SummaryRequest } from './policy.js';
import type { Profile } from './profiles.js';
import { recordedEdit } from './summary.js';
import {
  CACHE_READ,
  CAUSE,
  COUNTER,
  INPUT,
  type Ledger,
  OUTPUT,
  type Tally,
  tallyTokens,
  WRITE_CLASS,
} from './tally.js';
import { type Watch, watchFor } from './watch.js';

/** Everything about a replay apart from the work itself. */
export interface Setup {
  profile: Profile;
  prices: PriceList;
  assumptions: Assumptions;
  policies: readonly Policy[];
  /** A thread with no rule keeps the cache behaviour that was recorded. */
  cache?: { main?: CacheRule; subagent?: CacheRule; missRate?: number };
}

const LONG_CONTEXT_TOKENS = 200_000;
const THRASH_CALLS_APART = 2;
const COAST = new Coast();
const EVENT_FLAGS = MISSED | EXPIRED | HAS_EVENT | CONTEXT_ONLY | REMOVED;

/** Replays threads into tallies. It is also the `Context` that policies see. */
export class Engine implements Context {
  readonly workload: Workload;
  readonly profile: Profile;
  readonly assumptions: Assumptions;
  thread: WorkThread = { start: 0, end: 0, session: 0, subagent: false, prefixTokens: 0 };
  limitTokens = 0;
  step = 0;
  firstStep = 0;
  firstWholeStep = 0;
  tokens = 0;
  roundTokens = 0;

  private readonly policies: readonly Policy[];
  private readonly mainRule: CacheRule | undefined;
  private readonly subagentRule: CacheRule | undefined;
  private readonly ledger: Ledger;
  private readonly watches: Watch[];
  private readonly reattachedTokens: number;
  private readonly missRate: number;
  private readonly discard: Tally;
  private tally: Tally;
  private rule: CacheRule | undefined;
  private cachedTokens = 0;
  private lastCompaction = 0;
  private closeCompactions = 0;
  // What this step finds in the cache, as edits leave it.
  private hitShare = 1;
  private fallbackTokens = 0;
  private lossCause = 0;
  private pendingCalls = 0;
  private pendingTokens = 0;

  constructor(workload: Workload, setup: Setup, ledger: Ledger) {
    // Spreading gives equal objects different layouts, each of which would make V8 compile the engine again.
    this.workload = Object.assign({}, workload, { steps: Object.assign({}, workload.steps) });
    this.policies = setup.policies;
    this.mainRule = setup.cache?.main;
    this.subagentRule = setup.cache?.subagent;
    this.ledger = ledger;
    this.profile = setup.profile;
    this.assumptions = Object.assign({}, setup.assumptions);
    this.missRate = setup.cache?.missRate ?? 0;
    this.watches = ledger.models.map(({ limitTokens }) => watchFor(setup.policies, setup.profile, limitTokens));
    this.reattachedTokens = setup.policies.reduce((total, policy) => total + (policy.reattachedTokens ?? 0), 0);
    this.discard = ledger.discard;
    this.tally = this.discard;
  }

  replay(thread: WorkThread, tally: Tally, onStep?: () => void): void {
    this.begin(thread);
    this.advance(tally, Infinity, onStep);
  }

  begin(thread: WorkThread): void {
    this.thread = thread;
    this.rule = thread.subagent ? this.subagentRule : this.mainRule;
    this.step = thread.start;
    this.tokens = this.cachedTokens = this.closeCompactions = 0;
    this.firstStep = this.firstWholeStep = thread.start + 1;
    this.lastCompaction = -1 - THRASH_CALLS_APART;
  }

  /** Takes up a thread where another engine has paused in it. */
  follow(other: Engine): void {
    this.begin(other.thread);
    this.step = other.step;
    this.tokens = other.tokens;
    this.cachedTokens = other.cachedTokens;
    this.firstStep = other.firstStep;
    this.firstWholeStep = other.firstWholeStep;
    this.lastCompaction = other.lastCompaction;
    this.closeCompactions = other.closeCompactions;
  }

  /** Adds steps to a tally, and pauses before one that might reach `pauseTokens`. True at the thread's end. */
  advance(tally: Tally, pauseTokens: number, onStep?: () => void): boolean {
    const { flags, growth } = this.workload.steps;
    const { end, prefixTokens } = this.thread;
    while (this.step < end) {
      if (flags[this.step] & REMOVED) {
        this.step++;
        continue;
      }
      // A reset can lift a context to the prefix, so that counts too.
      const floor = this.step > this.thread.start ? prefixTokens : 0;
      if (mostEstimated(Math.max(this.tokens, floor), Math.max(0, growth[this.step])) >= pauseTokens) return false;
      this.tally = flags[this.step] & CONTEXT_ONLY ? this.discard : tally;
      this.takeStep();
      this.step++;
      if (onStep) onStep();
      else this.coast(tally, pauseTokens);
    }
    return true;
  }

  private coast(tally: Tally, pauseTokens: number): void {
    const { steps } = this.workload;
    const { rule, step: first } = this;
    const ownModel = steps.model[first - 1];
    const watch = this.watches[ownModel];
    const mask = EVENT_FLAGS | WRITE_BITS | (watch.turnEndTokens < Infinity ? STARTS_TURN : 0);
    const ownFlags = steps.flags[first - 1] & WRITE_BITS;
    const longestGap = Math.min(watch.idleSeconds, rule ? lifetimeSeconds(rule) : Infinity);
    const fallback = Math.min(this.thread.prefixTokens, this.assumptions.expiredReadTokens);
    const hitShare = (rule ? rule.survival[0].share : 1) * (1 - this.missRate);
    if (hitShare < 1 && this.cachedTokens < fallback + BLOCK_TOKENS) return;
    const ceiling = Math.min(Math.ceil(watch.tokens) - 1, pauseTokens - 1, this.nextBoundary(ownModel)) | 0;

    COAST.step = first;
    COAST.contextTokens = this.tokens | 0;
    COAST.cachedTokens = this.cachedTokens | 0;
    COAST.run(steps, this.thread.end, mask, ownFlags, longestGap, ceiling);
    const { step, contextTokens: context, cachedTokens: cached, sums } = COAST;
    const count = step - first;
    if (count === 0) return;

    const readSum = sums[0];
    const inputSum = sums[1];
    const slot = this.ledger.slot(ownModel, context);
    const writeClass = WRITE_CLASS[rule ? rule.writes : ownFlags];
    const lost = (1 - hitShare) * (readSum - count * fallback);
    tally[slot + CAUSE.reads + CACHE_READ] += readSum - lost;
    tally[slot + CAUSE.otherMisses + writeClass] += lost;
    tally[slot + CAUSE.newTokens + writeClass] += sums[2] - readSum - inputSum;
    tally[slot + CAUSE.newTokens + INPUT] += inputSum;
    tally[slot + CAUSE.output + OUTPUT] += sums[3];
    this.countCalls(tally, count, context);
    this.step = step;
    this.tokens = context;
    this.cachedTokens = cached;
  }

  /** The largest context that is priced and counted as the present one is. */
  private nextBoundary(model: number): number {
    const { tokens, limitTokens } = this;
    let boundary = Math.min(
      tokens <= LONG_CONTEXT_TOKENS ? LONG_CONTEXT_TOKENS : 2 ** 30,
      tokens <= limitTokens ? limitTokens : 2 ** 30,
    );
    for (const { aboveTokens } of this.ledger.models[model].tiers) {
      if (aboveTokens >= tokens && aboveTokens < boundary) boundary = aboveTokens;
    }
    return boundary;
  }

  private countCalls(tally: Tally, count: number, contextTokens: number): void {
    tally[COUNTER.calls] += count;
    if (contextTokens > LONG_CONTEXT_TOKENS) tally[COUNTER.callsAbove200k] += count;
    if (contextTokens > this.limitTokens) tally[COUNTER.overflows] += count;
  }

  private takeStep(): void {
    const { step, thread } = this;
    const { model, flags } = this.workload.steps;
    this.limitTokens = this.ledger.models[model[step]].limitTokens;
    this.pendingCalls = this.pendingTokens = 0;
    this.grow();
    this.findCache();
    const edited = step > thread.start && this.askPolicies(this.watches[model[step]]);
    this.billCall(edited);
    if (this.pendingCalls + this.pendingTokens > 0) this.billRediscovery(this.writeClass(flags[step]));
  }

  private grow(): void {
    const { step, tokens } = this;
    const { growth, flags } = this.workload.steps;
    const { prefixTokens } = this.thread;
    const event = flags[step] & HAS_EVENT ? this.workload.events.get(step) : undefined;
    // A drop was recorded against the recorded context, and this one may be smaller or larger.
    const grown =
      event?.kind === 'reset'
        ? Math.round(prefixTokens + Math.max(-prefixTokens, (tokens - prefixTokens) * event.keptShare))
        : Math.max(tokens + growth[step], Math.min(tokens, prefixTokens - BLOCK_TOKENS));
    this.roundTokens = Math.max(0, grown - tokens);
    this.tokens = grown;
  }

  /** The client knows the last call's input and output, and has to estimate what came after. */
  private estimatedTokens(): number {
    const unseen = Math.max(0, this.roundTokens - (this.workload.steps.output[this.step - 1] ?? 0));
    return this.tokens + (this.assumptions.estimateMultiple - 1) * unseen;
  }

  /** Sets the chance that the cached prefix is alive, and what is read if it is not. */
  private findCache(): void {
    const { step, rule } = this;
    const { gapSeconds, cacheTokens, flags } = this.workload.steps;
    if (step === this.thread.start) {
      this.cachedTokens = rule?.survival[0].share === 0 ? 0 : cacheTokens[step];
      this.hitShare = 1;
      return;
    }
    const alive = rule ? survivingShare(rule, gapSeconds[step]) : flags[step] & EXPIRED ? 0 : 1;
    const expired = gapSeconds[step] > lifetimeSeconds(rule ?? recordedRule(flags[step - 1]));
    const wasHit = !(flags[step] & (MISSED | EXPIRED));
    this.hitShare = flags[step] & MISSED ? 0 : alive * (1 - this.missRate);
    this.lossCause = expired ? CAUSE.expiry : CAUSE.otherMisses;
    this.fallbackTokens = wasHit
      ? Math.min(this.thread.prefixTokens, this.assumptions.expiredReadTokens)
      : cacheTokens[step];
  }

  private askPolicies(watch: Watch): boolean {
    const { step } = this;
    const { gapSeconds, flags } = this.workload.steps;
    const gap = gapSeconds[step];
    const recorded = compactionAt(this.workload, step);
    if (recorded?.manual) {
      this.apply(recordedEdit(this, recorded), gap, recorded.contextOnly);
      return true;
    }
    let edited = false;
    for (let i = 0; i < watch.each.length; i++) {
      const { tokens = Infinity, turnEndTokens = Infinity, idle } = watch.each[i];
      const before = this.tokens - this.roundTokens;
      const atRecorded = recorded !== undefined && watch.each[i].recorded === true;
      let atSeconds = gap;
      if (flags[step] & STARTS_TURN && before >= turnEndTokens) atSeconds = 0;
      else if (idle && gap > idle.seconds && before >= idle.tokens) atSeconds = idle.seconds;
      else if (this.estimatedTokens() < tokens && !atRecorded) continue;
      const edit = this.policies[i].edit?.(this);
      if (!edit) continue;
      checkEdit(edit, this.policies[i]);
      this.apply(edit, atSeconds, atRecorded && recorded.contextOnly);
      edited = true;
      if (edit.summary) break;
    }
    return edited;
  }

  /** `atSeconds` is how far into the gap the edit happens, which decides what is still cached. */
  private apply(edit: Edit, atSeconds: number, unbilled: boolean): void {
    const { step } = this;
    const { gapSeconds, flags } = this.workload.steps;
    const tally = unbilled ? this.discard : this.tally;
    const rule = this.rule ?? recordedRule(flags[step]);
    const secondsLeft = gapSeconds[step] - atSeconds;
    if (edit.summary) {
      this.billSummary(tally, edit.summary, secondsLeft > 0 ? survivingShare(rule, atSeconds) : this.hitShare);
      tally[COUNTER.compactions]++;
      if (edit.rediscoveryShare > 0) this.guardAgainstThrashing();
    } else {
      tally[COUNTER.edits]++;
      tally[COUNTER.droppedShares] += edit.rediscoveryShare;
    }
    tally[COUNTER.waitSeconds] += edit.waitSeconds ?? 0;

    if (edit.sharedPrefix) {
      this.cachedTokens = edit.unchangedTokens;
      this.hitShare = secondsLeft > 0 ? survivingShare(rule, secondsLeft) : Math.ceil(rule.survival[0].share);
      if (secondsLeft > 0) this.fallbackTokens = Math.min(this.fallbackTokens, edit.unchangedTokens);
    } else this.cachedTokens = Math.min(this.cachedTokens, edit.unchangedTokens);
    this.tokens = Math.round(edit.tokens + (edit.summary ? this.reattachedTokens : 0));
    this.firstStep = edit.firstStep ?? this.firstStep;
    this.firstWholeStep = Math.max(edit.firstWholeStep ?? this.firstWholeStep, this.firstStep);
    this.pendingTokens += edit.rediscoveryShare * this.assumptions.rediscovery.tokens;
    this.pendingCalls += edit.rediscoveryShare * this.assumptions.rediscovery.calls + (edit.extraCalls ?? 0);
  }

  private guardAgainstThrashing(): void {
    this.closeCompactions = this.step - this.lastCompaction <= THRASH_CALLS_APART ? this.closeCompactions + 1 : 0;
    this.lastCompaction = this.step;
    if (this.closeCompactions === this.profile.thrashRun) this.tally[COUNTER.thrashes]++;
  }

  /** Warm, the request reads the cache and sends the rest as input. Cold, it pays a short write for all of it. */
  private billSummary(tally: Tally, request: SummaryRequest, aliveShare: number): void {
    const { model, flags } = this.workload.steps;
    const own = model[this.step];
    if (request.recorded) {
      tallyTokens(tally, this.ledger.slot(own, promptTokens(request.recorded)) + CAUSE.summaries, request.recorded);
      return;
    }
    const isOther = request.model !== undefined && request.model !== this.ledger.models[own].billing.model;
    const writer = isOther ? this.ledger.models.findLastIndex(({ billing }) => billing.model === request.model) : own;
    const index = this.ledger.slot(writer, request.promptTokens) + CAUSE.summaries;
    const { count = 1 } = request;
    const warm = isOther ? 0 : count * aliveShare * this.assumptions.summaryHitShare;
    const read = Math.min(this.cachedTokens, request.cacheableTokens);
    const coldClass = isOther || this.writeClass(flags[this.step]) === INPUT ? INPUT : WRITE_CLASS[WRITES_5M];
    tally[index + CACHE_READ] += warm * read;
    tally[index + INPUT] += warm * (request.promptTokens - read);
    tally[index + coldClass] += (count - warm) * request.promptTokens;
    tally[index + OUTPUT] += count * request.outputTokens;
  }

  private writeClass(flags: number): number {
    return WRITE_CLASS[this.rule ? this.rule.writes : flags & WRITE_BITS];
  }

  /** Reads what is cached and alive, and writes the rest. */
  private billCall(edited: boolean): void {
    const { step, tokens, tally } = this;
    const { output, uncached, cacheTokens, model, flags } = this.workload.steps;
    const input = flags[step] & WRITE_BITS ? Math.min(uncached[step], tokens) : 0;
    const room = tokens - input;
    const cached = Math.min(this.cachedTokens, room);
    const wasHit = step > this.thread.start && !edited && !(flags[step] & (MISSED | EXPIRED));
    const shortfall = wasHit ? cacheTokens[step] : 0;
    const isPartialMiss = shortfall > BLOCK_TOKENS;
    const floor = isPartialMiss ? Math.min(cached, this.thread.prefixTokens) : 0;
    const readIfAlive = Math.min(room, Math.max(floor, cached - shortfall));
    const readIfLost = this.hitShare < 1 ? Math.min(this.fallbackTokens, wasHit || edited ? readIfAlive : room) : 0;
    const read = this.hitShare * readIfAlive + (1 - this.hitShare) * readIfLost;
    const lost = Math.max(0, (isPartialMiss ? cached : readIfAlive) - read);
    const rewritten = edited ? Math.max(0, room - read - lost - this.roundTokens) : 0;

    const slot = this.ledger.slot(model[step], tokens);
    const writeClass = this.writeClass(flags[step]);
    tally[slot + CAUSE.reads + CACHE_READ] += read;
    tally[slot + this.lossCause + writeClass] += lost;
    tally[slot + CAUSE.rewrites + writeClass] += rewritten;
    tally[slot + CAUSE.newTokens + writeClass] += room - read - lost - rewritten;
    tally[slot + CAUSE.newTokens + INPUT] += input;
    tally[slot + CAUSE.output + OUTPUT] += output[step];
    this.countCalls(tally, 1, tokens);
    this.cachedTokens = room;
  }

  /** Each extra call reads the context so far and writes an equal part of the extra tokens. */
  private billRediscovery(writeClass: number): void {
    const { pendingCalls: calls, tokens, tally } = this;
    const added = Math.round(this.pendingTokens);
    const meanContext = tokens + (calls > 1 ? (added * (calls - 1)) / (2 * calls) : 0);
    const index = this.ledger.slot(this.workload.steps.model[this.step], meanContext) + CAUSE.rediscovery;
    tally[index + (this.rule?.survival[0].share === 0 ? INPUT : CACHE_READ)] += calls * meanContext;
    tally[index + writeClass] += added;
    tally[index + OUTPUT] += calls * this.assumptions.rediscoveryOutput;
    this.countCalls(tally, calls, meanContext);
    this.tokens += added;
    this.cachedTokens += added;
  }
}
