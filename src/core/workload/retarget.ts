import { type Prices, type Terms, termsIn } from '../../pricing/billing.js';
import { canonicalModel, identify, isClaude, REGIONAL_BEDROCK, tokenMultiple } from '../../pricing/model-id.js';
import { addTokens, noTokens } from '../../pricing/tokens.js';
import { entryOf } from '../../support/collections.js';
import { compactionAt, type RecordedCompaction, type Workload, withCopies } from './workload.js';

/** A call that moves to another model keeps its region and service, where that model has them. */
export function termsAfterMove({ provider, service, usOnly }: Terms, name: string, prices: Prices): Terms {
  const { model, provider: named = provider === REGIONAL_BEDROCK && !isClaude(model) ? undefined : provider } =
    identify(name);
  return termsIn({ provider: named, usOnly, service: prices.priceOf({ model, service }) && service });
}

/** The models that main threads ran on. A subagent on one of these inherited it, and follows a change. */
function followers({ steps, threads, models }: Workload): (thread: Workload['threads'][number]) => boolean {
  const mainModels = new Map<number, Set<string>>();
  for (const { start, end, session, subagent } of threads) {
    if (subagent) continue;
    const names = entryOf(mainModels, session, () => new Set());
    for (let step = start; step < end; step++) {
      if (step === start || steps.model[step] !== steps.model[step - 1]) names.add(models[steps.model[step]].model);
    }
  }
  return (thread) =>
    !thread.subagent || (mainModels.get(thread.session)?.has(models[steps.model[thread.start]].model) ?? true);
}

/**
 * The same work on another model, with its tokens rescaled where the tokenizer differs. Subagents that
 * were given a model of their own keep it.
 */
export function retarget(original: Workload, name: string, prices: Prices): Workload {
  const target = canonicalModel(name);
  const limitTokens = /\[1m\]$/i.test(name)
    ? 1_000_000
    : original.models.find((one) => one.model === target)?.limitTokens;
  const models = [...original.models];
  const indexes = original.models.map((own) => {
    const terms = own.model === target && !identify(name).provider ? termsIn(own) : termsAfterMove(own, name, prices);
    const moved = { model: target, ...terms, limitTokens };
    const known = models.findIndex((one) => JSON.stringify(one) === JSON.stringify(moved));
    return known >= 0 ? known : models.push(moved) - 1;
  });
  if (indexes.every((index, i) => index === i)) return original;
  const multiples = original.models.map(({ model }) => tokenMultiple(model, target));
  const rescales = multiples.some((multiple) => multiple !== 1);
  const sizes = ['growth', 'output', 'uncached', 'cacheMark'] as const;
  const { steps } = withCopies(original, 'model', ...(rescales ? sizes : []));
  const events = new Map(original.events);
  const follows = followers(original);

  const threads = original.threads.map((thread) => {
    if (!follows(thread)) return thread;
    const multipleAt = (step: number): number => multiples[original.steps.model[step]];
    for (let step = thread.start; step < thread.end; step++) steps.model[step] = indexes[original.steps.model[step]];
    for (const name of rescales ? sizes : []) {
      const column = steps[name];
      for (let step = thread.start; step < thread.end; step++)
        column[step] = Math.round(column[step] * multipleAt(step));
    }
    for (let step = thread.start; rescales && step < thread.end; step++) {
      const event = compactionAt(original, step);
      if (event) events.set(step, scaledCompaction(event, multipleAt(step)));
    }
    return { ...thread, prefixTokens: Math.round(thread.prefixTokens * multipleAt(thread.start)) };
  });
  return { ...original, steps, threads, models, events };
}

function scaledCompaction(event: RecordedCompaction, multiple: number): RecordedCompaction {
  return {
    ...event,
    landingTokens: Math.round(event.landingTokens * multiple),
    landingCachedTokens: Math.round(event.landingCachedTokens * multiple),
    charactersPerToken: event.charactersPerToken && event.charactersPerToken / multiple,
    summaryOutput: event.summaryOutput && event.summaryOutput * multiple,
    request: event.request && addTokens(noTokens(), event.request, multiple),
  };
}
