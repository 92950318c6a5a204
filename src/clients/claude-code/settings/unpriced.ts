import { basename, join } from 'node:path';
import { digestOf } from '../../../settings/in-force.js';
import { filesBelow, projectFolders, type Surroundings } from '../../../settings/surroundings.js';
import { objectOf, parseObject } from '../../../support/json.js';
import { layersOf } from './layers.js';

/** The variables that the resolver turns into a config. */
const PRICED_VARIABLES =
  /^(ANTHROPIC_(DEFAULT_((OPUS|SONNET|HAIKU|FABLE)_)?)?MODEL|CLAUDE_AUTOCOMPACT_PCT_OVERRIDE|CLAUDE_CODE_(AUTO_COMPACT_WINDOW|MAX_(OUTPUT|CONTEXT)_TOKENS|DISABLE_1M_CONTEXT|(SUBAGENT_)?PROMPT_CACHE_TTL|SUBAGENT_MODEL(_FORCE)?|IDLE_COMPACT_MIN_TOKENS))$/;
const CLIENT_VARIABLES =
  /^(CLAUDE_(?!CODE_ENABLE_TELEMETRY$)|ANTHROPIC_|MAX_(THINKING|MCP_OUTPUT)_TOKENS$|ENABLE_TOOL_SEARCH$|BASH_MAX_OUTPUT_LENGTH$)/;
const UNPRICED_KEYS = [
  'effortLevel',
  'alwaysThinkingEnabled',
  'outputStyle',
  'enabledPlugins',
  'agent',
  'advisorModel',
  'fallbackModel',
];

export function unpricedSettings(where: Surroundings, paths?: string[]): Record<string, string> {
  const { files } = where;
  const folders = projectFolders(where);
  const inSettings = layersOf(where, paths)
    .layers.toReversed()
    .flatMap(({ values }) => [
      ...UNPRICED_KEYS.map((key) => [key, values[key]]),
      ...Object.entries(objectOf(values.hooks)).map(([event, hooks]) => [`hook ${event}`, hooks]),
      ...Object.entries(objectOf(values.modelSettings)).map(([model, settings]) => [
        `effortLevel of ${model}`,
        objectOf(settings).effortLevel,
      ]),
      ...Object.entries(objectOf(values.env)).filter(
        ([name]) => CLIENT_VARIABLES.test(name) && !PRICED_VARIABLES.test(name),
      ),
    ]);
  const servers = folders.flatMap((folder) =>
    Object.entries(objectOf(parseObject(files.read(join(folder, '.mcp.json')) ?? '')?.mcpServers)),
  );
  const agents = folders.flatMap((folder) =>
    filesBelow(join(folder, '.claude', 'agents'), files).filter((path) => path.endsWith('.md')),
  );
  const all = [
    ...inSettings,
    ...servers.map(([name, server]) => [`MCP server ${name}`, server]),
    ...agents.map((path) => [`subagent ${basename(path, '.md')}`, files.read(path)?.replaceAll('\r\n', '\n')]),
  ];
  return Object.fromEntries(all.flatMap(([name, value]) => (value === undefined ? [] : [[name, digestOf(value)]])));
}
