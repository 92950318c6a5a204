import { ratesAt } from '../../../pricing/model-price.js';
import type { Rates } from '../../../pricing/tokens.js';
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
  workThread,
} from '../../workload/workload.js';
import { aliveShare, type CacheRule, lifetimeSeconds, recordedRule, steadySeconds, survivingShare } from '../cache.js';
import { type Assumptions, type Context, checkEdit, type Edit, type Policy } from '../policy.js';
import type { Profile } from '../profile.js';
import type { ReplayRules } from '../rules.js';
import { allPolicies } from '../rules.js';
import { recordedEdit } from '../summary.js';
import { CACHE_READ, CAUSE, COUNTER, INPUT, type Ledger, type Tally, WRITE_CLASS } from '../tally.js';
import { Biller, LONG_CONTEXT_TOKENS } from './biller.js';
import { Coast, mostEstimated } from './coast.js';
import { BLOCK_TOKENS, PromptSplit } from './prompt-split.js';
import { startOf, THRASH_CALLS_APART, type ThreadState } from './thread-state.js';
import { type Watch, watchFor } from './watch.js';

const COAST = new Coast();
const EVENT_FLAGS = MISSED | EXPIRED | HAS_EVENT | CONTEXT_ONLY | REMOVED;
const NO_THREAD = workThread({ start: 0, end: 0, session: 0, subagent: false, prefixTokens: 0 });

/** Replays threads into tallies. It is also the `Context` that policies see. */
export class Engine implements Context {
  readonly workload: Workload;
  readonly profile: Profile;
  readonly assumptions: Assumptions;
  roundTokens = 0;

  private readonly policies: readonly Policy[];
  private readonly cache: NonNullable<ReplayRules['cache']>;
  private readonly missRate: number;
  private readonly ledger: Ledger;
  private readonly biller: Biller;
  private readonly watches: Watch[];
  private readonly reattachedTokens: number;
  private readonly prompt = new PromptSplit();
  private state = startOf(NO_THREAD);
  private rule: CacheRule | undefined;
  /** The chance that the cache is alive after no pause at all. */
  private steadyShare = 1;
  /** Re-discovery that this step's edits have caused. */
  private readonly pending = { calls: 0, tokens: 0 };

  constructor(workload: Workload, rules: ReplayRules, ledger: Ledger) {
    // Spreading gives equal objects different layouts, each of which would make V8 compile the engine again.
    this.workload = Object.assign({}, workload, { steps: Object.assign({}, workload.steps) });
    this.assumptions = Object.assign({}, rules.assumptions, {
      rediscovery: Object.assign({}, rules.assumptions.rediscovery),
    });
    this.policies = allPolicies(rules);
    this.profile = Object.assign({}, rules.profile);
    this.cache = { main: rules.cache?.main, subagent: rules.cache?.subagent };
    this.missRate = rules.cache?.missRate ?? 0;
    this.ledger = ledger;
    this.biller = new Biller(ledger, this.assumptions);
    this.watches = Array.from(ledger.models, (model) => watchFor(rules, model));
    this.reattachedTokens = rules.policies.reduce((total, policy) => total + (policy.reattachedTokens ?? 0), 0);
  }

  get thread(): WorkThread {
    return this.state.thread;
  }

  get step(): number {
    return this.state.step;
  }

  get tokens(): number {
    return this.state.tokens;
  }

  get firstStep(): number {
    return this.state.firstStep;
  }

  get firstWholeStep(): number {
    return this.state.firstWholeStep;
  }

  get limitTokens(): number {
    return this.ledger.models[this.biller.model].limitTokens;
  }

  get rates(): Rates | undefined {
    const { price } = this.ledger.models[this.biller.model];
    return price && ratesAt(price, this.state.tokens);
  }

  get cacheSeconds(): number {
    return lifetimeSeconds(this.ruleBefore);
  }

  /** The rule that the last call was cached under. */
  private get ruleBefore(): CacheRule {
    return this.rule ?? recordedRule(this.workload.steps.flags[this.state.step - 1]);
  }

  /** With `onStep`, every step is taken singly. */
  replay(thread: WorkThread, tally: Tally, onStep?: () => void): void {
    this.begin(thread);
    this.advance(tally, Infinity, onStep);
  }

  begin(thread: WorkThread): void {
    this.resume(startOf(thread));
  }

  /** Continues a thread from where another engine has paused in it. */
  follow(other: Engine): void {
    this.resume(Object.assign(startOf(NO_THREAD), other.state));
  }

