import { isAbsolute, join } from 'node:path';
import { sum } from 'd3-array';
import { clientOf } from '../clients/index.js';
import type { Config } from '../core/config/config.js';
import { byClient, select } from '../core/trace/select.js';
import type { Trace } from '../core/trace/trace.js';
import { inMainCheckout } from '../ingest/worktrees.js';
import { canonicalModel } from '../pricing/model-id.js';
import { tokensIn } from '../pricing/text-size.js';
import { ignoreExistingFolder } from '../settings/git-ignore.js';
import type { ClientSettings, InForce } from '../settings/in-force.js';
import { JOURNAL_FOLDER } from '../settings/journal.js';
import { type Surroundings, thisMachine } from '../settings/surroundings.js';

/** One client's settings on this machine, as they bear on the person's own history. */
export interface SettingsInUse {
  /** The model that the settings choose, and their name for it. */
  namedModel: string | undefined;
  settingName: string | undefined;
  configFor(model: string): Config;
  /** Whether a project has another window than the one that the advice is for. */
  differsIn(folder: string, model: string): boolean;
  instructionTokens(model: string): number | undefined;
}

export interface OwnSettings {
  of(profile: string): SettingsInUse | undefined;
}

function settingsInUse(settings: ClientSettings, where: Surroundings, warn: (message: string) => void): SettingsInUse {
  const resolved = (model?: string): InForce => {
    const inForce = settings.resolve(where, model);
    for (const message of inForce.ignored) warn(message);
    if (inForce.config.window === 'none')
      warn(`Automatic compaction is off in ${inForce.origins.window}, and no window applies until it is on`);
    return inForce;
  };
  ignoreExistingFolder(join(settings.folder(where), JOURNAL_FOLDER));
  const { config, settingName } = resolved();
  return {
    namedModel: config.model,
    settingName,
    // A model's limit can come with its name, as in [1m].
    configFor: (model) =>
      resolved(config.model && canonicalModel(config.model) === canonicalModel(model) ? undefined : model).config,
    differsIn(folder, model) {
      if (!isAbsolute(folder) || !where.files.exists(folder)) return false;
      return (
        settings.resolve({ ...where, cwd: folder }, model).origins.window !==
        settings.resolve(where, model).origins.window
      );
    },
    instructionTokens: (model) =>
      tokensIn(
        sum(settings.instructionFiles(where), ({ bytes }) => bytes),
        'text',
        canonicalModel(model),
      ) || undefined,
  };
}

/**
 * The settings of the clients in a history. They are those of the working folder if most of the work was done
 * there, and otherwise those that apply outside any project. `warn` hears of values that a client would ignore.
 */
export async function ownSettings(
  trace: Trace,
  warn: (message: string) => void,
  cwd = process.cwd(),
): Promise<OwnSettings> {
  const warned = new Set<string>();
  const warnOnce = (message: string): void => {
    if (!warned.has(message)) warn(`${message}.`);
    warned.add(message);
  };
  const byProfile = new Map<string, SettingsInUse>();
  for (const own of byClient(trace)) {
    const client = clientOf(own);
    const calls = ({ threads }: Trace): number => sum(threads, ({ start, end }) => end - start);
    const isHere = calls(select(own, { folder: inMainCheckout(cwd) })) > calls(own) / 2;
    if (client.settings)
      byProfile.set(
        client.profiles[0].name,
        settingsInUse(await client.settings(), thisMachine(isHere ? cwd : undefined), warnOnce),
      );
  }
  return { of: (profile) => byProfile.get(profile) };
}
