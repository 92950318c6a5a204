import { createHash } from 'node:crypto';
import type { Trace } from '../core/trace/trace.js';
import type { ReadCache } from '../ingest/cache.js';
import type { ClientInputs } from './advice-inputs.js';
import { type Advice, advise } from './recommend.js';

/** JSON would drop a price list's map, and write an endless number as null. */
const inFull = (_: string, value: unknown): unknown =>
  value instanceof Map ? [...value] : typeof value === 'number' ? String(value) : value;

/** The last advice is given again if every call and every input is the same, as when `--apply` follows a plan. */
export function keptAdvice(cache: ReadCache, trace: Trace, inputs: readonly ClientInputs[]): Promise<Advice[]> {
  const { calls, ...rest } = trace;
  const hash = createHash('sha256').update(JSON.stringify(rest)).update(JSON.stringify(inputs, inFull));
  for (const column of Object.values(calls)) hash.update(column);
  return cache.recall(hash.digest('hex'), () =>
    advise(trace, inputs).map(({ recommendation, settingName }) => ({ recommendation, settingName })),
  );
}
