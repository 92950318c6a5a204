import { isAbsolute, join } from 'node:path';
import { sum } from 'd3-array';
import { clientOf } from '../clients/index.js';
import type { Settings } from '../core/plan/person.js';
import { byClient, select } from '../core/trace/select.js';
import type { Trace } from '../core/trace/trace.js';
import { inMainCheckout } from '../ingest/worktrees.js';
import { canonicalModel } from '../pricing/model-id.js';
import { tokensIn } from '../pricing/text-size.js';
import { ignoreExistingFolder } from '../settings/git-ignore.js';
import type { ClientSettings, InForce } from '../settings/in-force.js';
import { JOURNAL_FOLDER } from '../settings/journal.js';
import { type Surroundings, thisMachine } from '../settings/surroundings.js';
import { entryOf } from '../support/collections.js';
import { lastApplied } from './applied-record.js';
import { profileOf, settingNameIn } from './choose-client.js';

/** One client's settings on this machine, as they bear on the person's history. */
interface SettingsInUse extends Settings {
  /** The profile of the version in use, where the client has several. */
  profile?: string;
  /** How the settings name a model. */
  settingName(model: string): string;
}

export interface MachineSettings {
  of(profile: string): SettingsInUse | undefined;
}

function settingsInUse(
  trace: Trace,
  settings: ClientSettings,
  where: Surroundings,
  warn: (message: string) => void,
): SettingsInUse {
  const resolved = (model?: string): InForce => {
    const inForce = settings.resolve(where, model);
    for (const message of inForce.ignored) warn(message);
    if (inForce.config.window === 'none')
      warn(`Automatic compaction is off in ${inForce.origins.window}, and no window applies until it is on`);
    return inForce;
  };
  ignoreExistingFolder(join(settings.folder(where), JOURNAL_FOLDER));
  const { config, settingName, profile, windowVariable } = resolved();
  const isNamed = (model: string): boolean => canonicalModel(config.model ?? '') === canonicalModel(model);
  const nameOf = (model: string): string =>
    (isNamed(model) && (settingName ?? config.model)) || settingNameIn(trace, model);
  const known = new Map<string, InForce>();
  // A model's limit can come with its name, as in [1m].
  const inForceFor = (model: string): InForce =>
    entryOf(known, model, () => resolved(isNamed(model) ? undefined : nameOf(model)));
  return {
    profile,
    namedModel: config.model,
    windowVariable,
    settingName: nameOf,
    applied: lastApplied(settings.folder(where)),
    originOf: (model, key) => inForceFor(model).origins[key]?.replace(/ in .*[\\/](?=[^\\/]+[\\/][^\\/]+$)/, ' in '),
    configFor: (model) => inForceFor(model).config,
    projectWindow(folder, model) {
      if (!isAbsolute(folder) || !where.files.exists(folder)) return undefined;
      const there = settings.resolve({ ...where, cwd: folder }, nameOf(model));
      return there.origins.window === inForceFor(model).origins.window ? undefined : there.window;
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
export async function machineSettings(
  trace: Trace,
  warn: (message: string) => void,
  cwd = process.cwd(),
): Promise<MachineSettings> {
  const warned = new Set<string>();
  const warnOnce = (message: string): void => {
    if (!warned.has(message)) warn(`${message}.`);
    warned.add(message);
  };
  const byProfile = new Map<string, SettingsInUse>();
  for (const ofClient of byClient(trace)) {
    const client = clientOf(ofClient);
    const calls = ({ threads }: Trace): number => sum(threads, ({ start, end }) => end - start);
    const isHere = calls(select(ofClient, { folder: inMainCheckout(cwd) })) > calls(ofClient) / 2;
    if (!client.settings) continue;
    const where = thisMachine(isHere ? cwd : undefined);
    // Where the disk doesn't show the client's version, the history does.
    const installed = client.profiles.length > 1 ? (await client.settings()).resolve(where).profile : undefined;
    const settings = await client.settings(
      client.profiles.length > 1 ? profileOf(ofClient, undefined, installed).name : undefined,
    );
    const inUse = settingsInUse(ofClient, settings, where, warnOnce);
    for (const { name } of client.profiles) byProfile.set(name, inUse);
  }
  return { of: (profile) => byProfile.get(profile) };
}
