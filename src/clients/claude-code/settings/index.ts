import type { Config } from '../../../core/config/config.js';
import { splitPart } from '../../../core/trace/trace.js';
import { canonicalModel } from '../../../pricing/model-id.js';
import type { ClientSettings, KeyValue } from '../../../settings/in-force.js';
import { jsonEditor } from '../../../settings/json-editor.js';
import { namesAt } from '../../../settings/layers.js';
import { claudeFolder } from '../folders.js';
import { serverPart } from '../logs/fixed-context.js';
import { subagentModels } from './definitions.js';
import { instructionFiles, listedSkills } from './instructions.js';
import { layersOf, settingsPath } from './layers.js';
import { IDLE_VARIABLE, resolveSettings, windowKey } from './resolve.js';
import { canOnlySave, unpricedSettings } from './unpriced.js';

function keysWith(windowPath: string[], { window, ttl, subagentTtl, idle }: Config, idleIsOff = false): KeyValue[] {
  const keys = [
    { key: windowPath, value: window },
    { key: ['promptCacheTtl'], value: ttl },
    { key: ['subagentPromptCacheTtl'], value: subagentTtl },
    { key: ['idleCompaction'], value: idle === 'off' ? false : idle !== undefined && idleIsOff ? true : undefined },
    { key: ['env', IDLE_VARIABLE], value: typeof idle === 'number' ? String(idle) : undefined },
  ];
  return keys.filter(({ value }) => value !== undefined);
}

export const claudeSettings: ClientSettings = {
  resolve: resolveSettings,
  namedModels: (where) => namesAt(layersOf(where).layers, ['modelSettings']),
  instructionFiles,
  skills: listedSkills,
  unpriced: unpricedSettings,
  canOnlySave,
  subagentModels,
  loggedServerName: (name) => splitPart(serverPart(name))[1] ?? name,
  folder: claudeFolder,
  file: (scope, where) => ({ path: settingsPath(scope, where), editor: jsonEditor }),
  keysFor: (changes, model, where) =>
    keysWith(windowKey(canonicalModel(model)), changes, resolveSettings(where, model).config.idle === 'off'),
  forTeam: { file: 'managed-settings.json', keysFor: (changes) => keysWith(['autoCompactWindow'], changes) },
};
