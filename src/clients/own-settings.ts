import type { SettingsSource } from '../core/calibrate/window-in-force.js';
import type { Trace } from '../core/trace/trace.js';
import { allLayers, effectiveWindow, projectLayers, resolveSettings } from './claude-code/settings.js';

/** The settings of the clients on this machine. `warn` hears of values that a client would ignore. With
 * `project`, the advice is for that project's own files, so they count as the setting and not as an override. */
export async function ownSettings(
  trace: Trace,
  warn: (message: string) => void,
  project?: string,
): Promise<SettingsSource> {
  const codex = trace.threads.some(({ log }) => log.client === 'codex')
    ? await import('./codex/settings.js')
    : undefined;
  const layers = allLayers(project);
  const warned = new Set<string>();
  const warnOnce = (message: string): void => {
    if (!warned.has(message)) warn(`${message}.`);
    warned.add(message);
  };
  return {
    configured(profile, model, limitTokens) {
      if (profile === 'codex') return { window: codex?.codexLimitInForce(project)?.value };
      if (profile !== 'claude-code') return {};
      const settings = resolveSettings(layers, model);
      for (const message of settings.ignored) warnOnce(message);
      if (settings.disabledIn)
        warnOnce(`Automatic compaction is off in ${settings.disabledIn}, and no window applies until it is on`);
      if (settings.percent)
        warnOnce(`${settings.percent.origin} lowers the trigger of any window. Remove it to follow this advice`);
      return { window: effectiveWindow(settings, limitTokens), ttl: settings.ttl?.value };
    },
    overrides(profile, model, folder) {
      if (folder === project) return false;
      if (profile === 'codex') {
        const path = codex?.codexConfigPath(folder);
        return path !== undefined && path !== codex?.codexConfigPath() && codex?.codexLimit(path) !== undefined;
      }
      return resolveSettings(projectLayers(folder), model).window !== undefined;
    },
  };
}
