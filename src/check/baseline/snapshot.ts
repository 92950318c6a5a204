import { posix } from 'node:path';
import { CAUSES } from '../../core/replay/tally.js';
import { billingName, termsIn } from '../../pricing/billing.js';
import { ratesAt } from '../../pricing/model-price.js';
import { PriceList } from '../../pricing/price-list.js';
import { noTokens, usdOf } from '../../pricing/tokens.js';
import { mergeLayers } from '../../scenario/language/layers.js';
import type { Variant } from '../../scenario/variant.js';
import { digestOf } from '../../settings/in-force.js';
import { recordOf } from '../../support/collections.js';
import { InputError } from '../../support/errors.js';
import { valueAt } from '../../support/json.js';
import type { GateWork, Side } from '../compare.js';
import { recordedCalls } from '../inputs.js';
import type { Cost } from '../result.js';
import type { Snapshot } from './file.js';

const SETUP_KEYS = [['model'], ['subagentModel'], ['policy'], ['cache', 'ttl'], ['cache', 'subagentTtl']];

/** Where a variant's setup comes from, if any of it is from files. */
function sourcesOf({ builder, layers }: GateWork, { keys, agent, fromFiles, rules }: Variant): Snapshot['sources'] {
  const plain = (path: string): string => posix.normalize(path.replaceAll('\\', '/')).replace(/(?<=.)\/$/, '');
  const read = [
    ...(keys.repository === undefined ? [] : [`${rules.profile.name}'s files in ${plain(keys.repository)}`]),
    ...[keys.settings ?? [], keys.context?.files ?? []].flat().map(plain),
  ];
  if (read.length === 0) return undefined;
  // A variant's keys beat the files and top-level keys don't, so moving a key between them is a change.
  const written = [[builder.scenario.base], layers]
    .map(mergeLayers)
    .map((values) => SETUP_KEYS.map((key) => valueAt(values, key)));
  const names = keys.workload?.names ?? [];
  return {
    read,
    files: digestOf([fromFiles.inForce?.config, agent.instructionBytes, agent.skillBytes]),
    scenario: digestOf(fromFiles.inForce ? [...written, ...[names].flat()] : []),
  };
}

const rounded = (value: number): number => Number(value.toFixed(6));

export function snapshotOf(work: GateWork, { variant, measurement, lines, inputs }: Side): Snapshot {
  const { penalty, waiting } = measurement.byCause;
  const tokens = lines().map(({ billing, aboveTokens, byCause }) => {
    const causes = CAUSES.map((cause) => {
      const counts = Object.entries(byCause[cause]).map(([name, count]) => [name, Math.round(count)] as const);
      return [cause, Object.fromEntries(counts.filter(([, count]) => count > 0))] as const;
    });
    return {
      model: billing.model,
      ...termsIn({ ...billing, priceDay: undefined }),
      aboveTokens: aboveTokens || undefined,
      byCause: Object.fromEntries(causes.filter(([, counts]) => Object.keys(counts).length > 0)),
    };
  });
  const order = (line: Snapshot['tokens'][number]): string => JSON.stringify({ ...line, byCause: undefined });
  const snapshot: Snapshot = {
    name: work.name,
    usd: 0,
    compactions: rounded(measurement.compactions),
    recordedCalls: recordedCalls(variant),
    inputs,
    prices: Object.values(variant.priceOverrides).some((part) => part !== undefined)
      ? variant.priceOverrides
      : undefined,
    extrasUsd: penalty + waiting > 0 ? { penalty: rounded(penalty), waiting: rounded(waiting) } : undefined,
    webSearches: measurement.webSearches || undefined,
    agent: variant.agent,
    unpriced: variant.fromFiles.unpriced,
    sources: sourcesOf(work, variant),
    tokens: tokens.sort((a, b) => (order(a) < order(b) ? -1 : 1)),
  };
  return { ...snapshot, usd: rounded(priceSnapshot(snapshot).usd) };
}

/** Prices a snapshot from this release's price list, with the overrides that were stored in it. */
export function priceSnapshot({ tokens, prices: overrides, extrasUsd, webSearches = 0 }: Snapshot): Cost {
  const prices = new PriceList(overrides);
  const byCause = { ...recordOf(CAUSES, () => 0), penalty: 0, waiting: 0, ...extrasUsd };
  byCause.sideCalls = webSearches * prices.webSearchUsd;
  for (const line of tokens) {
    const price = prices.priceOf(line);
    if (!price)
      throw new InputError(
        `The baseline uses ${billingName(line)}, which has no price now. Run this same command with --update.`,
      );
    const rates = ratesAt(price, (line.aboveTokens ?? 0) + 1);
    for (const cause of CAUSES) byCause[cause] += usdOf({ ...noTokens(), ...line.byCause[cause] }, rates);
  }
  return { usd: Object.values(byCause).reduce((total, usd) => total + usd), byCause };
}
