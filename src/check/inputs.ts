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
const SHOWN_ELSEWHERE = [
  'context.files',
  'workload.traces',
  'policy.window',
  'cache.ttl',
  'settings.limitTokens',
  'settings.context',
  'settings.modelsByAgentType',
  'settings.windowModel',
  'settings.otherWindows',
];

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
    ...Object.entries(agent.config.otherWindows ?? {}).map(([model, window]) => [
      `window on ${model}`,
      formatTokens(window),
    ]),
    ['ttl', result.ttl],
    ...sized('context files', agent.instructionBytes),
    ...sized('skill listing', agent.skillBytes),
    ...(fromFiles.inForce ? [['context limit', formatTokens(limitTokens)]] : []),
    ...flattened('settings', agent.config),
    ...Object.entries(fromFiles.priced ?? {}),
    ...(calls === undefined ? [] : [['traces', `${plural(work.sessions, 'session')}, ${plural(calls, 'call')}`]]),
    ...LISTED_KEYS.flatMap((key) => flattened(key, keys[key])),
  ]);
}

export function changedInputs(before: Record<string, string>, after: Record<string, string>): InputChange[] {
  return [...new Set([...Object.keys(after), ...Object.keys(before)])]
    .filter((input) => before[input] !== after[input])
    .map((input) => ({ input, before: before[input], after: after[input] }));
}
