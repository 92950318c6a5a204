import { bisector, greatest, group, least, sort } from 'd3-array';
import { allTokens, promptTokens, TOKEN_CLASSES, type Tokens } from '../../../pricing/tokens.js';
import { recordOf } from '../../../support/collections.js';
import type { RunTotal } from '../trace.js';

/** Only the sum of the missing output is known, so each summary is given a typical size first. */
export const TYPICAL_SUMMARY_OUTPUT = 5000;

type Usage = Pick<RunTotal, 'tokens' | 'webSearches'>;

/** What one log shows about the part of a total that came from the runs that were resumed or forked. */
export interface Inheritance {
  /** All that the log does not account for, which is the most that can be inherited. */
  unexplained: Tokens;
  /** Used when the earlier run's log is not at hand. Undefined if the run looks like a fresh one. */
  estimate?: Usage;
  /** Set for the conversation's model: how many unexplained prompt tokens may belong to this run. */
  slackTokens?: number;
}

/** A total as the client reported it, which may include earlier runs. */
export interface ReportedTotal extends RunTotal {
  inheritance?: Inheritance;
}

/** Whether a total carries on from an earlier one, rather than counting from zero again. */
export function continues(earlier: Tokens, later: Tokens, loggedPromptTokensSince: number): boolean {
  return later.output >= earlier.output && promptTokens(later) >= promptTokens(earlier) + loggedPromptTokensSince;
}

/** What the total has beyond the logged calls. Older totals don't say which TTL a write had. */
export function missingFrom(logged: Tokens, total: Tokens): Tokens {
  const missing = recordOf(TOKEN_CLASSES, (name) => Math.max(0, total[name] - logged[name]));
  const writes = Math.max(0, total.cacheWrite5m + total.cacheWrite1h - logged.cacheWrite5m - logged.cacheWrite1h);
  missing.cacheWrite1h = Math.min(missing.cacheWrite1h, writes);
  missing.cacheWrite5m = writes - missing.cacheWrite1h;
  return missing;
}

const sizeOf = ({ tokens }: RunTotal): number => promptTokens(tokens);
const fitsIn = (whole: Tokens, part: Tokens): boolean => allTokens(missingFrom(whole, part)) === 0;

/** A fork's log does not name its parent, so the parent is the run whose total fills the gap in the fork's. */
function parentOf(fork: ReportedTotal, ascending: RunTotal[]): RunTotal | undefined {
  const { unexplained, slackTokens, estimate } = fork.inheritance ?? {};
  if (!unexplained || slackTokens === undefined || promptTokens(unexplained) === 0) return undefined;
  const most = promptTokens(unexplained);
  const { left, right } = bisector(sizeOf);
  const candidates = ascending
    .slice(left(ascending, most - slackTokens), right(ascending, most))
    .filter(
      ({ session, model, tokens }) => session !== fork.session && model === fork.model && fitsIn(unexplained, tokens),
    );
  const expected = promptTokens(estimate?.tokens ?? unexplained);
  return least(candidates, (one) => Math.abs(sizeOf(one) - expected));
}

/** Takes out of each total what other sessions, or runs that were not read, had already spent. */
export function withoutInherited(totals: ReportedTotal[]): RunTotal[] {
  const ascending = sort(totals, sizeOf, ({ id }) => id);
  const sessions = group(ascending, ({ session }) => session);
  const inherited = new Map<RunTotal, Usage | undefined>();
  for (const runs of sessions.values()) {
    const parents = new Map<number, RunTotal[] | undefined>();
    for (const run of runs) {
      const parent = parentOf(run, ascending);
      if (parent) parents.set(run.id, sessions.get(parent.session));
    }
    const latest = new Map<string, RunTotal>();
    for (const run of runs) {
      const { id, model, tokens, loggedPromptTokens, inheritance } = run;
      const before = latest.get(model);
      latest.set(model, run);
      if (!inheritance) continue;
      const parent = parents
        .get(id)
        ?.filter((one) => one.model === model && fitsIn(inheritance.unexplained, one.tokens));
      // A session's earlier runs stay in its later totals, which replace them.
      const isResumed =
        before && (before.id === id ? inherited.has(before) : continues(before.tokens, tokens, loggedPromptTokens));
      inherited.set(run, isResumed ? inherited.get(before) : parent ? greatest(parent, sizeOf) : inheritance.estimate);
    }
  }
  return totals.map((reported) => {
    const { inheritance: _, ...total } = reported;
    const earlier = inherited.get(reported);
    if (!earlier) return total;
    const webSearches = Math.max(0, total.webSearches - earlier.webSearches);
    return { ...total, tokens: missingFrom(earlier.tokens, total.tokens), webSearches };
  });
}
