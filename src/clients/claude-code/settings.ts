import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { TTLS, type Ttl } from '../../core/replay/cache.js';
import { MAX_WINDOW } from '../../core/replay/profile.js';
import { thisMachine } from '../../settings/surroundings.js';
import { type JsonObject, objectOf, parseObject, valueAt } from '../../support/json.js';
import { guard } from '../../support/output-guard.js';
import { parseQuantity } from '../../support/quantity.js';
import { claudeFolder } from './folders.js';
import { CLAUDE_CODE } from './profile.js';

export const SCOPES = ['user', 'project', 'local'] as const;
export type Scope = (typeof SCOPES)[number];

/** One source of settings. `values` is undefined for a file that exists and doesn't parse. */
export interface Layer {
  origin: string;
  values: JsonObject | undefined;
}

export interface Found<Value> {
  value: Value;
  origin: string;
}

export interface ClaudeSettings {
  window?: Found<number | 'auto'>;
  ttl?: Found<Ttl>;
  subagentTtl?: Found<Ttl>;
  /** `CLAUDE_AUTOCOMPACT_PCT_OVERRIDE`, which can only lower the trigger. */
  percent?: Found<number>;
  /** Where automatic compaction is switched off. */
  disabledIn?: string;
  /** Values that the client would silently ignore. */
  ignored: string[];
}

const WINDOW_VARIABLE = 'CLAUDE_CODE_AUTO_COMPACT_WINDOW';
const { minWindow, reserveTokens } = CLAUDE_CODE;
/** The part of the reserve that is kept for output, which the percentage override leaves out too. */
const OUTPUT_RESERVE_TOKENS = 20_000;
const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: '/Library/Application Support/ClaudeCode',
  win32: 'C:\\Program Files\\ClaudeCode',
};

export function settingsPath(scope: Scope, project: string): string {
  if (scope === 'user') return resolve(claudeFolder(thisMachine()), 'settings.json');
  return resolve(project, '.claude', scope === 'local' ? 'settings.local.json' : 'settings.json');
}

export function fileLayer(path: string): Layer {
  guard(path);
  try {
    return { origin: path, values: parseObject(readFileSync(path, 'utf8').trim() || '{}') };
  } catch {
    return { origin: path, values: {} };
  }
}

function managedLayers(): Layer[] {
  const folder = process.env.COMPACTSIM_MANAGED_DIR || (MANAGED_FOLDERS[process.platform] ?? '/etc/claude-code');
  const dropIns = join(folder, 'managed-settings.d');
  const names = existsSync(dropIns) ? readdirSync(dropIns).filter((name) => name.endsWith('.json')) : [];
  return [
    ...names
      .sort()
      .reverse()
      .map((name) => join(dropIns, name)),
    join(folder, 'managed-settings.json'),
  ].map(fileLayer);
}

/** A project's own files, strongest first. In the home folder, `.claude/settings.json` is the user's file. */
export function projectLayers(project: string): Layer[] {
  const paths = [settingsPath('local', project), settingsPath('project', project)];
  return paths.filter((path) => path !== settingsPath('user', project)).map(fileLayer);
}

/** Everything that applies, strongest first. */
export function allLayers(project?: string): Layer[] {
  return [
    { origin: 'the environment', values: { env: process.env } },
    ...managedLayers(),
    ...(project === undefined ? [] : projectLayers(project)),
    fileLayer(settingsPath('user', '')),
  ];
}

export function windowKey(model: string): string[] {
  return ['modelSettings', model, 'autoCompactWindow'];
}

/** What Claude Code makes of some layers, for one model. Variables beat keys in any file. */
export function resolveSettings(layers: readonly Layer[], model: string): ClaudeSettings {
  const ignored = layers
    .filter(({ values }) => !values)
    .map(({ origin }) => `${origin} is not valid JSON, so Claude Code ignores it`);
  function first<Value>(
    paths: string[][],
    read: (raw: unknown) => Value | undefined,
    expected: string,
  ): Found<Value> | undefined {
    for (const { origin, values } of layers) {
      for (const path of paths) {
        const raw = valueAt(values, path);
        if (raw === undefined || raw === '') continue;
        const value = read(raw);
        if (value !== undefined) return { value, origin: path[0] === 'env' ? `${path[1]} in ${origin}` : origin };
        ignored.push(
          `Claude Code silently ignores ${path.at(-1)}: ${JSON.stringify(raw).slice(0, 40)} in ${origin}. Write ${expected}`,
        );
      }
    }
    return undefined;
  }
  const variable = (name: string): string[][] => [['env', name]];
  const isOn = (name: string): string | undefined =>
    layers.find(({ values }) => /^(1|true)$/i.test(String(objectOf(values?.env)[name])))?.origin;
  const ttlOf = (key: string, name: string): Found<Ttl> | undefined => {
    const read = (raw: unknown): Ttl | undefined => TTLS.find((ttl) => ttl === raw);
    const [forced, enabled] = [isOn('FORCE_PROMPT_CACHING_5M'), isOn('ENABLE_PROMPT_CACHING_1H')];
    if (forced) return { value: '5m', origin: `FORCE_PROMPT_CACHING_5M in ${forced}` };
    const found = first(variable(name), read, '"5m" or "1h"') ?? first([[key]], read, '"5m" or "1h"');
    return found ?? (enabled ? { value: '1h', origin: `ENABLE_PROMPT_CACHING_1H in ${enabled}` } : undefined);
  };
  const fromVariable = (raw: unknown): number | undefined => {
    const tokens = parseQuantity(String(raw), 'tokens');
    return tokens && Math.min(Math.max(Math.round(tokens), minWindow), MAX_WINDOW);
  };
  const fromKey = (raw: unknown): number | 'auto' | undefined =>
    raw === 'auto'
      ? raw
      : typeof raw === 'number' && Number.isInteger(raw) && raw >= minWindow
        ? Math.min(raw, MAX_WINDOW)
        : undefined;
  const switchedOff = layers.find(({ values }) => typeof values?.autoCompactEnabled === 'boolean');
  return {
    window:
      first(variable(WINDOW_VARIABLE), fromVariable, 'a number of tokens') ??
      first([windowKey(model), ['autoCompactWindow']], fromKey, '"auto" or a whole number from 100000, with no quotes'),
    ttl: ttlOf('promptCacheTtl', 'CLAUDE_CODE_PROMPT_CACHE_TTL'),
    subagentTtl: ttlOf('subagentPromptCacheTtl', 'CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL'),
    percent: first(
      variable('CLAUDE_AUTOCOMPACT_PCT_OVERRIDE'),
      (raw) => (Number(raw) > 0 && Number(raw) <= 100 ? Number(raw) : undefined),
      '1 to 100',
    ),
    disabledIn:
      isOn('DISABLE_AUTO_COMPACT') ??
      isOn('DISABLE_COMPACT') ??
      (switchedOff?.values?.autoCompactEnabled === false ? switchedOff.origin : undefined),
    ignored,
  };
}

/** The window that would give the trigger in force, or undefined where the settings leave it to the client. */
export function effectiveWindow(settings: ClaudeSettings, limitTokens: number): number | 'auto' | undefined {
  const { window, percent, disabledIn } = settings;
  if (disabledIn) return limitTokens;
  if (!percent) return window?.value;
  const whole = Math.min(
    typeof window?.value === 'number' ? window.value : CLAUDE_CODE.defaultWindow(limitTokens, ''),
    limitTokens,
  );
  return Math.min(whole, Math.floor(((whole - OUTPUT_RESERVE_TOKENS) * percent.value) / 100) + reserveTokens);
}
