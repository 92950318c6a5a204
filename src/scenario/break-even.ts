import { formatNumber, formatPercent, formatSeconds } from '../support/format.js';
import { parseQuantity, type Unit } from '../support/quantity.js';
import { suggest } from '../support/suggest.js';
import { crossingsOf } from './crossings.js';
import { dottedLayer, type Layer } from './language/layers.js';
import type { Scenario } from './language/load.js';
import { mistakeAt } from './language/validate.js';
import type { BreakEven } from './result.js';

const SHOW: Partial<Record<Unit, (value: number) => string>> = {
  multiple: (value) => `${Number(value.toPrecision(3))}x`,
  share: (value) => formatPercent(value * 100),
  seconds: formatSeconds,
};
const showPlain = (value: number): string => (value >= 20 ? formatNumber(value) : String(Number(value.toPrecision(3))));

/** Finds the values of a key at which two variants change places. */
export async function findBreakEven(
  scenario: Scenario,
  costOf: (layers: Layer[]) => Promise<number>,
): Promise<BreakEven | undefined> {
  const { breakEven, variants, base } = scenario;
  if (!breakEven) return undefined;
  const { key, between = variants.slice(0, 2).map(({ name }) => name) } = breakEven;
  const fail = (part: string, message: string): never => {
    throw mistakeAt(base.placeOf, ['breakEven', part], message);
  };
  const names = variants.map(({ name }) => name);
  if (between.length < 2) fail('between', 'a break-even needs two variants. Add another');
  const pair = between.map(
    (name) =>
      variants[names.indexOf(name)] ?? fail('between', `no variant is named "${name}". ${suggest(name, names)}`),
  );

  const ends = [breakEven.from, breakEven.to].map(String);
  const isTime = /(gap|ttl|after|duration)$/i.test(key);
  const units: Unit[] = isTime ? ['seconds'] : ['count', 'usd', 'share', 'multiple', 'seconds'];
  const unit =
    units.find((one) => ends.every((end) => parseQuantity(end, one) !== undefined)) ??
    fail('from', 'write from and to as plain values in one unit, such as 0.01x and 0.1x');
  const [from, to] = ends.map((end) => parseQuantity(end, unit) ?? 0).sort((a, b) => a - b);
  const place = (): string => base.placeOf(['breakEven', 'key']);
  const firstIsCheaper = async (value: number): Promise<boolean> => {
    const layer = dottedLayer(key, unit === 'multiple' ? `${value}x` : value, place, base.values.variables);
    return (await costOf([...pair[0].layers, layer])) <= (await costOf([...pair[1].layers, layer]));
  };

  const order = (await firstIsCheaper(from)) ? between : between.toReversed();
  const crossings = (await crossingsOf(firstIsCheaper, from, to)).map((value, i) => ({
    value,
    shown: (SHOW[unit] ?? showPlain)(value),
    cheaperAbove: order[(i + 1) % 2],
  }));
  return { key, cheaperBelow: order[0], ...(crossings.at(0) ?? { cheaperAbove: order[0] }), crossings };
}
