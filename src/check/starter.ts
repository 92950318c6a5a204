import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { globSync } from 'tinyglobby';
import { stringify } from 'yaml';
import { fileLayer, resolveSettings, settingsPath } from '../clients/claude-code/settings.js';
import type { Recommendation } from '../core/plan/recommendation.js';
import { SCENARIO_VERSION } from '../scenario/language/schema.js';
import { contextBytes } from '../scenario/repository.js';

const INSTRUCTION_FILES: Record<string, string[]> = {
  'claude-code': ['CLAUDE.md', '.claude/CLAUDE.md', '.claude/rules/**/*.md'],
  codex: ['AGENTS.md'],
};

/** A first scenario, for the repository in `project`, to be saved in `folder` beside its trace. */
export function starterScenario(
  advice: Recommendation,
  where: { project: string; folder: string; traceFile: string; client?: string },
): string {
  const { project, folder, traceFile } = where;
  const fromFolder = (path: string): string => relative(folder, join(project, path)).replaceAll('\\', '/');
  const files = (INSTRUCTION_FILES[advice.profile] ?? []).filter(
    (pattern) => globSync(pattern, { cwd: project, dot: true }).length > 0,
  );
  const settingsFile = settingsPath('project', project);
  const hasSettings = advice.profile === 'claude-code' && existsSync(settingsFile);
  // Were the file's own window repeated here, deleting it from the file would change nothing.
  const ownsWindow = hasSettings && resolveSettings([fileLayer(settingsFile)], advice.model).window !== undefined;
  const section = (comment: string, keys: object): string => `${comment.replace(/^/gm, '# ')}\n${stringify(keys)}`;
  return [
    section('Run it with compactsim run, and gate on it with compactsim check.', {
      version: SCENARIO_VERSION,
      name: where.client ? `Agent cost, ${where.client}` : 'Agent cost',
    }),
    section('Recorded work, with no text in it. Add to it with compactsim export.', {
      workload: { traces: [traceFile] },
    }),
    section('What applies where the repository sets nothing.', {
      profile: advice.profile,
      model: advice.model,
      policy: { window: advice.currentSource.isDefault || ownsWindow ? 'auto' : advice.current },
      cache: advice.currentTtl && { ttl: advice.currentTtl },
    }),
    hasSettings &&
      section('A model, window or TTL in this file beats the ones above.', {
        settings: fromFolder('.claude/settings.json'),
      }),
    files.length > 0 &&
      section('Growth in these files past recordedBytes is added to every context.', {
        context: { files: files.map(fromFolder), recordedBytes: contextBytes(files, project) },
      }),
    section('Each variant is priced, and checked against the budget.', {
      variants: [{ name: 'as configured' }, { name: 'best window', policy: { window: 'best' } }],
      budget: { increase: '5%' },
    }),
  ]
    .filter(Boolean)
    .join('\n');
}
