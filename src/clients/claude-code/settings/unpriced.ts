import { join } from 'node:path';
import { digestOf } from '../../../settings/in-force.js';
import type { SettingsLayer } from '../../../settings/layers.js';
import { projectFolders, type Surroundings } from '../../../settings/surroundings.js';
import {
  digests,
  fileDigests,
  nameInRepository,
  otherFiles,
  pathsRunBy,
  SERVER_PREFIX,
  scriptsOf,
  type Unpriced,
} from '../../../settings/unpriced.js';
import { type JsonObject, objectOf, parseObject } from '../../../support/json.js';
import { unpricedDefinitions } from './definitions.js';
import { HARMLESS_ENTRIES, HARMLESS_KEYS, HARMLESS_VARIABLES } from './harmless.js';
import { instructionFiles } from './instructions.js';
import { layersOf } from './layers.js';

/** The variables that the resolver turns into a config. */
const PRICED_VARIABLES =
  /^(ANTHROPIC_(DEFAULT_(OPUS_)?)?MODEL|DISABLE_(AUTO_)?COMPACT|DISABLE_PROMPT_CACHING(_(OPUS|SONNET|HAIKU|FABLE))?|FORCE_PROMPT_CACHING_5M|ENABLE_PROMPT_CACHING_1H|CLAUDE_AUTOCOMPACT_PCT_OVERRIDE|CLAUDE_CODE_(AUTO_COMPACT_WINDOW|MAX_(OUTPUT|CONTEXT)_TOKENS|DISABLE_1M_CONTEXT|(SUBAGENT_)?PROMPT_CACHE_TTL|SUBAGENT_MODEL(_FORCE)?|IDLE_COMPACT_MIN_TOKENS))$/;
const PRICED_KEYS = [
  'model',
  'autoCompactWindow',
  'autoCompactEnabled',
  'promptCacheTtl',
  'subagentPromptCacheTtl',
  'idleCompaction',
  'fastMode',
  'claudeMdExcludes',
  'skillOverrides',
];
/** Keys whose members are named one by one. */
const SPLIT_KEYS = ['env', 'hooks', 'modelSettings', 'disabledMcpjsonServers'];
/** Entries of `.claude` that are priced, or that are read for what they define. */
const READ_ENTRIES = [
  'settings.json',
  'settings.local.json',
  'CLAUDE.md',
  'AGENTS.md',
  'rules',
  'skills',
  'commands',
  'agents',
];
/** Caps on what enters the context, with their defaults. They are kept as numbers, so that a lower one can be told. */
const USUAL_CAPS = new Map([
  ['bashOutputMaxChars', 30_000],
  ['BASH_MAX_OUTPUT_LENGTH', 30_000],
  ['MAX_MCP_OUTPUT_TOKENS', 25_000],
  ['MAX_THINKING_TOKENS', Number.NaN],
]);

export function canOnlySave(name: string, before: string | undefined, after: string | undefined): boolean {
  if (name === 'alwaysThinkingEnabled') return after === digestOf(false);
  const cap = (value: string | undefined): number =>
    Number(value === undefined ? USUAL_CAPS.get(name) : /^up to (\d+)$/.exec(value)?.[1]);
  return (name === 'MAX_THINKING_TOKENS' && cap(after) === 0) || cap(after) <= cap(before);
}

function unpricedValues(values: JsonObject, where: Surroundings): Unpriced {
  const { defaultMode } = objectOf(values.permissions);
  const named = [
    ...Object.entries(values).filter(
      ([key]) => ![PRICED_KEYS, SPLIT_KEYS, HARMLESS_KEYS].some((keys) => keys.includes(key)),
    ),
    ...Object.entries(objectOf(values.env)).filter(
      ([name]) => !PRICED_VARIABLES.test(name) && !HARMLESS_VARIABLES.test(name),
    ),
  ];
  const hooks = Object.entries(objectOf(values.hooks)).map(([event, list]) => [`hook ${event}`, list] as const);
  const byModel = Object.entries(objectOf(values.modelSettings)).flatMap(([model, settings]) =>
    Object.entries(objectOf(settings))
      .filter(([key]) => key !== 'autoCompactWindow')
      .map(([key, value]) => [`${key} of ${model}`, value] as const),
  );
  const caps = named.filter(([name, value]) => USUAL_CAPS.has(name) && /^\d+$/.test(String(value)));
  return Object.assign(
    digests([...named, ...hooks, ...byModel]),
    // These two modes make calls of their own.
    digests(defaultMode === 'plan' || defaultMode === 'auto' ? [['permissions.defaultMode', defaultMode]] : []),
    ...caps.map(([name, value]) => ({ [name]: `up to ${value}` })),
    ...hooks.map(([name, list]) => scriptsOf(name, list, where, '.claude')),
  );
}

function unpricedServers(layers: SettingsLayer[], where: Surroundings): Unpriced[] {
  const disabled = layers.flatMap(({ values }) => values.disabledMcpjsonServers);
  return projectFolders(where).flatMap((folder) => {
    const path = join(folder, '.mcp.json');
    const parsed = parseObject(where.files.read(path)?.trim() || '{}');
    if (!parsed) return { [`invalid JSON in ${nameInRepository(path, where)}`]: 'set' };
    return Object.entries(objectOf(parsed.mcpServers))
      .filter(([name]) => !disabled.includes(name))
      .map(([name, server]) => ({
        ...digests([[SERVER_PREFIX + name, server]]),
        ...scriptsOf(SERVER_PREFIX + name, server, where, '.claude'),
      }));
  });
}

/** Every key, variable and file that is neither priced nor known to be harmless. */
export function unpricedSettings(where: Surroundings, paths?: string[]): Unpriced {
  const { layers } = layersOf(where, paths);
  const accountedFor = new Set([
    ...instructionFiles(where, 'by the first read').map(({ path }) => path),
    ...layers.flatMap(({ origin, values }) => [origin, ...pathsRunBy(values.statusLine, where)]),
  ]);
  const others = otherFiles(where, '.claude', [...READ_ENTRIES, ...HARMLESS_ENTRIES]);
  return Object.assign(
    {},
    ...layers.toReversed().map(({ values }) => unpricedValues(values, where)),
    ...unpricedServers(layers, where),
    unpricedDefinitions(where),
    fileDigests(
      others.filter((path) => !accountedFor.has(path)),
      where,
    ),
  );
}
