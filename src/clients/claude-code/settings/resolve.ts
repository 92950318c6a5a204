import { profileUnder } from '../../../core/config/config.js';
import { TTLS, type Ttl } from '../../../core/replay/cache.js';
import { MAX_WINDOW, triggerOf, type WindowSetting } from '../../../core/replay/profile.js';
import { canonicalModel, isClaude, modelVersion } from '../../../pricing/model-id.js';
import { type Found, type FoundConfig, type InForce, splitFound } from '../../../settings/in-force.js';
import type { SettingsLayer } from '../../../settings/layers.js';
import type { Surroundings } from '../../../settings/surroundings.js';
import { type JsonObject, objectOf } from '../../../support/json.js';
import { parseQuantity } from '../../../support/quantity.js';
import {
  ALIASES,
  CLAUDE_CODE,
  MARGIN_TOKENS,
  OUTPUT_RESERVE_TOKENS,
  predatesLongContext,
  SHORT_LIMIT_TOKENS,
} from '../profile.js';
import { allowedModels } from './allowed-models.js';
import { layersOf, stateLayer } from './layers.js';
import { Lookup } from './lookup.js';

type Family = keyof typeof ALIASES;
const FAMILIES = Object.keys(ALIASES) as Family[];
const LONG = /\[1m\]$/i;
export const IDLE_VARIABLE = 'CLAUDE_CODE_IDLE_COMPACT_MIN_TOKENS';

const wholeNumber = (text: string): number | undefined => (/^[1-9]\d*$/.test(text) ? Number(text) : undefined);

const pinned = (look: Lookup, family: Family): Found<string> | undefined =>
  look.variable(`ANTHROPIC_DEFAULT_${family.toUpperCase()}_MODEL`);

/** The id behind a name, with its `[1m]` if it has one. */
export function idOf(look: Lookup, name: string): string {
  const alias = name.toLowerCase().replace(LONG, '');
  const family =
    alias === 'best' || alias === 'default'
      ? 'opus'
      : alias === 'opusplan'
        ? 'sonnet'
        : FAMILIES.find((one) => one === alias);
  if (!family) return name;
  const id = pinned(look, family)?.value ?? ALIASES[family];
  return LONG.test(name) ? `${id.replace(LONG, '')}[1m]` : id;
}

function namedModel(
  look: Lookup,
  layers: readonly SettingsLayer[],
): (Found<string> & { switches?: boolean }) | undefined {
  const nameOf = (raw: unknown): string => String(raw).trim() || 'default';
  const found = look.strongest(look.variable('ANTHROPIC_MODEL'), look.key(['model'], nameOf, ''));
  const resolved = (name: Found<string> | undefined): Found<string> | undefined =>
    name && name.value.toLowerCase() !== 'default' ? { ...name, value: idOf(look, name.value) } : undefined;
  const chosen = resolved(found);
  const allowed = allowedModels(layers, (name) => idOf(look, name));
  if (chosen && (!allowed || allowed.allows(chosen.value)))
    return { ...chosen, switches: /^opusplan/i.test(found?.value ?? '') };
  if (chosen && allowed) look.overridden.push(`${chosen.origin} is overridden by ${allowed.origin}`);
  const usual = resolved(look.variable('ANTHROPIC_DEFAULT_MODEL')) ?? pinned(look, 'opus');
  return allowed?.enforced && !allowed.allows(usual?.value ?? ALIASES.opus) ? allowed.enforced : usual;
}

/** The model's limit, and the window that applies with none set. Without one, it compacts only when the API refuses. */
function limitsOf(look: Lookup, id: string): { limit: number; usual: number | undefined; origin?: string } {
  const model = canonicalModel(id);
  const isOld = predatesLongContext(model);
  const isReactive = isOld && (modelVersion(model) ?? 0) < 4.6;
  const stated = isClaude(model)
    ? undefined
    : look.parsed('CLAUDE_CODE_MAX_CONTEXT_TOKENS', wholeNumber, 'a whole number');
  const shortened = look.isOn('CLAUDE_CODE_DISABLE_1M_CONTEXT');
  if (stated) return { limit: stated.value, usual: stated.value, origin: stated.origin };
  if (shortened || (isOld && !LONG.test(id)))
    return { limit: SHORT_LIMIT_TOKENS, usual: isReactive ? undefined : SHORT_LIMIT_TOKENS, origin: shortened };
  return {
    limit: MAX_WINDOW,
    usual: isOld ? undefined : isClaude(model) ? CLAUDE_CODE.defaultWindow(MAX_WINDOW, model) : MAX_WINDOW,
  };
}

