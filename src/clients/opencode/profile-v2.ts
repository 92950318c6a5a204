import { MAX_WINDOW } from '../../core/replay/profile.js';
import { isClaude, makerOf } from '../../pricing/model-id.js';
import type { ClientProfile } from '../client.js';
import { type Limit, MOST_OUTPUT_TOKENS, OPENCODE, usualLimit } from './profile.js';

/** `compaction.buffer`, in tokens or as a share of the room. */
export type BufferSetting = number | `${number}%`;

const USUAL_BUFFER = { percent: 15, leastTokens: 16_000 };

/** The most that a prompt may hold. */
export function roomOf({ context, input = context }: Pick<Limit, 'context' | 'input'>): number {
  return Math.min(context, input);
}

/** A buffer that would take all of the room is ignored. */
export function triggerWithin(room: number, buffer?: BufferSetting): number {
  const shareOfRoom = (percent: number): number => Math.floor((room * percent) / 100);
  const tokens = typeof buffer === 'string' ? shareOfRoom(Number.parseFloat(buffer)) : (buffer ?? room);
  const usual = Math.max(USUAL_BUFFER.leastTokens, shareOfRoom(USUAL_BUFFER.percent));
  return Math.max(1, room - (tokens < room ? tokens : usual));
}

/** The room that gives a trigger. */
export function roomFor(trigger: number, buffer?: BufferSetting): number {
  if (typeof buffer === 'number') return trigger + buffer;
  const before = (percent: number): number => Math.floor((trigger * 100) / (100 - percent));
  const percent = Number.parseFloat(buffer ?? '');
  return percent < 100 ? before(percent) : Math.max(before(USUAL_BUFFER.percent), trigger + USUAL_BUFFER.leastTokens);
}

/** As version 2.2 was seen to behave. As in version 1, a model's limit here is its default trigger and one answer. */
export const OPENCODE_2: ClientProfile = {
  ...OPENCODE,
  name: 'opencode2',
  title: 'OpenCode 2',
  limitOf(model, listed) {
    const limit = usualLimit(makerOf(model)?.provider, model);
    const room = limit ? roomOf(limit) : (listed ?? MAX_WINDOW);
    return Math.max(triggerWithin(room), MOST_OUTPUT_TOKENS) + MOST_OUTPUT_TOKENS;
  },
  // A long context proves Claude's whole limit, of which the usual buffer still takes its share.
  defaultWindow: (limit, model) =>
    Math.min(limit - MOST_OUTPUT_TOKENS, isClaude(model) ? triggerWithin(MAX_WINDOW) : Infinity),
  charactersPerToken: 4,
  tail: { tokens: 15_000, charactersPerToken: 4, resultTokens: 1250 / 4 },
  summaryContinuesConversation: true,
  uncachedSummaryRequests: undefined,
  cutSummary: undefined,
  atTurnEnd: undefined,
  typical: { ...OPENCODE.typical, instructionTokens: 700 },
};
