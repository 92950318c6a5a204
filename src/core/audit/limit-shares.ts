import { rollup, sum } from 'd3-array';
import { recordOf } from '../../support/collections.js';
import { CAUSES, type Cause } from '../replay/tally.js';
import { missKey } from './misses.js';

export interface LimitShares {
  /** Whose limits the shares are of. */
  client: string;
  /** Otherwise the dollars cover other clients too, and rows of theirs alone have no share. */
  isOnlyClient: boolean;
  /** In percent. */
  byCause: Record<Cause, number>;
}

/** Each list of rows, with the field that tells its rows apart. Misses also differ by their kind. */
const ROW_NAMES = {
  conclusions: 'what',
  byModel: 'model',
  byThread: 'kind',
  byProject: 'project',
  byPerson: 'person',
  bySession: 'session',
  byDay: 'day',
  byMonth: 'month',
  bySource: 'source',
  byMiss: 'cause',
} as const;

type Lists = Partial<Record<keyof typeof ROW_NAMES, readonly { usd: number }[]>> & { byCause: Record<Cause, number> };

/** Gives each row of a bill a `limitPercent`, from the same bill at the prices that a meter counts in. */
export function withLimitShares<Bill extends Lists>(
  bill: Bill,
  weighted: Lists,
  { client, isOnlyClient }: Omit<LimitShares, 'byCause'>,
): Bill & { limitShares?: LimitShares } {
  const total = sum(Object.values(weighted.byCause));
  if (total === 0) return bill;
  const percentOf = (usd: number): number => (100 * usd) / total;
  const lists = (Object.keys(ROW_NAMES) as (keyof typeof ROW_NAMES)[]).flatMap((list) => {
    const nameOf = (row: object): string => `${Reflect.get(row, ROW_NAMES[list])} ${missKey(row)}`;
    const shares = rollup(weighted[list] ?? [], (rows) => percentOf(sum(rows, ({ usd }) => usd)), nameOf);
    const rows = bill[list]?.map((row) => ({
      ...row,
      limitPercent: shares.get(nameOf(row)) ?? (isOnlyClient ? 0 : undefined),
    }));
    return rows ? [[list, rows]] : [];
  });
  const byCause = recordOf(CAUSES, (cause) => percentOf(weighted.byCause[cause]));
  return { ...bill, ...Object.fromEntries(lists), limitShares: { client, isOnlyClient, byCause } };
}