const WINDOW_VARIABLE = 'CLAUDE_CODE_AUTO_COMPACT_WINDOW';

function windowOf(look: Lookup, id: string): Found<WindowSetting> | undefined {
  const { minWindow } = CLAUDE_CODE;
  const model = canonicalModel(id);
  const fromVariable = (text: string): number | undefined => {
    const tokens = /^[\d.]+[km]?$/i.test(text) ? parseQuantity(text, 'tokens') : Number.parseInt(text, 10);
    return tokens && tokens > 0 ? Math.min(Math.max(Math.round(tokens), minWindow), MAX_WINDOW) : undefined;
  };
  const fromKey = (raw: unknown, path: readonly string[]): WindowSetting | undefined => {
    if (raw === 'auto') return path.length > 1 ? raw : undefined;
    return typeof raw === 'number' && Number.isInteger(raw) && raw >= minWindow ? Math.min(raw, MAX_WINDOW) : undefined;
  };
  const pathsIn = (values: JsonObject): string[][] => {
    const spellings = Object.keys(objectOf(values.modelSettings)).filter(
      (key) => key !== model && canonicalModel(idOf(look, key)) === model,
    );
    return [...[model, ...spellings].map(windowKey), ['autoCompactWindow']];
  };
  return look.strongest<WindowSetting>(
    look.parsed(WINDOW_VARIABLE, fromVariable, 'a number of tokens'),
    look.key(pathsIn, fromKey, 'a whole number from 100000, with no quotes'),
  );
}

export function windowKey(model: string): string[] {
  return ['modelSettings', model, 'autoCompactWindow'];
}

function ttlOf(look: Lookup, id: string, key: string, variable: string): Found<Ttl | 'none'> | undefined {
  const read = (raw: unknown): Ttl | undefined => TTLS.find((ttl) => ttl === raw);
  const when = <Value>(name: string, value: Value): Found<Value> | undefined => {
    const origin = look.isOn(name);
    return origin === undefined ? undefined : { value, origin };
  };
  const families = FAMILIES.filter((family) => idOf(look, family).replace(LONG, '') === id.replace(LONG, ''));
  return look.strongest<Ttl | 'none'>(
    when('DISABLE_PROMPT_CACHING', 'none'),
    ...families.map((family) => when(`DISABLE_PROMPT_CACHING_${family.toUpperCase()}`, 'none' as const)),
    when('FORCE_PROMPT_CACHING_5M', '5m'),
    look.parsed(variable, read, '"5m" or "1h"'),
    look.key([key], read, '"5m" or "1h"'),
    when('ENABLE_PROMPT_CACHING_1H', '1h'),
  );
}

function idleOf(look: Lookup): Found<number | 'off'> | undefined {
  const switched = look.flag('idleCompaction');
  const least = CLAUDE_CODE.idle?.leastTokens ?? 0;
  const floor = look.parsed(
    IDLE_VARIABLE,
    (text) => (/^\d+$/.test(text) ? Math.max(least, Number(text)) : undefined),
    'plain digits',
  );
  return look.strongest<number | 'off'>(
    switched?.value === false ? { value: 'off', origin: switched.origin } : undefined,
    floor,
  );
}

