import type { SettingsSource } from '../advice/current.js';
import type { Trace } from '../trace/trace.js';
import { allLayers, effectiveWindow, projectLayers, resolveSettings } from './claude-settings.js';

/** The settings of the clients on this machine. `warn` hears of values that a client would ignore. */
export async function ownSettings(trace: Trace, warn: (message: string) => void): Promise<SettingsSource> {
  const codex = trace.threads.some(({ client }) => client === 'codex')
    ? await import('./codex-settings.js')
    : undefined;
  const layers = allLayers();
  const warned = new Set<string>();
  const warnOnce = (message: string): void => {
    if (!warned.has(message)) warn(`${message}.`);
    warned.add(message);
  };
  return {
    configured(profile, model, limitTokens) {
      if (profile === 'codex') return { window: codex?.codexLimit(codex.codexConfigPath())?.value };
      if (profile !== 'claude-code') return {};
      const settings = resolveSettings(layers, model);
      for (const message of settings.ignored) warnOnce(message);
      if (settings.disabledIn)
        warnOnce(`Automatic compaction is off in ${settings.disabledIn}, and no window applies until it is on`);
      if (settings.percent)
        warnOnce(`${settings.percent.origin} lowers the trigger of any window. Remove it to follow this advice`);
      return { window: effectiveWindow(settings, limitTokens), ttl: settings.ttl?.value };
    },
    overrides(profile, model, project) {
      if (profile === 'codex') {
        const path = codex?.codexConfigPath(project);
        return path !== undefined && path !== codex?.codexConfigPath() && codex?.codexLimit(path) !== undefined;
      }
      return resolveSettings(projectLayers(project), model).window !== undefined;
    },
  };
}
