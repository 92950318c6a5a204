import { sum } from 'd3-array';
import { TEXT_DENSITY, tokensIn } from '../../pricing/text-size.js';
import { entryOf } from '../../support/collections.js';
import { PART_OF, splitPart, type Thread } from '../trace/trace.js';

export const OTHER = 'other';

export type Sized = [source: string, size: number];

/** What the log shows coming in before each call, in characters, by the call's position. */
export function inputsByPosition(inputs: Thread['inputs']): Map<number, Sized[]> {
  const { sources = [], entries = [] } = inputs ?? {};
  const found = new Map<number, Sized[]>();
  for (let i = 0; i < entries.length; i += 3)
    entryOf(found, entries[i], () => []).push([sources[entries[i + 1]], entries[i + 2]]);
  return found;
}

export const totalSize = (parts: readonly Sized[]): number => sum(parts, ([, size]) => size);

/** Splits some tokens by length. No text takes more than `mostPerCharacter`, and the rest is something unlogged. */
function split(tokens: number, parts: readonly Sized[], mostPerCharacter: number, rest = OTHER): Sized[] {
  const characters = totalSize(parts);
  const rate = characters > 0 ? Math.min(tokens / characters, mostPerCharacter) : 0;
  return [...parts.map(([source, size]): Sized => [source, size * rate]), [rest, tokens - characters * rate]];
}

/** A context that starts afresh: the system prompt and tool definitions, and then what the log shows. */
export function opening({ loaded = {} }: Thread, tokens: number, inputs: readonly Sized[], model: string): Sized[] {
  const sent = Object.entries(loaded).flatMap(([part, characters]): Sized[] => {
    const [kind, name = ''] = splitPart(part);
    return kind === 'tools'
      ? [[PART_OF.server(name), characters]]
      : part === PART_OF.system
        ? [[OTHER, characters]]
        : [];
  });
  return split(tokens, [...sent, ...inputs], sent.length > 0 ? 1 : tokensIn(1e6, 'text', model) / 1e6);
}

/** Growth is the last answer and then what came back. An answer's thinking is not always sent again. */
export function growing(tokens: number, inputs: readonly Sized[], lastOutput: number): Sized[] {
  const output = Math.max(0, Math.min(lastOutput, tokens - totalSize(inputs) / TEXT_DENSITY.most));
  return [['output', output], ...split(tokens - output, inputs, 1)];
}
