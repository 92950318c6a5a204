import { existsSync } from 'node:fs';
import { sum } from 'd3-array';
import { CLIENTS, clientWith, modelNamed } from '../clients/index.js';
import type { Config } from '../core/config/config.js';
import { canonicalModel } from '../pricing/model-id.js';
import { tokensIn } from '../pricing/text-size.js';
import type { ClientSettings, InForce } from '../settings/in-force.js';
import { JOURNAL_FOLDER } from '../settings/journal.js';
import { type Surroundings, thisMachine } from '../settings/surroundings.js';
import { InputError } from '../support/errors.js';

/** What one client would do in this folder. */
export interface ClientInForce
  extends Pick<
    InForce,
    | 'model'
    | 'assumedVersion'
    | 'window'
    | 'trigger'
    | 'limitTokens'
    | 'isLimitAssumed'
    | 'origins'
    | 'ignored'
    | 'overridden'
  > {
  client: string;
  title: string;
  /** Null where the client has no such setting. */
  ttl: Config['ttl'] | null;
  subagentModel: string;
  subagentTtl: Config['ttl'] | null;
  idle: Config['idle'] | null;
  fast: boolean;
  /** Which pauses it renews its cache in. */
  warming: NonNullable<Config['warming']> | 'idle' | null;
  /** On a subscription, the default TTL is different. */
  hasSubscriptions: boolean;
  /** Other models that get their window from a different setting. */
  otherModels: { model: string; window: number; trigger: number | null; origin: string }[];
  instructionFiles: { path: string; tokens: number }[];
  skills: { count: number; tokens: number };
}

function otherModelsOf(
  settings: ClientSettings,
  where: Surroundings,
  mainOrigin: string | undefined,
): ClientInForce['otherModels'] {
  return (settings.namedModels?.(where) ?? []).flatMap((model) => {
    const { window, trigger, origins } = settings.resolve(where, model);
    const origin = origins.window;
    return origin && origin !== mainOrigin ? [{ model, window, trigger, origin }] : [];
  });
}

/** The named client, or else those that have left files on this machine. With none, the first. */
export async function settingsHere(profileName?: string, inUse?: string): Promise<ClientInForce[]> {
  const where = thisMachine(process.cwd());
  if (profileName !== undefined && !clientWith(profileName).settings)
    throw new InputError(
      `${profileName} has no settings files. Use one of: ${CLIENTS.flatMap(({ name, settings }) => (settings ? name : [])).join(', ')}.`,
    );
  const found: (ClientInForce & { isInUse: boolean })[] = [];
  for (const client of profileName === undefined ? CLIENTS : [clientWith(profileName)]) {
    const settings = await client.settings?.(profileName);
    if (!settings) continue;
    const [profile] = client.profiles;
    const isAsked = inUse && (profileName !== undefined || client.runs(canonicalModel(modelNamed(inUse))));
    // The client resolves its aliases itself, since a setting can point it elsewhere.
    const name = isAsked ? (Object.keys(client.modelAliases).length > 0 ? inUse : modelNamed(inUse)) : undefined;
    const { config, ...inForce } = settings.resolve(where, name);
    const tokensOf = (bytes: number): number => tokensIn(bytes, 'text', canonicalModel(inForce.model));
    const usualTtl = (key: 'ttl' | 'subagentTtl'): '5m' | null => (profile.settable.includes(key) ? '5m' : null);
    const otherModels = otherModelsOf(settings, where, inForce.origins.window);
    const skills = settings.skills(where);
    found.push({
      client: client.name,
      title: profile.title,
      ...inForce,
      origins: { ...inForce.origins, ...(name && { model: '--model' }) },
      ttl: config.ttl ?? usualTtl('ttl'),
      subagentModel: config.subagentModel?.replace(/\[1m\]$/i, '') ?? inForce.model,
      subagentTtl: config.subagentTtl ?? usualTtl('subagentTtl'),
      idle: profile.idle ? (config.window === 'none' ? 'off' : (config.idle ?? profile.idle.aboveTokens)) : null,
      fast: config.fast === true,
      warming: profile.warming ? (config.warming ?? 'idle') : null,
      hasSubscriptions: profile.hasSubscriptions === true,
      otherModels,
      instructionFiles: settings.instructionFiles(where).map(({ path, bytes }) => ({ path, tokens: tokensOf(bytes) })),
      skills: { count: skills.length, tokens: tokensOf(sum(skills, ({ bytes }) => bytes)) },
      isInUse:
        where.files.list(settings.folder(where)).some((name) => name !== JOURNAL_FOLDER) ||
        client.logPaths().some(existsSync) ||
        Object.keys(inForce.origins).length + inForce.ignored.length + otherModels.length > 0,
    });
  }
  return found
    .filter(({ isInUse }, i) => isInUse || (i === 0 && !found.some((one) => one.isInUse)))
    .map(({ isInUse: _, ...one }) => one);
}
