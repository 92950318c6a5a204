import { sessionOffsets } from '../core/trace/clock.js';
import type { Trace } from '../core/trace/trace.js';
import type { KeyPart, ReadCache } from '../ingest/cache.js';
import type { ClientInputs } from './advice-inputs.js';
import { type Advice, advise } from './recommend.js';

/** JSON would drop a price list's map, and write an endless number as null. */
const inFull = (_: string, value: unknown): unknown =>
  value instanceof Map ? [...value] : typeof value === 'number' ? String(value) : value;

/** The last advice is given again if every call and every input is the same, as when `--apply` follows a plan. */
export function keptAdvice(cache: ReadCache, trace: Trace, inputs: readonly ClientInputs[]): Promise<Advice[]> {
  const { calls, ...rest } = trace;
  const dependsOn = (): KeyPart[] => [
    JSON.stringify(rest),
    // The time zone decides which day each session is on.
    JSON.stringify(trace.threads.map(sessionOffsets(trace))),
    JSON.stringify(inputs, inFull),
    ...Object.values(calls),
  ];
  return cache.recall(dependsOn, () => advise(trace, inputs));
}
