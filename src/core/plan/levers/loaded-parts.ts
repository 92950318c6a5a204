import { sum } from 'd3-array';
import { canonicalModel } from '../../../pricing/model-id.js';
import { tokensIn } from '../../../pricing/text-size.js';
import type { Work } from '../../calibrate/work.js';
import { PART_OF, splitPart } from '../../trace/trace.js';

/** The parts of some kinds in the latest main thread that lists any, with their characters, and which of them were never used. */
export function latestParts(
  work: Work,
  kinds: readonly string[],
): { part: string; name: string; characters: number; isUsed: boolean }[] {
  const recorded = work.workload.threads.flatMap((thread) => thread.recorded ?? []);
  const used = new Set(recorded.flatMap((thread) => thread.used ?? []));
  const isWanted = (part: string): boolean => kinds.includes(splitPart(part)[0]);
  const main = recorded
    .filter(({ kind, loaded }) => kind === 'main' && loaded)
    .sort((a, b) => (work.startDays?.get(b.session) ?? 0) - (work.startDays?.get(a.session) ?? 0));
  const { loaded = {} } = main.find((thread) => Object.keys(thread.loaded ?? {}).some(isWanted)) ?? {};
  return Object.keys(loaded)
    .filter(isWanted)
    .map((part) => {
      const [kind, name = ''] = splitPart(part);
      return { part, name, characters: loaded[part], isUsed: used.has(kind === 'tools' ? PART_OF.server(name) : part) };
    });
}

export function tokensOfParts(work: Work, parts: readonly { characters: number }[]): number {
  return tokensIn(
    sum(parts, ({ characters }) => characters),
    'text',
    canonicalModel(work.mainModel),
  );
}
