import { sum } from 'd3-array';
import type { VariantResult } from '../scenario/result.js';
import type { Variant } from '../scenario/variant.js';
import { formatNumber, formatTokens, plural } from '../support/format.js';
import { isObject } from '../support/json.js';

export interface InputChange {
  input: string;
  before?: string;
  after?: string;
}

/** The paths of files are left out, since they say nothing about cost and differ between machines. */
const LISTED_KEYS = [
  'subagentModel',
  'prices',
  'workload',
  'policy',
  'cache',
  'compaction',
  'costs',
  'context',
  'budget',
] as const;
const SHOWN_ELSEWHERE = ['context.files', 'workload.traces', 'policy.window', 'cache.ttl', 'settings.limitTokens'];

function flattened(key: string, value: unknown): [string, string][] {
  if (value === undefined || SHOWN_ELSEWHERE.includes(key)) return [];
  if (!isObject(value)) return [[key, String(value)]];
  const entries = Object.entries(value);
  return entries.length > 0 || !key.includes('.')
    ? entries.flatMap(([inner, part]) => flattened(`${key}.${inner}`, part))
    : [[key, 'on']];
}

export const recordedCalls = ({ work }: Variant): number | undefined =>
  work.recorded && sum(work.workload.threads, ({ start, end }) => end - start);

/** Everything that went into a result, as text that a baseline can store and a failure can compare. */
export function inputsOf(variant: Variant, result: VariantResult): Record<string, string> {
  const { keys, work, agent, fromFiles, limitTokens } = variant;
  const calls = recordedCalls(variant);
  const sized = (name: string, bytes: number | undefined): string[][] =>
    bytes === undefined ? [] : [[name, `${formatNumber(bytes)} bytes`]];
  return Object.fromEntries([
    ['model', result.model],
    ['profile', result.profile],
    ['window', result.trigger === null ? 'none' : formatTokens(result.window)],
    ['ttl', result.ttl],
    ...sized('context files', agent.instructionBytes),
    ...sized('skill listing', agent.skillBytes),
    ...(fromFiles.inForce ? [['context limit', formatTokens(limitTokens)]] : []),
    ...flattened('settings', agent.config),
    ...(calls === undefined ? [] : [['traces', `${plural(work.sessions, 'session')}, ${plural(calls, 'call')}`]]),
    ...LISTED_KEYS.flatMap((key) => flattened(key, keys[key])),
  ]);
}

export function changedInputs(before: Record<string, string>, after: Record<string, string>): InputChange[] {
  return [...new Set([...Object.keys(after), ...Object.keys(before)])]
    .filter((input) => before[input] !== after[input])
    .map((input) => ({ input, before: before[input], after: after[input] }));
}

/** Names a changed setting that has no price because nothing in this work is affected by it. */
function withoutEffect({ input, after }: InputChange, { workload: { threads, models } }: Variant): string[] {
  if (input === 'subagentModel' && !threads.some(({ subagent }) => subagent))
    return ['the subagent model (this work has no subagents)'];
  if (input === 'settings.fast' && after === 'true' && !models.some(({ service }) => service === 'fast'))
    return ['fast mode (none of this work can run at a fast rate)'];
  if (input === 'ttl' && after === 'as recorded')
    return ['the cache lifetime (no longer set, so it is 5m on the API and 1h on a subscription)'];
  return [];
}

/** Lists the changes that can move the bill but that no replay can price. `before` holds the earlier values. */
export function unpricedChanges(before: Record<string, string>, now: Variant, changes: InputChange[]): string[] {
  return [
    ...changedInputs(before, now.fromFiles.unpriced).map(
      ({ input, before: old, after }) =>
        `${input} (${old === undefined ? 'added' : after === undefined ? 'removed' : 'changed'})`,
    ),
    ...changes.flatMap((change) => withoutEffect(change, now)),
  ];
}
