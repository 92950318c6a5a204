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
  /** Whether a client does this unasked, unless a scenario turns it off. */
  isBuiltInto?(profile: Profile): boolean;
}

export function policyKind<const Options extends Record<string, PolicyOption>>(
  kind: PolicyKind<Options>,
): PolicyKind<Options> {
  return kind;
}

/** One of the shipped policies as plain data, with those of its options that don't take their default. */
export interface PolicyChoice {
  kind: PolicyKind;
  options?: Record<string, unknown>;
}

export function choosePolicy<Options extends Record<string, PolicyOption>>(
  kind: PolicyKind<Options>,
  options?: Partial<OptionValues<Options>>,
): PolicyChoice {
  return { kind, options };
}

/** Every option of a chosen policy, with the defaults filled in. */
export function optionsOf(
  { kind, options = {} }: PolicyChoice,
  around: PolicySurroundings,
): OptionValues<Record<string, PolicyOption>> {
  const values = Object.entries(kind.options).map(([name, { usual }]) => [
    name,
    options[name] ?? (typeof usual === 'function' ? usual(around) : usual),
  ]);
  return Object.fromEntries(values);
}
