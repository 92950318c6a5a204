import { greatest } from 'd3-array';
import { type Prices, type Terms, termsIn } from '../../pricing/billing.js';
import {
  canonicalModel,
  familyOf,
  identify,
  isClaude,
  makerOf,
  REGIONAL_BEDROCK,
  tokenMultiple,
} from '../../pricing/model-id.js';
import { addTokens, noTokens } from '../../pricing/tokens.js';
import { addTo, entryOf } from '../../support/collections.js';
import { MAX_WINDOW, type Profile } from '../replay/profile.js';
import { withoutMisses } from './avoid-misses.js';
import {
  compactionAt,
  EXPIRED,
  type FixedCall,
  HAS_EVENT,
  MISSED,
  REMOVED,
  type RecordedCompaction,
  type Steps,
  type Workload,
  type WorkModel,
  type WorkThread,
  withCopies,
  workThread,
} from './workload.js';

/** A call that moves to another model keeps its region and service, where that model has them. */
export function termsAfterMove({ provider, service, usOnly }: Terms, name: string, prices: Prices): Terms {
  const { model, provider: host } = identify(name);
  const leavesBedrock = provider === REGIONAL_BEDROCK && !isClaude(model) && !model.startsWith('gpt-');
  const named = host ?? (leavesBedrock ? undefined : provider);
  return termsIn({ provider: named, usOnly, service: prices.priceOf({ model, service }) && service });
}

/** Where a call goes, given its thread and its model. A fixed call has only a session. */
export type Mover = (place: WorkThread | FixedCall, model: WorkModel) => WorkModel;

function scaledCompaction(event: RecordedCompaction, multiple: number): RecordedCompaction {
  return Object.assign({}, event, {
    landingTokens: Math.round(event.landingTokens * multiple),
    landingCachedTokens: Math.round(event.landingCachedTokens * multiple),
    charactersPerToken: event.charactersPerToken && event.charactersPerToken / multiple,
    summaryOutput: event.summaryOutput && event.summaryOutput * multiple,
    request: event.request && addTokens(noTokens(), event.request, multiple),
  });
}

/** Where the calls on one model, from a step on, end. */
function endOfRun({ model, flags }: Steps, from: number, end: number): number {
  const first = model[from];
  let step = from + 1;
  while (step < end && (model[step] === first || flags[step] & REMOVED)) step++;
  return step;
}

/**
 * Takes out the switches of model that a move has undone. `switches` gives each one's step, and whether the
 * tokenizer changed there. Such a step recorded the whole context being counted anew, so it gets the usual growth.
 */
function withoutSwitches(moved: Workload, switches: Map<number, boolean>): Workload {
  if (switches.size === 0) return moved;
  const workload = withCopies(moved, 'growth', 'flags');
  const { growth, flags } = workload.steps;
  let usualGrowth: number | undefined;
  for (const [step, wasRecounted] of switches) {
    if (!wasRecounted || compactionAt(moved, step)) continue;
    usualGrowth ??= usualGrowthOf(moved);
    growth[step] = usualGrowth;
    flags[step] &= ~HAS_EVENT;
  }
  return withoutMisses(workload, ({ cause }, step) => cause === 'model' && switches.has(step));
}

function usualGrowthOf({ steps, threads }: Workload): number {
  let [hits, growth] = [0, 0];
  for (const { start, end } of threads) {
    for (let step = start + 1; step < end; step++) {
      if (steps.flags[step] & (MISSED | EXPIRED | HAS_EVENT | REMOVED)) continue;
      hits++;
      growth += steps.growth[step];
    }
  }
  return Math.round(growth / hits) || 0;
}

