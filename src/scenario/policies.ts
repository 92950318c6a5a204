import { lifetimeSeconds, recordedRule } from '../core/replay/cache.js';
import { POLICY_KINDS } from '../core/replay/policies/index.js';
import type { OptionUnit, PolicyOption } from '../core/replay/policies/kind.js';
import type { Policy } from '../core/replay/policy.js';
import type { ReplayRules } from '../core/replay/rules.js';
import type { Workload } from '../core/workload/workload.js';
import { formatPercent, formatSeconds, formatTokens } from '../support/format.js';
import { isObject, objectOf, valueAt } from '../support/json.js';
import type { PolicyKeys } from './language/schema.js';

/** Gives a value, and notes it as assumed when it is the default. */
export type Assume = <Value>(
  key: string,
  given: Value | undefined,
  fallback: Value,
  show: (value: Value) => string,
) => Value;

function shown(value: unknown, unit: OptionUnit): string {
  if (isObject(value)) return 'tokens' in value ? shown(value.tokens, 'tokens') : shown(value.share, 'share');
  if (unit === 'share') return formatPercent(Number(value) * 100);
  return unit === 'seconds' ? formatSeconds(Number(value)) : formatTokens(Number(value));
}

/** The policies that a variant names, and the client's own that it doesn't, apart from summarising at a window. */
export function policiesOf(
  keys: PolicyKeys,
  around: {
    rules: ReplayRules;
    workload: Workload;
    window: number | undefined;
    assume: Assume;
    hasBuiltIns: boolean;
  },
): Policy[] {
  const { rules, workload, window, assume } = around;
  const mainRule =
    rules.cache?.main ??
    recordedRule(workload.steps.flags[workload.threads.findLast((one) => !one.subagent)?.start ?? 0]);
  const surroundings = { profile: rules.profile, cacheSeconds: lifetimeSeconds(mainRule) };
  return POLICY_KINDS.flatMap((kind) => {
    if (!(kind.key in keys)) return (around.hasBuiltIns && kind.builtInto?.(rules.profile)) || [];
    const given: unknown = Reflect.get(keys, kind.key);
    if (given === undefined) return [];
    const values = Object.entries<PolicyOption>(kind.options).map(([name, { unit, usual }]) => {
      const own = kind.isScalar ? given : objectOf(given)[name];
      const fallback = typeof usual === 'function' ? usual(surroundings) : usual;
      const value =
        fallback === undefined ? own : assume(`policy.${kind.key}.${name}`, own, fallback, (one) => shown(one, unit));
      return [name, isObject(value) && 'share' in value ? { ...value, window } : value];
    });
    return kind.create(Object.fromEntries(values));
  });
}

/** The models that a variant's policies name, by their keys. */
export function policyModels(keys: PolicyKeys): [string[], unknown][] {
  return POLICY_KINDS.flatMap(({ key, options }) =>
    Object.entries(options).flatMap(([name, { unit }]): [string[], unknown][] =>
      unit === 'model' ? [[['policy', key, name], valueAt(keys, [key, name])]] : [],
    ),
  );
}
