import type { Ttl } from './replay/cache.js';
import type { Profile, WindowSetting } from './replay/profile.js';

/** Tokens added to a part of the fixed context, or taken from it. */
export interface ContextChange {
  instructionTokens?: number;
  skillTokens?: number;
  toolTokens?: number;
}

/** How an agent is set up, as plain data. What is left out stays as it was recorded, or at the client's default. */
export interface Config extends Partial<Pick<Profile, 'reserveTokens' | 'triggerCap'>> {
  model?: string;
  /** The context limit that the client gives that model. */
  limitTokens?: number;
  fast?: boolean;
  /** `none` turns automatic compaction off, when idle too. */
  window?: WindowSetting | 'none';
  ttl?: Ttl | 'none';
  subagentTtl?: Ttl | 'none';
  /** The size from which an idle session is compacted. */
  idle?: number | 'off';
  /** Which pauses a client that warms its cache does that in. By default, all. */
  warming?: 'off' | 'streaming';
  /** How much of the newest context a summary leaves, as the client counts it. Landings are measured against it. */
  tailTokens?: number;
  subagentModel?: string;
  /** It also moves the subagents that would choose their own. */
  forcesSubagentModel?: boolean;
  context?: ContextChange;
}

export function profileUnder<Own extends Profile>(
  profile: Own,
  { reserveTokens = profile.reserveTokens, triggerCap = profile.triggerCap, warming: mode, tailTokens }: Config,
): Own {
  const { warming: own } = profile;
  const warming = own && mode ? { ...own, idleSeconds: 0, runSeconds: mode === 'off' ? 0 : own.runSeconds } : own;
  const tail = tailTokens === undefined ? profile.tail : { ...profile.tail, tokens: tailTokens };
  return { ...profile, reserveTokens, triggerCap, warming, tail };
}
