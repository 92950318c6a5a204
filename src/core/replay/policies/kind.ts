import type { Policy } from '../policy.js';
import type { Profile } from '../profile.js';

/** A size, or a share of the window. With no window set, the share is of the model's limit. */
export type Size = { tokens: number } | { share: number; window?: number };

export function tokensOfSize(size: Size, limitTokens: number): number {
  return 'tokens' in size ? size.tokens : size.share * Math.min(size.window ?? Infinity, limitTokens);
}

interface ValueOfUnit {
  tokens: number;
  count: number;
  seconds: number;
  share: number;
  size: Size;
  model: string | undefined;
}

export type OptionUnit = keyof ValueOfUnit;

/** What a default may depend on. */
export interface PolicySurroundings {
  profile: Profile;
  /** How long the main thread's cache lasts. */
  cacheSeconds: number;
}

export type PolicyOption = {
  [Unit in OptionUnit]: { unit: Unit; usual: ValueOfUnit[Unit] | ((around: PolicySurroundings) => ValueOfUnit[Unit]) };
}[OptionUnit];

export type OptionValues<Options extends Record<string, PolicyOption>> = {
  [Name in keyof Options]: ValueOfUnit[Options[Name]['unit']];
};

/** All that a scenario needs to offer a policy: its key, its options with their defaults, and how to make one. */
export interface PolicyKind<Options extends Record<string, PolicyOption> = Record<string, PolicyOption>> {
  key: string;
  description: string;
  options: Options;
  /** It is written as its one option's value, and not as a mapping. */
  isScalar?: boolean;
  create(values: OptionValues<Options>): Policy;
  /** The policy that a client has of its own accord, unless a scenario names or turns off this one. */
  builtInto?(profile: Profile): Policy | undefined;
}

export function policyKind<const Options extends Record<string, PolicyOption>>(
  kind: PolicyKind<Options>,
): PolicyKind<Options> {
  return kind;
}