  /** Adds steps to a tally, and pauses before one that might reach `pauseTokens`. True at the thread's end. */
  advance(tally: Tally, pauseTokens: number, onStep?: () => void): boolean {
    const { flags, growth } = this.workload.steps;
    const { state, biller } = this;
    const { start, end, prefixTokens } = state.thread;
    while (state.step < end) {
      if (flags[state.step] & REMOVED) {
        state.step++;
        continue;
      }
      // A reset can lift a context to the prefix, so that counts too.
      const floor = state.step > start ? prefixTokens : 0;
      if (mostEstimated(Math.max(state.tokens, floor), Math.max(0, growth[state.step])) >= pauseTokens) return false;
      biller.tally = flags[state.step] & CONTEXT_ONLY ? this.ledger.discard : tally;
      this.takeStep();
      state.step++;
      if (onStep) onStep();
      else this.coast(tally, pauseTokens);
    }
    if (state.thread.afterEnd) this.passLastPause(tally, state.thread.afterEnd);
    return true;
  }

  private resume(state: ThreadState): void {
    this.state = state;
    this.rule = state.thread.subagent ? this.cache.subagent : this.cache.main;
    this.steadyShare = aliveShare(this.rule, 0, 0);
  }

  private get cachesNothing(): boolean {
    return this.steadyShare === 0;
  }

  /** What the recording shows was read from the cache on a first step or on a miss. */
  private get recordedReadTokens(): number {
    return this.cachesNothing ? 0 : this.workload.steps.cacheMark[this.state.step];
  }

  /** What a step that hit in the recording still reads when it misses here. */
  private get sharedPrefixTokens(): number {
    return this.cachesNothing ? 0 : Math.min(this.state.thread.prefixTokens, this.assumptions.expiredReadTokens);
  }

  private coast(tally: Tally, pauseTokens: number): void {
    const { steps } = this.workload;
    const { rule, state, prompt, biller } = this;
    const watch = this.watches[biller.model];
    prompt.hitShare = this.steadyShare * (1 - this.missRate);
    prompt.fallbackTokens = this.sharedPrefixTokens;
    if (prompt.hitShare < 1 && state.cachedTokens < prompt.fallbackTokens + BLOCK_TOKENS) return;

    const mask = EVENT_FLAGS | WRITE_BITS | (watch.turnEndTokens < Infinity ? STARTS_TURN : 0);
    const longestGap = Math.min(watch.pauseSeconds, steadySeconds(rule));
    const ceiling = Math.min(Math.ceil(watch.tokens) - 1, pauseTokens - 1, this.nextBoundary()) | 0;
    COAST.step = state.step;
    COAST.contextTokens = state.tokens | 0;
    COAST.cachedTokens = state.cachedTokens | 0;
    COAST.run(steps, state.thread.end, mask, steps.flags[state.step - 1] & WRITE_BITS, longestGap, ceiling);
    const count = COAST.step - state.step;
    if (count === 0) return;

    const { sums } = COAST;
    prompt.lossCause = CAUSE.otherMisses;
    prompt.uncached = sums[1];
    prompt.asRun(count, sums[0], sums[2] - sums[1]);
    biller.tally = tally;
    biller.calls(count, COAST.contextTokens, prompt, sums[3]);
    state.step = COAST.step;
    state.tokens = COAST.contextTokens;
    state.cachedTokens = COAST.cachedTokens;
  }

  /** The largest context that is priced and counted as the present one is. */
  private nextBoundary(): number {
    const { tokens } = this.state;
    const { tiers, limitTokens } = this.ledger.models[this.biller.model];
    let boundary = Math.min(
      tokens <= LONG_CONTEXT_TOKENS ? LONG_CONTEXT_TOKENS : 2 ** 30,
      tokens <= limitTokens ? limitTokens : 2 ** 30,
    );
    for (let i = 1; i < tiers.length; i++)
      if (tiers[i].aboveTokens >= tokens) boundary = Math.min(boundary, tiers[i].aboveTokens);
    return boundary;
  }