/** The same work on other models, with its tokens rescaled where the tokenizer differs. Models that fall out of use are dropped. */
export function moveWork(original: Workload, move: Mover): Workload {
  const models: WorkModel[] = [];
  const indexes = new Map<string, number>();
  const known = original.models.map(() => new Map<WorkModel, { index: number; multiple: number }>());
  const destination = (place: WorkThread | FixedCall, from: number): { index: number; multiple: number } => {
    const to = move(place, original.models[from]);
    return entryOf(known[from], to, () => {
      const key = `${to.model} ${to.provider} ${to.service} ${to.usOnly} ${to.periodSeconds} ${to.limitTokens} ${to.window}`;
      return {
        index: entryOf(indexes, key, () => models.push(to) - 1),
        multiple: tokenMultiple(original.models[from].model, to.model),
      };
    });
  };
  let { steps } = withCopies(original, 'model');
  const events = new Map(original.events);
  const rescale = (step: number, multiple: number): void => {
    if (steps.growth === original.steps.growth)
      steps = withCopies({ ...original, steps }, 'growth', 'output', 'uncached', 'cacheMark').steps;
    steps.growth[step] = Math.round(steps.growth[step] * multiple);
    steps.output[step] = Math.round(steps.output[step] * multiple);
    steps.uncached[step] = Math.round(steps.uncached[step] * multiple);
    steps.cacheMark[step] = Math.round(steps.cacheMark[step] * multiple);
    const event = compactionAt(original, step);
    if (event) events.set(step, scaledCompaction(event, multiple));
  };
  const undoneSwitches = new Map<number, boolean>();
  const threads = original.threads.map((thread) => {
    let { prefixTokens } = thread;
    for (let step = thread.start, lastModel = ''; step < thread.end; ) {
      const { index, multiple } = destination(thread, original.steps.model[step]);
      const end = endOfRun(original.steps, step, thread.end);
      if (step === thread.start) prefixTokens = Math.round(prefixTokens * multiple);
      else if (models[steps.model[step - 1]].model === models[index].model) {
        const [before, after] = [lastModel, original.models[original.steps.model[step]].model];
        if (before !== after) undoneSwitches.set(step, tokenMultiple(before, after) !== 1);
      }
      lastModel = original.models[original.steps.model[step]].model;
      steps.model.fill(index, step, end);
      for (; multiple !== 1 && step < end; step++) rescale(step, multiple);
      step = end;
    }
    return prefixTokens === thread.prefixTokens ? thread : workThread({ ...thread, prefixTokens });
  });
  const moveCall = (call: FixedCall): FixedCall => {
    if (call.webSearches) return call;
    const { index, multiple } = destination(call, call.model);
    return { ...call, model: index, tokens: addTokens(noTokens(), call.tokens, multiple) };
  };
  const [fixedCalls, recordedOnly] = [original.fixedCalls, original.recordedOnly].map((calls) => calls.map(moveCall));
  return withoutSwitches({ ...original, steps, threads, models, events, fixedCalls, recordedOnly }, undoneSwitches);
}

/** The family that each session's main thread mostly ran on, and the one that most main calls did. */
function mainFamilies({ steps, threads, models }: Workload): (session: number) => string | undefined {
  const families = models.map(({ model }) => familyOf(model));
  const bySession = new Map<number, Map<string, number>>();
  const overall = new Map<string, number>();
  const main = threads.filter(({ subagent }) => !subagent);
  for (const { start, end, session } of main.length > 0 ? main : threads) {
    for (let from = start; from < end; ) {
      const step = endOfRun(steps, from, end);
      for (const calls of [overall, entryOf(bySession, session, () => new Map())])
        addTo(calls, families[steps.model[from]], step - from);
      from = step;
    }
  }
  const busiest = (calls: Map<string, number>): string | undefined => greatest(calls, ([, count]) => count)?.[0];
  const known = new Map(Array.from(bySession, ([session, calls]) => [session, busiest(calls)]));
  const usual = busiest(overall);
  return (session) => known.get(session) ?? usual;
}

interface Around {
  profile: Profile;
  prices: Prices;
}

/** Makes each recorded model into the named one, once. */
function moverTo(
  name: string,
  original: Workload,
  { profile, prices }: Around,
  limit?: number,
): (from: WorkModel) => WorkModel {
  const { model, provider } = identify(name);
  const proven = /\[1m\]$/i.test(name)
    ? MAX_WINDOW
    : original.models.find((one) => one.model === model && isClaude(model))?.limitTokens;
  const moved = new Map<WorkModel, WorkModel>();
  return (from) =>
    entryOf(moved, from, () => {
      // A session's limit, where the client logged one that is not its model's, was set by the person.
      const wasSet = !isClaude(from.model) && from.limitTokens !== profile.limitOf(from.model, undefined);
      const terms = from.model === model && !provider ? termsIn(from) : termsAfterMove(from, name, prices);
      return {
        model,
        ...terms,
        limitTokens: limit ?? proven ?? (wasSet && !isClaude(model) ? from.limitTokens : undefined),
      };
    });
}

