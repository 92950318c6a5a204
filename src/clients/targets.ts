import type { Recommendation } from '../core/plan/recommendation.js';
import { Journal } from '../settings/journal.js';
import { jsonEditor } from '../settings/json-editor.js';
import { SettingsFile } from '../settings/settings-file.js';
import { thisMachine } from '../settings/surroundings.js';
import { tomlEditor } from '../settings/toml-editor.js';
import { InputError } from '../support/errors.js';
import { guard } from '../support/output-guard.js';
import { claudeFolder } from './claude-code/folders.js';
import { allLayers, resolveSettings, type Scope, settingsPath, windowKey } from './claude-code/settings.js';
import { codexFolder } from './codex/folders.js';
import { codexConfigPath, codexLimitInForce, countsBodyOnly, LIMIT_KEY } from './codex/settings.js';

/** Where advice for one client is written. */
export interface Target {
  profile: Recommendation['profile'];
  /** Opens the file at once, so that a later change to it is noticed, and keeps any fault until it is used. */
  file(): SettingsFile;
  hasUndo(): boolean;
  values(advice: Recommendation[]): { key: string[]; value: unknown }[];
  /** The stronger settings that would defeat the advice, once it is written. */
  overriders(advice: Recommendation): string[];
}

function opened(path: string, open: () => SettingsFile): () => SettingsFile {
  guard(path);
  try {
    const file = open();
    return () => file;
  } catch (error) {
    return () => {
      throw error;
    };
  }
}

export function claudeFile(scope: Scope, project: string, feature: string): SettingsFile {
  const path = settingsPath(scope, project);
  return new SettingsFile(path, jsonEditor, new Journal(claudeFolder(thisMachine()), path, feature));
}

function claudeTarget(scope: Scope, project: string): Target {
  return {
    profile: 'claude-code',
    file: opened(settingsPath(scope, project), () => claudeFile(scope, project, 'window')),
    hasUndo: () =>
      new Journal(claudeFolder(thisMachine()), settingsPath(scope, project), 'window').read() !== undefined,
    values: (advice) =>
      advice.flatMap((one) => [
        ...(one.action === 'set' && one.window !== one.current
          ? [{ key: windowKey(one.model), value: one.window }]
          : []),

        ...(one.ttl !== one.currentTtl ? [{ key: ['promptCacheTtl'], value: one.ttl }] : []),
      ]),
    overriders({ model, window, current, ttl, currentTtl }) {
      const now = resolveSettings(allLayers(project), model);
      return [
        window !== current && now.window?.value !== window ? now.window?.origin : undefined,
        ttl !== currentTtl && now.ttl?.value !== ttl ? now.ttl?.origin : undefined,
        now.percent?.origin,
        now.disabledIn && `automatic compaction being off in ${now.disabledIn}`,
      ].flatMap((origin) => origin ?? []);
    },
  };
}

function codexTarget(scope: Scope, project: string): Target {
  const path = codexConfigPath(scope === 'user' ? undefined : project);
  const journal = new Journal(codexFolder(thisMachine()), path, 'window');
  return {
    profile: 'codex',
    file: opened(path, () => {
      if (scope === 'local')
        throw new InputError('Codex has no local settings file. Use --scope user or --scope project.');
      return new SettingsFile(path, tomlEditor, journal);
    }),
    hasUndo: () => scope !== 'local' && journal.read() !== undefined,
    // One limit serves every model, so the main model decides it.
    values: ([main]) => (main.action === 'set' ? [{ key: [LIMIT_KEY], value: main.window }] : []),
    overriders({ window }) {
      const paths = [codexConfigPath(project), codexConfigPath()];
      const strongest = codexLimitInForce(project);
      const scoped = paths.filter(countsBodyOnly).map((one) => `${LIMIT_KEY}_scope in ${one}`);
      return strongest && strongest.value !== window ? [strongest.origin, ...scoped] : scoped;
    },
  };
}

export function targetsFor(scope: Scope, project: string): Target[] {
  return [claudeTarget(scope, project), codexTarget(scope, project)];
}
