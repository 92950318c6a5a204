import { range, sum } from 'd3-array';
import { expect, it } from 'vitest';
import { recordedWorkload } from '../../../src/core/workload/from-trace.js';
import { removeRediscovery } from '../../../src/core/workload/remove-rediscovery.js';
import { REMOVED } from '../../../src/core/workload/workload.js';
import { assistant, boundary, readOf, traceOf } from '../../support/logs.js';

it.each([
  ['auto', 6000, 2],
  ['manual', 0, 0],
])('after a compaction started by %s, removes %i tokens and %i calls', async (trigger, tokens, calls) => {
  const records = [
    assistant('first', { write5m: 100_000 }),
    boundary('b', 100_000, { seconds: 70, trigger }),
    assistant('landing', { write5m: 30_000 }, { seconds: 80, content: readOf('a.ts') }),
    ...range(30).map((i) =>
      assistant(`${i}`, { read: 30_000 + 2300 * i, write5m: 2300 }, { seconds: 90 + i, content: readOf(`${i}.ts`) }),
    ),
  ];
  const recorded = recordedWorkload(await traceOf({ 's.jsonl': records }));
  const { steps } = removeRediscovery(recorded, { tokens: 6000, calls: 2 });
  // Each step is rounded to a whole token.
  expect(sum(recorded.steps.growth) - sum(steps.growth)).toBeCloseTo(tokens, -2);
  expect(steps.flags.filter((flags) => flags & REMOVED)).toHaveLength(calls);
});
