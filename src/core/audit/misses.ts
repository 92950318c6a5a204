import { entryOf } from '../../support/collections.js';
import { isAtLeast } from '../../support/version.js';
import { cacheMakerOf } from '../replay/cache.js';
import { byPerson, select } from '../trace/select.js';
import { MISS_REASONS, type Thread, type Trace } from '../trace/trace.js';
import type { Explanation } from '../workload/miss-causes.js';
import type { Workload } from '../workload/workload.js';

export interface MissKind extends Explanation {
  /** What little is known of an `unknown` miss: the API's reason, or that this provider's cache misses at random. */
  hint?: 'messages changed' | 'random';
}

/** The misses of one client that have the same cause and the same remedy. */
export interface MissRow extends MissKind {
  client: string;
  count: number;
  /** Those written again. */
  tokens: number;
  usd: number;
  /** With `fixedIn`: the newest logs are still from an older version. */
  needsUpgrade?: boolean;
}

/** The first cause that the log supports for a call that lost some of its cache. */
export function missKindAt({ calls, models }: Trace, workload: Workload, row: number, hasExpired: boolean): MissKind {
  if (hasExpired) return { cause: 'pause' };
  const [first] = workload.explanations.get(row) ?? [];
  if (first) return first;
  if (MISS_REASONS[calls.missReason[row]] === 'messages_changed') return { cause: 'unknown', hint: 'messages changed' };
  return { cause: 'unknown', hint: cacheMakerOf(models[calls.model[row]]) === 'openai' ? 'random' : undefined };
}

export function missKey({ client, cause, name, through, fixedIn, hint }: Partial<MissRow>): string {
  return [client, cause, name, through, fixedIn, hint].join('\n');
}

export function addMiss(
  rows: Map<string, MissRow>,
  { log }: Thread,
  kind: MissKind,
  tokens: number,
  usd: number,
): void {
  const empty = { ...kind, client: log.client, count: 0, tokens: 0, usd: 0 };
  const row = entryOf(rows, missKey(empty), () => empty);
  row.count++;
  row.tokens += tokens;
  row.usd += usd;
}

/** Says of each fault that a later client mends whether anyone in a history has yet to run that version. */
export function withUpgrades(rows: readonly MissRow[], trace: Trace): MissRow[] {
  const known = new Map<string, boolean>();
  return rows.map((row) => {
    const { client, fixedIn } = row;
    if (!fixedIn) return row;
    const needsUpgrade = entryOf(known, `${client} ${fixedIn}`, () =>
      byPerson(select(trace, { client })).some(
        ({ threads }) => !threads.some(({ version }) => isAtLeast(version, fixedIn)),
      ),
    );
    return { ...row, needsUpgrade };
  });
}
