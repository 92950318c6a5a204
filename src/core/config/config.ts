import type { Prices } from '../../pricing/billing.js';
import { recordOf } from '../../support/collections.js';
import type { Ttl } from '../replay/cache.js';
import type { PolicyChoice } from '../replay/policies/kind.js';
import type { Assumptions, Policy } from '../replay/policy.js';
import type { Profile, WindowSetting } from '../replay/profile.js';
import type { SourceScale } from '../workload/scale-sources.js';

/** Changes to what a context holds. A count of tokens is added to that part of the fixed context. */
export interface ContextChange {
  instructionTokens?: number;
  skillTokens?: number;
  toolTokens?: number;
  /** Parts to take out of the threads that loaded them, named as in `PART_OF`. */
  withoutParts?: readonly string[];
  /** MCP tools are deferred, so a change of servers keeps the cache. */
  defersTools?: boolean;
  scale?: SourceScale;
}

/** How long a cache lasts. A number is seconds, `fading` is OpenAI's older cache, and `none` turns caching off. */
export type Lifetime = Ttl | number | 'fading' | 'none';

/** All that can differ between two replays of the same work. What is left out stays as it was recorded, or at the client's default. */
export interface Config extends Partial<Pick<Profile, 'reserveTokens' | 'triggerCap'>> {
  /** Moves the work to this model. */
  model?: string;
  /** The context limit that the client gives that model. */
  limitTokens?: number;
  fast?: boolean;
  /** `none` turns automatic compaction off, when idle too. `recorded` compacts where the logs did. */
  window?: WindowSetting | 'none' | 'recorded';
  /** The window is set for this model alone, or for `model` if that moves the work. */
  windowModel?: string;
  /** The windows of the other models, which otherwise keep their default. */
  otherWindows?: Record<string, number>;
  /** Windows that projects set for themselves, which beat the others. */
  projectWindows?: readonly { project: string; model: string; window: number }[];
  /** Compacts at exactly this size, in place of a window. */
  trigger?: number;
  ttl?: Lifetime;
  subagentTtl?: Lifetime;
  /** The share of calls that lose the cache inside its lifetime. */
  missRate?: number;
  /** The size from which an idle session is compacted. */
  idle?: number | 'off';
  /** Takes half of the sessions whose logs don't show how they ended to have been left open. */
  leavesHalfOpen?: boolean;
  /** Which pauses a client that warms its cache does that in. By default, all. */
  warming?: 'off' | 'streaming';
  /** How much of the newest context a summary leaves, as the client counts it. Landings are measured against it. */
  tailTokens?: number;
  subagentModel?: string;
  /** `subagentModel` also moves the subagents that would choose a model for themselves. */
  forcesSubagentModel?: boolean;
  /** The models that subagents name for themselves, by type. `inherit` is the session's main model. */
  modelsByAgentType?: Record<string, string>;
  context?: ContextChange;
  /** Other ways to manage the context, which are asked before the client's. */
  policies?: readonly (Policy | PolicyChoice)[];
  /** In place of what was measured about a compaction. */
  compaction?: Partial<Assumptions>;
  prices?: Prices;
}

const CONTEXT_PARTS = ['instructionTokens', 'skillTokens', 'toolTokens'] as const;

/** One config on top of another. Changes to the context add up, policies combine, and any other value is replaced. */
export function mergeConfigs<Kind extends Config>(base: Kind, top: Kind): Kind {
  const merged: Kind = { ...base, ...top };
  if (base.context && top.context)
    merged.context = {
      ...recordOf(CONTEXT_PARTS, (part) => (base.context?.[part] ?? 0) + (top.context?.[part] ?? 0)),
      withoutParts: [...(base.context.withoutParts ?? []), ...(top.context.withoutParts ?? [])],
      defersTools: top.context.defersTools ?? base.context.defersTools,
      scale: (base.context.scale ?? top.context.scale) && { ...base.context.scale, ...top.context.scale },
    };
  if (base.otherWindows && top.otherWindows) merged.otherWindows = { ...base.otherWindows, ...top.otherWindows };
  if (base.policies && top.policies) merged.policies = [...base.policies, ...top.policies];
  if (base.compaction && top.compaction) merged.compaction = { ...base.compaction, ...top.compaction };
  return merged;
}

export function profileUnder<Kind extends Profile>(
  profile: Kind,
  { reserveTokens = profile.reserveTokens, triggerCap = profile.triggerCap, warming: mode, tailTokens }: Config,
): Kind {
  const { warming: usual } = profile;
  const warming =
    usual && mode ? { ...usual, idleSeconds: 0, runSeconds: mode === 'off' ? 0 : usual.runSeconds } : usual;
  const tail = tailTokens === undefined ? profile.tail : { ...profile.tail, tokens: tailTokens };
  return { ...profile, reserveTokens, triggerCap, warming, tail };
}
