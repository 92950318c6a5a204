import type { Config } from '../core/config/config.js';
import { PART_OF, type Trace } from '../core/trace/trace.js';
import { SERVER_PREFIX, serversIn, subagentModelName } from '../settings/unpriced.js';
import { stringOf, valueAt } from '../support/json.js';
import type { WorkloadKeys } from './language/schema.js';
import type { FromFiles } from './repository.js';

export const SERVER_REMOVED = 'off';

export const serverParts = (name: string): string[] => [PART_OF.server(name), PART_OF.serverTools(name)];
/** A built-in subagent's type is its name. Any other has a prefix, as the parts of a context do. */
export const subagentTypes = (name: string): string[] => [name, `agent:${name}`];

/** The parts of the fixed context and the types of subagent that a trace shows. */
export function shownIn({ threads }: Trace): Set<string> {
  return new Set(threads.flatMap(({ loaded = {}, agentType }) => [...Object.keys(loaded), agentType ?? []].flat()));
}

/**
 * Prices the repository's subagents and servers where the trace shows them. `priced` says what was priced, under the
 * names that the unpriced settings have. `earlierServers` are those from before a change.
 */
export function priceShownParts(
  trace: Trace,
  { names }: WorkloadKeys,
  { unpriced, subagentModels = {}, loggedServerName }: FromFiles,
  earlierServers: string[],
): { config: Config; priced: Record<string, string> } {
  const shown = shownIn(trace);
  const shownAs = (kind: string, name: string, logged: string, partsOf: (name: string) => string[]): string[] =>
    [logged, stringOf(valueAt(names, [kind, name])) ?? []]
      .flat()
      .flatMap(partsOf)
      .filter((part) => shown.has(part));
  const priced: Record<string, string> = {};
  const config: Config = {};
  for (const [name, model] of Object.entries(subagentModels)) {
    for (const type of model === undefined ? [] : shownAs('subagents', name, name, subagentTypes)) {
      config.modelsByAgentType = { ...config.modelsByAgentType, [type]: String(model) };
      priced[subagentModelName(name)] = String(model);
    }
  }
  const present = serversIn(unpriced);
  for (const name of new Set([...Object.keys(names?.servers ?? {}), ...earlierServers, ...present])) {
    const parts = loggedServerName ? shownAs('servers', name, loggedServerName(name), serverParts) : [];
    if (parts.length === 0) continue;
    priced[SERVER_PREFIX + name] = present.includes(name) ? 'on' : SERVER_REMOVED;
    if (!present.includes(name))
      config.context = { withoutParts: [...new Set([...(config.context?.withoutParts ?? []), ...parts])] };
  }
  return { config, priced };
}
