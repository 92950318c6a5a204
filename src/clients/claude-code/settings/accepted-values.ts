import { isObject, type JsonObject } from '../../../support/json.js';
import { ACCEPTED_VALUES } from './accepted-values-table.js';

/**
 * What Claude Code accepts for a key, as scripts/claude-setting-types.mjs found it. Text lists alternatives, as in
 * `null|=auto|integer 1..`. A list holds the rule for its items. In an object, `!` marks a required key and `*` stands
 * for any other, and `|` lists whole rules of which one must hold.
 */
type Rule = string | Rule[] | { [key: string]: Rule | undefined };

function matches(value: unknown, alternative: string): boolean {
  if (alternative.startsWith('=')) return value === alternative.slice(1);
  const [kind, least, most] = alternative.split(/ |\.\./);
  if (typeof value !== 'number')
    return kind === 'any' || kind === (value === null ? 'null' : Array.isArray(value) ? 'list' : typeof value);
  const isRightKind = kind === 'any' || kind === 'number' || (kind === 'integer' && Number.isInteger(value));
  return isRightKind && value >= Number(least || -Infinity) && value <= Number(most || Infinity);
}

/** The value without its rejected parts, whose keys are added to `rejected`. */
function acceptedPart(value: unknown, rule: Rule, key: string[], rejected: Set<string>): unknown {
  if (typeof rule === 'string') {
    if (rule.split('|').some((alternative) => matches(value, alternative))) return value;
  } else if (Array.isArray(rule)) {
    if (Array.isArray(value)) return value.filter((item) => acceptedPart(item, rule[0], key, rejected) !== undefined);
  } else if (Array.isArray(rule['|'])) {
    if (rule['|'].some((alternative) => holds(value, alternative))) return value;
  } else if (isObject(value) && Object.keys(rule).every((name) => !name.endsWith('!') || name.slice(0, -1) in value)) {
    const members = Object.entries(value).map(([name, member]) => {
      const ruleName = [name, `${name}!`].find((one) => Object.hasOwn(rule, one)) ?? '*';
      return [name, acceptedPart(member, rule[ruleName] ?? 'any', [...key, name], rejected)];
    });
    return Object.fromEntries(members.filter(([, member]) => member !== undefined));
  }
  rejected.add(key.join('.'));
  return undefined;
}

function holds(value: unknown, rule: Rule): boolean {
  const rejected = new Set<string>();
  acceptedPart(value, rule, [], rejected);
  return rejected.size === 0;
}

/** A file's settings without the values that Claude Code rejects, and the keys of those. */
export function checkValues(values: JsonObject): { accepted: JsonObject; rejectedKeys: string[] } {
  const rejected = new Set<string>();
  const accepted = acceptedPart(values, ACCEPTED_VALUES, [], rejected) as JsonObject;
  return { accepted, rejectedKeys: [...rejected] };
}
