import type { TraceBuilder } from '../../core/trace/builder.js';
import { hashId } from '../../core/trace/hash.js';
import { isConversation } from '../../core/trace/trace.js';
import { addTokens, TOKEN_CLASSES, type Tokens } from '../../pricing/tokens.js';
import { arrayOf, type JsonObject, objectOf, stringOf } from '../../support/json.js';
import { piTokens } from './entries.js';

/** pi-subagents writes RUN/run-N/session.jsonl, and that end of the path stays the same wherever logs are copied. */
export function idOfRunFile(path: string): number | undefined {
  const [, run, child] = /([^/\\]+)[/\\]([^/\\]+)[/\\]session\.jsonl(?:\.gz|\.zst)?$/.exec(path) ?? [];
  return run ? hashId(`${run}/${child}`) : undefined;
}

/** Takes out of a tool's `total` the usage of each child that has a session file, and gives that by child. */
export function takeChildTotals({ details }: JsonObject, total: Tokens): { child: number; tokens: Tokens }[] {
  return arrayOf(objectOf(details).results)
    .map(objectOf)
    .flatMap(({ sessionFile, usage }) => {
      const path = stringOf(sessionFile) ?? '';
      // A forked child has an ordinary session file, named TIME_ID.jsonl.
      const child = idOfRunFile(path) ?? hashId(/_([^_/\\]+)\.jsonl$/.exec(path)?.[1]);
      const tokens = child ? piTokens(usage) : undefined;
      if (!tokens || TOKEN_CLASSES.some((name) => tokens[name] > total[name])) return [];
      addTokens(total, tokens, -1);
      return { child, tokens };
    });
}

/** A child's total is a side thread whose lineage ends in the child. It counts only if the child's file was not read. */
export function dropChildTotals(builder: TraceBuilder): void {
  const threads = builder.threads.filter(({ log }) => log.client === 'pi');
  const read = new Set(threads.filter(isConversation).flatMap(({ session, lineage = [] }) => [session, ...lineage]));
  builder.remove(threads.filter(({ kind, lineage }) => kind === 'side' && read.has(lineage?.[1] ?? -1)));
}
