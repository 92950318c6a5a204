import { POLICY_KINDS } from '../core/replay/policies/index.js';
import type { OptionUnit, PolicyChoice, PolicyOption, PolicySurroundings } from '../core/replay/policies/kind.js';
import { optionsOf } from '../core/replay/policies/kind.js';
import type { Profile } from '../core/replay/profile.js';
import { formatPercent, formatSeconds, formatTokens } from '../support/format.js';
import { isObject, objectOf, valueAt } from '../support/json.js';
import type { Assume } from './assumptions.js';
import type { PolicyKeys } from './language/schema.js';

function shown(value: unknown, unit: OptionUnit): string {
  if (isObject(value)) return 'tokens' in value ? shown(value.tokens, 'tokens') : shown(value.share, 'share');
  if (unit === 'share') return formatPercent(Number(value) * 100);
  return unit === 'seconds' ? formatSeconds(Number(value)) : formatTokens(Number(value));
}

/** The policies that a variant names. A size that is a share is of `window`. */
export function namedPolicies(keys: PolicyKeys, window: number | undefined): PolicyChoice[] {
  return POLICY_KINDS.flatMap((kind) => {
    const given: unknown = Reflect.get(keys, kind.key);
    if (given === undefined) return [];
    const options = Object.entries<PolicyOption>(kind.options).map(([name, { usual }]) => {
      const value = kind.isScalar ? given : objectOf(given)[name];
      const size = value ?? usual;
      return [name, isObject(size) && 'share' in size ? { ...size, window } : value];
    });
    return { kind, options: Object.fromEntries(options) };
  });
}

/** The policies that a client has unasked, and that a variant neither sets nor turns off. */
export function builtInPolicies(keys: PolicyKeys, profile: Profile): PolicyChoice[] {
  return POLICY_KINDS.filter((kind) => !(kind.key in keys) && kind.isBuiltInto?.(profile)).map((kind) => ({ kind }));
}

/** Notes each option that a named policy takes by default. */
export function assumeDefaults(keys: PolicyKeys, around: PolicySurroundings, assume: Assume): void {
  for (const { kind } of namedPolicies(keys, undefined).filter((one) => !one.kind.isScalar)) {
    for (const [name, value] of Object.entries(optionsOf({ kind }, around))) {
      const show = (one: unknown): string => shown(one, kind.options[name].unit);
      if (value !== undefined) assume(`policy.${kind.key}.${name}`, valueAt(keys, [kind.key, name]), value, show);
    }
  }
}

/** The models that a variant's policies name, by their keys. */
export function policyModels(keys: PolicyKeys): [string[], unknown][] {
  return POLICY_KINDS.flatMap(({ key, options }) =>
    Object.entries(options).flatMap(([name, { unit }]): [string[], unknown][] =>
      unit === 'model' ? [[['policy', key, name], valueAt(keys, [key, name])]] : [],
    ),
  );
}
