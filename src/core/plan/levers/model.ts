import { canonicalModel, makerOf } from '../../../pricing/model-id.js';
import { modelTitle } from '../../../support/format.js';
import type { Work } from '../../calibrate/work.js';
import type { OptionLever } from './lever.js';

/** The next model down from the work's, among those that the client offers. */
export function cheaperModel({ prices, profile, mainModel }: Work): string | undefined {
  const current = canonicalModel(mainModel);
  const inputRate = (name: string): number => prices.priceOf({ model: name })?.tiers[0].rates.input ?? Number.NaN;
  return profile.models?.find((name) => makerOf(name) === makerOf(current) && inputRate(name) < inputRate(current));
}

export const model: OptionLever = {
  name: 'model',
  isFor: ({ models }) => models !== undefined,
  whenNothing: 'the client has no cheaper model',
  propose({ work }) {
    const cheaper = cheaperModel(work);
    return cheaper
      ? [{ config: { model: cheaper }, text: `${modelTitle(cheaper)} for the same work`, model: cheaper }]
      : [];
  },
  caveat: 'Priced at the same token counts. Another model may take more or fewer.',
};