  private takeStep(): void {
    const { state, biller, pending } = this;
    const { model, flags, gapSeconds } = this.workload.steps;
    const { step } = state;
    biller.model = model[step];
    biller.writeClass = WRITE_CLASS[this.rule ? this.rule.writes : flags[step] & WRITE_BITS];
    pending.calls = pending.tokens = 0;
    this.grow();
    const isFirst = step === state.thread.start;
    if (isFirst) this.findSharedCache();
    else this.findThreadCache(gapSeconds[step]);
    const edited = !isFirst && this.askPolicies(gapSeconds[step], flags[step]);
    this.billCall(edited);
    if (pending.calls + pending.tokens > 0) this.billRediscovery();
  }

  private grow(): void {
    const { step, tokens, thread } = this.state;
    const { growth, flags } = this.workload.steps;
    const { prefixTokens } = thread;
    const event = flags[step] & HAS_EVENT ? this.workload.events.get(step) : undefined;
    // A drop was recorded against the recorded context, and this one may be smaller or larger.
    const grown =
      event?.kind === 'reset'
        ? Math.round(prefixTokens + Math.max(-prefixTokens, (tokens - prefixTokens) * event.keptShare))
        : Math.max(tokens + growth[step], Math.min(tokens, prefixTokens - BLOCK_TOKENS));
    this.roundTokens = Math.max(0, grown - tokens);
    this.state.tokens = grown;
  }

  /** The client knows the last call's input and output, and has to estimate what came after. */
  private estimatedTokens(): number {
    const unseen = Math.max(0, this.roundTokens - (this.workload.steps.output[this.state.step - 1] ?? 0));
    return this.state.tokens + (this.assumptions.estimateMultiple - 1) * unseen;
  }

  private findSharedCache(): void {
    this.state.cachedTokens = this.recordedReadTokens;
    this.prompt.hitShare = 1;
  }

  /** Sets the chance that the cached prefix is alive after a gap, and what is read if it is not. */
  private findThreadCache(gapSeconds: number): void {
    const { prompt } = this;
    const { step } = this.state;
    const { flags } = this.workload.steps;
    prompt.hitShare = flags[step] & MISSED ? 0 : aliveShare(this.rule, flags[step], gapSeconds) * (1 - this.missRate);
    prompt.lossCause = gapSeconds > this.cacheSeconds ? CAUSE.expiry : CAUSE.otherMisses;
    prompt.fallbackTokens = flags[step] & (MISSED | EXPIRED) ? this.recordedReadTokens : this.sharedPrefixTokens;
  }

  /** Lets each policy act on a pause and on the call after it. True if any changed the context. */
  private askPolicies(gap: number, flags: number): boolean {
    const watch = this.watches[this.biller.model];
    const hasCall = this.state.step < this.state.thread.end;
    const recorded = flags & HAS_EVENT ? compactionAt(this.workload, this.state.step) : undefined;
    if (recorded?.manual) {
      this.apply(recordedEdit(this, recorded), gap, gap, recorded.contextOnly);
      return true;
    }
    let edited = false;
    for (let i = 0; i < watch.each.length; i++) {
      const { tokens = Infinity, turnEndTokens = Infinity, idle } = watch.each[i];
      const before = this.state.tokens - this.roundTokens;
      const atRecorded = recorded !== undefined && watch.each[i].recorded === true;
      let atSeconds = gap;
      if (flags & STARTS_TURN && before >= turnEndTokens) atSeconds = 0;
      else if (idle && gap > idle.seconds && before >= idle.tokens) atSeconds = idle.seconds;
      else if (!hasCall || (this.estimatedTokens() < tokens && !atRecorded)) continue;
      const edit = this.policies[i].edit?.(this);
      if (!edit) continue;
      checkEdit(edit, this.policies[i]);
      atSeconds = Math.min(gap, edit.atSeconds ?? atSeconds);
      if (!edited && atSeconds === gap && gap > watch.pauseSeconds) this.keepWarm(gap, flags);
      this.apply(edit, gap, atSeconds, atRecorded && recorded.contextOnly);
      edited = true;
      if (edit.summary) break;
    }
    if (!edited && gap > watch.pauseSeconds) this.keepWarm(gap, flags);
    return edited;
  }

  private keepWarm(gap: number, flags: number): void {
    for (const policy of this.policies) {
      const pings = policy.pings?.(this, (flags & STARTS_TURN) !== 0);
      if (!pings || pings.everySeconds > this.cacheSeconds || this.cachesNothing) continue;
      const count = Math.min(pings.most, Math.ceil(gap / pings.everySeconds) - 1);
      if (count <= 0) continue;
      this.biller.pings(count, this.state.cachedTokens);
      const alive = survivingShare(this.ruleBefore, gap - count * pings.everySeconds);
      if (!(flags & MISSED)) this.prompt.hitShare = alive * (1 - this.missRate);
      return;
    }
  }

