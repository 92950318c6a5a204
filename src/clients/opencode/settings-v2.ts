import {
  CannotSet,
  type ClientSettings,
  type Found,
  folderOfScope,
  type InForce,
  requireAllRead,
} from '../../settings/in-force.js';
import { jsoncEditor } from '../../settings/json-editor.js';
import { type Finder, finderOver, type KeyPaths, namesAt, splitModelName } from '../../settings/layers.js';
import type { Surroundings } from '../../settings/surroundings.js';
import { formatWindow } from '../../support/format.js';
import { booleanOf, type JsonObject, numberOf, positiveOf, stringOf, valueAt } from '../../support/json.js';
import { opencodeConfigFile, opencodeLayers } from './config-layers.js';
import { inForceFor } from './in-force.js';
import { DEFAULT_MODEL, type Limit } from './profile.js';
import { type BufferSetting, OPENCODE_2, roomFor, roomOf, triggerWithin } from './profile-v2.js';
import { catalogueOf, instructionFiles, listedLimit, unpricedIn, version1Settings } from './settings-v1.js';

/** `providers.X` hides `provider.X` in the same file. */
const blockOf = (values: JsonObject | undefined, provider: string): string =>
  valueAt(values, ['providers', provider]) === undefined ? 'provider' : 'providers';

function bufferOf(raw: unknown): BufferSetting | undefined {
  const percent = /^(\d+(?:\.\d+)?)%$/.exec(stringOf(raw) ?? '')?.[1];
  if (percent !== undefined) return `${Number(percent)}%`;
  return typeof raw === 'number' && raw >= 0 ? raw : undefined;
}

interface Limits {
  listed?: Limit;
  effective?: Partial<Limit> & Pick<Limit, 'context'>;
  buffer?: Found<BufferSetting>;
  origin?: string;
}

function limitsOf(where: Surroundings, name: string, find: Finder): Limits {
  const { provider, id } = splitModelName(name);
  const listed = listedLimit(where, name);
  const [context, input, output] = ['context', 'input', 'output'].map((key) =>
    find((values) => [[blockOf(values, provider), provider, 'models', id, 'limit', key]], positiveOf),
  );
  const buffer = find(() => ['buffer', 'reserved'].map((key) => ['compaction', key]), bufferOf);
  const contextTokens = context?.value ?? listed?.context ?? input?.value;
  const effective = contextTokens
    ? { context: contextTokens, input: input?.value ?? listed?.input, output: output?.value ?? listed?.output }
    : undefined;
  return { listed, effective, buffer, origin: (input ?? context ?? buffer)?.origin };
}

function ttlPaths(name: string): KeyPaths {
  const { provider, id } = splitModelName(name);
  return () => [['models', id], []].map((within) => ['providers', provider, ...within, 'settings', 'cache', 'ttl']);
}

function resolve(where: Surroundings, inUse?: string, paths?: string[]): InForce {
  const { layers, skipped } = opencodeLayers(where, paths, 2);
  const overridden: string[] = [];
  const find = finderOver(layers, overridden);
  const named = find(['model'], stringOf);
  const name = inUse ?? named?.value ?? DEFAULT_MODEL;
  const { provider } = splitModelName(name);
  const { listed, effective, buffer, origin } = limitsOf(where, name, find);
  const trigger = effective && triggerWithin(roomOf(effective), buffer?.value);
  const listedTrigger = listed && triggerWithin(roomOf(listed));
  const auto = find(['compaction', 'auto'], booleanOf);
  const off = auto?.value === false ? auto.origin : undefined;
  const ttl = find(ttlPaths(name), (raw) => (raw === '1h' || raw === '5m' ? raw : undefined));
  const hidden = layers.filter(
    ({ values }) => blockOf(values, provider) === 'providers' && valueAt(values, ['provider', provider]) !== undefined,
  );
  return {
    ...inForceFor(
      OPENCODE_2,
      { name, named, trigger, listedTrigger, origin, off },
      { tailTokens: find(['compaction', 'keep', 'tokens'], numberOf), ttl, subagentTtl: ttl },
    ),
    ignored: [...skipped, ...catalogueOf(where).faults],
    overridden: [
      ...overridden,
      ...hidden.map((layer) => `provider.${provider} in ${layer.origin} is hidden by providers.${provider}`),
    ],
  };
}

export const version2Settings: ClientSettings = {
  ...version1Settings,
  resolve,
  namedModels(where) {
    const { layers } = opencodeLayers(where, undefined, 2);
    const names = ['provider', 'providers'].flatMap((block) =>
      namesAt(layers, [block]).flatMap((provider) =>
        namesAt(layers, [block, provider, 'models']).map((id) => `${provider}/${id}`),
      ),
    );
    return [...new Set(names)];
  },
  instructionFiles: (where) => instructionFiles(where, 2),
  unpriced: (where, paths) => unpricedIn(where, paths, 2),
  file: (scope, where) => ({
    ...opencodeConfigFile(where, folderOfScope('OpenCode', scope, where), 2),
    editor: jsoncEditor,
  }),
  /** The buffer is shared by every model, so only this model's limit is written. */
  keysFor({ window }, name, where, path = opencodeConfigFile(where, undefined, 2).path) {
    if (typeof window !== 'number') return [];
    const { layers, skipped } = opencodeLayers(where, undefined, 2);
    requireAllRead([...skipped, ...catalogueOf(where).faults]);
    const { provider, id } = splitModelName(name);
    const block = blockOf(layers.find(({ origin }) => origin === path)?.values, provider);
    const limitKey = [block, provider, 'models', id, 'limit'];
    const { listed, effective, buffer } = limitsOf(where, name, finderOver(layers));
    if (!effective || (block === 'provider' && !effective.output))
      throw new CannotSet(
        `The limits that OpenCode gives this model are not known. Set ${limitKey.join('.')} to its context and output, and run again.`,
      );
    const input = roomFor(window, buffer?.value);
    if (input > Math.max(roomOf(effective), roomOf(listed ?? effective)))
      throw new CannotSet(
        `OpenCode can't compact as late as ${formatWindow(window)} on this model with ${buffer?.origin ?? 'its default buffer'}, which applies to every model. Set a smaller compaction.buffer, and run again.`,
      );
    // Version 1 reads `provider` too, and there a limit needs all three.
    const context = Math.max(effective.context, input);
    const limit =
      block === 'provider'
        ? { context, input, output: effective.output }
        : { ...(context > effective.context && { context }), input };
    return Object.entries(limit).map(([key, value]) => ({
      key: [...limitKey, key],
      value,
      isCompanion: block === 'provider' && key !== 'input',
    }));
  },
};
