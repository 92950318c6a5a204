import { mean, min } from 'd3-array';
import { promptTokens } from '../../pricing/tokens.js';
import { compactionAt, stepMeans, type Workload } from './workload.js';

/** What a summary request adds to the history, where a table doesn't say whose it is. */
const USUAL_INSTRUCTION_TOKENS = 1500;

/**
 * Estimates the growth at compactions whose log doesn't say how large the context had become. In a table,
 * the last round went either into the summary request or into the landing, and shows in one of them.
 */
export function bridgeUnknownGrowth(workload: Workload): void {
  const unknown = workload.threads.flatMap((thread) =>
    (thread.recorded?.compactions ?? []).flatMap(({ position }) => {
      const step = (thread.recorded?.start ?? 0) + position;
      const event = step < thread.end ? compactionAt(workload, step) : undefined;
      return event && !event.growthKnown
        ? [{ step, event, thread, added: event.landingTokens - thread.prefixTokens }]
        : [];
    }),
  );
  if (unknown.length === 0) return;
  const { crossingGrowth } = stepMeans(workload);
  const inTables = unknown.filter(({ thread }) => thread.recorded?.log.isFreeForm);
  const smallestAdded = min(inTables, ({ added }) => added) ?? 0;
  const usualSummary = Math.min(smallestAdded, (mean(inTables, ({ added }) => added) ?? 0) - crossingGrowth);
  for (const { step } of unknown) workload.steps.growth[step] = crossingGrowth;
  for (const { step, event, added } of inTables) {
    const { request, beforeTokens } = event;
    const inRequest = request ? promptTokens(request) - beforeTokens - USUAL_INSTRUCTION_TOKENS : 0;
    const inLanding = added - Math.max(0, request ? Math.min(request.output, smallestAdded) : usualSummary);
    workload.steps.growth[step] = Math.max(0, inRequest, inLanding);
  }
}