function isSelfContained(place: WorkThread | FixedCall, { selfContainedAgents }: Profile): boolean {
  return 'recorded' in place && selfContainedAgents?.types.includes(place.recorded?.agentType ?? '') === true;
}

/** The same work with another main model. Calls on another family than their session's, such as Haiku within Sonnet work, stay. With `onlyFrom`, so do all calls on any other models than those. */
export function retarget(
  original: Workload,
  name: string,
  around: Around,
  limitTokens?: number,
  onlyFrom?: readonly string[],
): Workload {
  const familyIn = mainFamilies(original);
  const target = canonicalModel(name);
  const toMain = moverTo(name, original, around, limitTokens);
  const agentsModel = around.profile.selfContainedAgents?.modelUnder(target) ?? target;
  const toAgents = agentsModel === target ? toMain : moverTo(agentsModel, original, around);
  const families = new Map(original.models.map((one) => [one, familyOf(one.model)]));
  return moveWork(original, (place, from) => {
    const isMain = 'start' in place && !place.subagent;
    if (onlyFrom && !onlyFrom.includes(from.model)) return from;
    const follows =
      families.get(from) === familyIn(place.session) ||
      from.model === target ||
      (isMain && (onlyFrom !== undefined || makerOf(from.model) !== makerOf(target)));
    return follows ? (isSelfContained(place, around.profile) ? toAgents : toMain)(from) : from;
  });
}

/** Some steps, and the model that they move to. */
export interface StepMove {
  start: number;
  end: number;
  model: string;
}

/** The same work with some steps on other models that it already uses. */
export function moveSteps(original: Workload, moves: readonly StepMove[], prices: Prices): Workload {
  const workload = { ...withCopies(original, 'model'), models: [...original.models] };
  const { steps, models } = workload;
  // The steps that move get entries of their own in the list of models, which tells them from those that stay.
  const indexes = new Map<string, number>();
  const targets = new Map<WorkModel, WorkModel>();
  for (const { start, end, model } of moves) {
    const { limitTokens, window } = original.models.find((one) => one.model === model) ?? {};
    for (let step = start; step < end; step++) {
      const from = original.steps.model[step];
      steps.model[step] = entryOf(indexes, `${from} ${model}`, () => {
        const entry = { ...original.models[from] };
        targets.set(entry, { model, ...termsAfterMove(entry, model, prices), limitTokens, window });
        return models.push(entry) - 1;
      });
    }
  }
  return moveWork(workload, (_, from) => targets.get(from) ?? from);
}

export function withSubagentModel(original: Workload, name: string, around: Around, forced: boolean): Workload {
  const to = moverTo(name, original, around);
  return moveWork(original, (place, from) =>
    'start' in place && place.subagent && (forced || !isSelfContained(place, around.profile)) ? to(from) : from,
  );
}

/** Subagents on the model that their type names. `inherit` is the model that the session's main thread began on. */
export function withAgentModels(original: Workload, byType: Record<string, string>, around: Around): Workload {
  const { threads, steps, models } = original;
  const main = new Map(threads.flatMap((one) => (one.subagent ? [] : [[one.session, models[steps.model[one.start]]]])));
  const movers = new Map(Object.entries(byType).map(([type, name]) => [type, moverTo(name, original, around)]));
  return moveWork(original, (place, from) => {
    const type = ('start' in place && place.recorded?.agentType) || '';
    const inherited = byType[type] === 'inherit' && { ...(main.get(place.session) ?? from), service: from.service };
    return inherited || (movers.get(type)?.(from) ?? from);
  });
}

/** The threads that `applies` to on fast rates, where their model has them. */
export function withFastRates(original: Workload, prices: Prices, applies: (thread: WorkThread) => boolean): Workload {
  return moveWork(original, (place, from) => {
    const fast = { ...from, service: 'fast' as const };
    return 'start' in place && applies(place) && prices.priceOf(fast) ? fast : from;
  });
}
