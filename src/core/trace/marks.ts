import { detached } from '../../support/collections.js';
import type { ThreadInfo } from './trace.js';

/** What can happen between two calls that bears on the cache. Exports store these words. */
export const MARK_KINDS = [
  // The person chose another model.
  'model',
  // The person typed a command. The second kind is one whose log says that it names a model.
  'command',
  'command with model',
  // The tool definitions changed. With the second kind, only those that MCP servers send in full did.
  'tools',
  'server tools',
  // A deferred tool was loaded, or a server came or went. Neither need change the definitions that are sent.
  'tool loaded',
  'server',
  'system',
  'effort',
  'upgrade',
  'resume',
  'error',
] as const;
export type MarkKind = (typeof MARK_KINDS)[number];

export interface Mark {
  /** Of the first call after it. */
  position: number;
  kind: MarkKind;
  /** A command, server or tool. */
  name?: string;
}

/** Only a plain name is kept, so that no other text can reach a report this way. */
const PLAIN_NAME = /^[\p{L}\p{N}_.:/-]{1,100}$/u;

/** A second mark of one kind before the same call can only give the first its name. */
export function addMark(info: ThreadInfo, position: number, kind: MarkKind, given?: string): void {
  const name = given !== undefined && PLAIN_NAME.test(given) ? detached(given) : undefined;
  info.marks ??= [];
  const { marks } = info;
  for (let i = marks.length - 1; marks[i]?.position === position; i--) {
    if (marks[i].kind !== kind) continue;
    marks[i].name = name ?? marks[i].name;
    return;
  }
  marks.push({ position, kind, name });
}
