import { makerOf } from '../../../pricing/model-id.js';
import type { OptionLever, Situation } from './lever.js';

/** The next model down from the work's own, among those that the client offers. */
export function cheaperModel({ work }: Situation): string | undefined {
  const { prices, profile } = work.rules;
  const inputRate = (name: string): number => prices.priceOf({ model: name })?.tiers[0].rates.input ?? Number.NaN;
  const own = work.model ?? '';
  return profile.models?.find((name) => makerOf(name) === makerOf(own) && inputRate(name) < inputRate(own));
}

export const model: OptionLever = {
  name: 'model',
  propose(situation) {
    const cheaper = cheaperModel(situation);
    return cheaper ? [{ config: { model: cheaper }, model: cheaper }] : [];
  },
  describe: (proposal) => `${proposal.model} for the same work`,
  caveat: 'Priced at the same token counts. Another model may take more or fewer.',
};