  /** Policies that act between turns act after the last call too. No call follows, so only the policies' requests are billed. */
  private passLastPause(tally: Tally, { endsTurn, openSeconds }: NonNullable<WorkThread['afterEnd']>): void {
    this.biller.tally = tally;
    this.roundTokens = 0;
    this.prompt.hitShare = 1;
    this.askPolicies(openSeconds, endsTurn ? STARTS_TURN : 0);
  }

  /** `atSeconds` is how far into the gap the edit happens, which decides what is still cached. */
  private apply(edit: Edit, gap: number, atSeconds: number, unbilled: boolean): void {
    const { state, prompt, pending } = this;
    const tally = unbilled ? this.ledger.discard : this.biller.tally;
    const rule = this.rule ?? recordedRule(this.workload.steps.flags[Math.min(state.step, state.thread.end - 1)]);
    const secondsLeft = gap - atSeconds;
    if (edit.summary) {
      const alive = secondsLeft > 0 ? survivingShare(rule, atSeconds) : prompt.hitShare;
      this.biller.summary(tally, edit.summary, state.cachedTokens, alive, this.coldSummaryClass);
      tally[COUNTER.compactions]++;
      if (edit.rediscoveryShare > 0) this.guardAgainstThrashing();
    } else {
      tally[COUNTER.edits]++;
      tally[COUNTER.droppedShares] += edit.rediscoveryShare;
    }
    tally[COUNTER.waitSeconds] += edit.waitSeconds ?? 0;

    if (edit.sharedPrefix) {
      state.cachedTokens = edit.unchangedTokens;
      prompt.hitShare = secondsLeft > 0 ? survivingShare(rule, secondsLeft) : Math.ceil(survivingShare(rule, 0));
      if (secondsLeft > 0) prompt.fallbackTokens = Math.min(prompt.fallbackTokens, edit.unchangedTokens);
    } else state.cachedTokens = Math.min(state.cachedTokens, edit.unchangedTokens);
    state.tokens = Math.round(edit.tokens + (edit.summary ? this.reattachedTokens : 0));
    state.firstStep = edit.firstStep ?? state.firstStep;
    state.firstWholeStep = Math.max(edit.firstWholeStep ?? state.firstWholeStep, state.firstStep);
    pending.tokens += edit.rediscoveryShare * this.assumptions.rediscovery.tokens;
    pending.calls += edit.rediscoveryShare * this.assumptions.rediscovery.calls + (edit.extraCalls ?? 0);
  }

  /** A summary request is cached as a subagent's calls are, which by default is for five minutes. */
  private get coldSummaryClass(): number {
    return this.biller.writeClass === INPUT || this.profile.cutSummary?.isWritten === false
      ? INPUT
      : WRITE_CLASS[this.cache.subagent?.writes || WRITES_5M];
  }

  private guardAgainstThrashing(): void {
    const { state } = this;
    state.closeCompactions = state.step - state.lastCompaction <= THRASH_CALLS_APART ? state.closeCompactions + 1 : 0;
    state.lastCompaction = state.step;
    if (state.closeCompactions === this.profile.thrashRun) this.biller.tally[COUNTER.thrashes]++;
  }

  /** Reads what is cached and alive, and writes the rest. */
  private billCall(edited: boolean): void {
    const { state, prompt } = this;
    const { step, tokens, thread } = state;
    const { output, uncached, cacheMark, flags } = this.workload.steps;
    prompt.uncached = flags[step] & WRITE_BITS ? Math.min(uncached[step], tokens) : 0;
    const room = tokens - prompt.uncached;
    const cached = Math.min(state.cachedTokens, room);
    if (edited) prompt.asEdited(room, cached, this.roundTokens);
    else if (step === thread.start || flags[step] & (MISSED | EXPIRED)) prompt.asMiss(room, cached);
    else prompt.asHit(room, cached, cacheMark[step], thread.prefixTokens);
    this.biller.calls(1, tokens, prompt, output[step]);
    state.cachedTokens = room;
  }

  private billRediscovery(): void {
    const { state, pending } = this;
    const added = Math.round(pending.tokens);
    this.biller.rediscovery(pending.calls, state.tokens, added, this.cachesNothing ? INPUT : CACHE_READ);
    state.tokens += added;
    state.cachedTokens += added;
  }
}