/** The window and the rest of what sets the trigger. */
function compactionOf(look: Lookup, id: string): { found: FoundConfig; window: number; fires: boolean; limit: number } {
  const { limit, usual, origin: limitOrigin } = limitsOf(look, id);
  const percent = look.parsed(
    'CLAUDE_AUTOCOMPACT_PCT_OVERRIDE',
    (text) => (Number(text) > 0 && Number(text) <= 100 ? Number(text) : undefined),
    '1 to 100',
  );
  const output = look.parsed('CLAUDE_CODE_MAX_OUTPUT_TOKENS', wholeNumber, 'a whole number');
  const outputTokens = Math.min(output?.value ?? Infinity, OUTPUT_RESERVE_TOKENS);
  const enabled = look.flag('autoCompactEnabled');
  const off =
    look.isOn('DISABLE_AUTO_COMPACT') ??
    look.isOn('DISABLE_COMPACT') ??
    (enabled?.value === false ? enabled.origin : undefined);
  const set = windowOf(look, id);
  const unset = percent && usual !== undefined ? limit : usual;
  const window = typeof set?.value === 'number' ? set.value : unset;
  const differsFromProfile = window !== undefined && window !== CLAUDE_CODE.defaultWindow(limit, canonicalModel(id));
  const chosen =
    typeof set?.value === 'number' || !differsFromProfile ? set : { value: window, origin: percent?.origin ?? '' };
  return {
    limit,
    window: Math.min(window ?? limit, limit),
    fires: off === undefined && window !== undefined,
    found: {
      window:
        look.strongest<WindowSetting | 'none'>(
          off === undefined ? undefined : { value: 'none', origin: off },
          chosen?.origin ? chosen : undefined,
        ) ?? chosen,
      limitTokens: limitOrigin !== undefined || LONG.test(id) ? { value: limit, origin: limitOrigin ?? '' } : undefined,
      reserveTokens: output && { value: outputTokens + MARGIN_TOKENS, origin: output.origin },
      triggerCap: percent && { value: { share: percent.value / 100, outputTokens }, origin: percent.origin },
    },
  };
}

/** What Claude Code 2.1.358 makes of some files and variables. */
export function resolveLayers(layers: readonly SettingsLayer[], shell: Surroundings['env'], inUse?: string): InForce {
  const look = new Lookup(layers, shell);
  const named = namedModel(look, layers);
  const id = inUse === undefined ? (named?.value ?? ALIASES.opus) : idOf(look, inUse);
  const forSubagents = look.variable('CLAUDE_CODE_SUBAGENT_MODEL');
  const subagentModel =
    forSubagents && forSubagents.value !== 'inherit'
      ? { ...forSubagents, value: idOf(look, forSubagents.value) }
      : undefined;
  const subagentId = subagentModel?.value ?? id;
  const forced = look.isOn('CLAUDE_CODE_SUBAGENT_MODEL_FORCE');
  const { found, window, fires, limit } = compactionOf(look, id);
  const { config, origins } = splitFound({
    ...found,
    model: named,
    fast: look.flag('fastMode'),
    ttl: ttlOf(look, id, 'promptCacheTtl', 'CLAUDE_CODE_PROMPT_CACHE_TTL'),
    subagentTtl: ttlOf(look, subagentId, 'subagentPromptCacheTtl', 'CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL'),
    idle: idleOf(look),
    subagentModel,
    forcesSubagentModel: forced === undefined ? undefined : { value: true, origin: forced },
  });
  return {
    model: id.replace(LONG, ''),
    ...(named?.switches && { switchingModel: 'opusplan' }),
    ...(origins.window?.startsWith(WINDOW_VARIABLE) && { windowVariable: WINDOW_VARIABLE }),
    limitTokens: limit,
    config,
    origins,
    window,
    trigger: fires ? triggerOf(profileUnder(CLAUDE_CODE, config), window, limit) : null,
    ignored: [...new Set(look.ignored)],
    overridden: [...new Set(look.overridden)],
  };
}

export function resolveSettings(where: Surroundings, model?: string, paths?: string[]): InForce {
  const { layers, skipped } = layersOf(where, paths);
  const inForce = resolveLayers([...layers, ...stateLayer(where)], where.env, model);
  return { ...inForce, ignored: [...skipped, ...inForce.ignored] };
}
