import type { Config } from '../core/config/config.js';
import { hashId, shortHash } from '../core/trace/hash.js';
import { InputError } from '../support/errors.js';
import type { Editor } from './editor.js';
import type { Surroundings } from './surroundings.js';

export const SCOPES = ['user', 'project', 'local'] as const;
export type Scope = (typeof SCOPES)[number];

/** A file that goes into every context. */
export interface LoadedFile {
  path: string;
  /** The size that is sent, counting CRLF as one byte so that a Windows checkout gives the same. */
  bytes: number;
}

/** Some instructions wait until a file is read, whichever file that is. They cost as much as those that don't wait. */
export type LoadTime = 'at the start' | 'by the first read';

/** What a client makes of its settings, for one model. */
export interface InForce {
  /** The id as it is sent. */
  model: string;
  /** How the settings name the model that they choose, where that takes more than its id. */
  settingName?: string;
  /** The setting, if it names a mix of models that depends on the work, such as `opusplan`. */
  switchingModel?: string;
  limitTokens: number;
  /** Where the rules depend on the client's version: its profile if the disk shows it, and a sentence on what was assumed. */
  profile?: string;
  assumedVersion?: string;
  /** Only what is set, or follows from what is set. */
  config: Config;
  /** Where each part of the config was set. */
  origins: Partial<Record<keyof Config, string>>;
  /** A variable that is set, and that no setting of the window can beat. */
  windowVariable?: string;
  /** Nothing says what limit the client gives this model, so its maker's stands in. */
  isLimitAssumed?: boolean;
  /** The window, whether set or by default, and where it fires. Null when nothing fires before the API refuses. */
  window: number;
  trigger: number | null;
  /** Files and values that the client skips, each as a sentence. One about a whole file starts with its path. */
  ignored: string[];
  /** Values that a stronger one hides. */
  overridden: string[];
}

export interface Found<Value> {
  value: Value;
  /** Empty for a value that follows from others. */
  origin: string;
}

export type FoundConfig = { [Key in keyof Config]: Found<NonNullable<Config[Key]>> };

export function splitFound(found: FoundConfig): Pick<InForce, 'config' | 'origins'> {
  const set = Object.entries(found).filter(([, one]) => one !== undefined);
  return {
    config: Object.fromEntries(set.map(([key, { value }]) => [key, value])),
    origins: Object.fromEntries(set.flatMap(([key, { origin }]) => (origin ? [[key, origin]] : []))),
  };
}

export interface KeyValue {
  key: string[];
  value: unknown;
  /** The client needs it while any key beside it is set. */
  isCompanion?: boolean;
}

/** One client's settings: how they resolve, and how to change them. */
export interface ClientSettings {
  /** `model` is the one in use, if not the one that the settings name. `paths` replace the files that the client would read. */
  resolve(where: Surroundings, model?: string, paths?: string[]): InForce;
  /** The models that the settings mention by name, where a window is set for each. */
  namedModels?(where: Surroundings): string[];
  /** What can change the bill in ways that no replay can price, by name, each with a digest of its value. */
  unpriced(where: Surroundings, paths?: string[]): Record<string, string>;
  /** Whether a change to one of those, from one digest to another, can only lower the bill. */
  canOnlySave?(name: string, before: string | undefined, after: string | undefined): boolean;
  /** The subagents that the project defines, each with the model that it names. */
  subagentModels?(where: Surroundings): Record<string, string | undefined>;
  /** How the logs spell a server's name, if they show what it adds to a context. */
  loggedServerName?(name: string): string;
  instructionFiles(where: Surroundings, loaded?: LoadTime): LoadedFile[];
  /** Each skill with the size of its entry in the listing. */
  skills(where: Surroundings): LoadedFile[];
  /** The folder of its user settings, which also takes the undo records. */
  folder(where: Surroundings): string;
  /** `otherPaths` are those that an earlier run may have written. Throws `CannotSet` for a scope that it lacks. */
  file(scope: Scope, where: Surroundings): { path: string; editor: Editor; otherPaths?: string[] };
  /**
   * The keys to write, for the parts of a config that a plan changes. Throws `CannotSet` if they can't be known,
   * and another `InputError` if they depend on a file that can't be read. `path` is the file that will take them.
   */
  keysFor(changes: Config, model: string, where: Surroundings, path?: string): KeyValue[];
  /** The file that holds a whole team's settings, and the keys to write there, if they differ from a person's. */
  forTeam: { file: string; keysFor?(changes: Config): KeyValue[] };
}

export function loadedFile({ path, text }: { path: string; text: string }): LoadedFile {
  return { path, bytes: sentBytes(text) };
}

export function sentBytes(text: string): number {
  return Buffer.byteLength(text.replaceAll('\r\n', '\n'));
}

/** A short hash, to show that a value changed without showing the value, which may be a secret. */
export function digestOf(value: unknown): string {
  return shortHash(hashId(JSON.stringify(value)));
}

/** The client's settings can't express this advice. Other advice is still written. */
export class CannotSet extends InputError {}

/** A value worked out without one of the files that decide it could break the client. `faults` name those files. */
export function requireAllRead(faults: readonly string[]): void {
  if (faults.length > 0) throw new InputError(`Nothing was written. ${faults.join('. ')}. Mend that and run again.`);
}

/** For a client with only user and project files: the project's folder, or undefined for the user's file. */
export function folderOfScope(client: string, scope: Scope, { cwd }: Surroundings): string | undefined {
  if (scope === 'local')
    throw new CannotSet(`${client} has no local settings file. Use --scope user or --scope project.`);
  return scope === 'user' ? undefined : cwd;
}
