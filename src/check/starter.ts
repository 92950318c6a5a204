import { relative, sep } from 'node:path';
import { sum } from 'd3-array';
import { stringify } from 'yaml';
import { clientWith } from '../clients/index.js';
import type { Recommendation } from '../core/plan/recommendation.js';
import { SCENARIO_VERSION } from '../scenario/language/schema.js';
import { repositoryAt } from '../scenario/repository.js';
import type { LoadedFile } from '../settings/in-force.js';
import { checkoutAround } from './git/commands.js';

/** The cache lifetime on the API when no setting gives one. */
const API_TTL = '5m';

/** A first scenario, for the repository in `project`, to be saved in `folder` beside its trace. */
export async function starterScenario(
  advice: Recommendation,
  where: { project: string; folder: string; traceFile: string; client?: string },
): Promise<string> {
  const { project, folder, traceFile, client } = where;
  const settings = advice.profileAssumed ? undefined : await clientWith(advice.profile).settings?.();
  const repository = repositoryAt(project, checkoutAround(project));
  const { origins = {} } = settings?.resolve(repository) ?? {};
  const setsWindow = origins.window ?? settings?.resolve(repository, advice.model).origins.window;
  const usualModel = settings?.resolve({ ...repository, cwd: undefined }).model;
  const bytesOf = (files: LoadedFile[]): number => sum(files, ({ bytes }) => bytes);
  const section = (comment: string, keys: object): string => `${comment.replace(/^/gm, '# ')}\n${stringify(keys)}`;
  const { currentSource, current, currentTtl } = advice;
  const ttl = origins.ttl ? API_TTL : currentTtl;
  return [
    section('Run it with compactsim run, and gate on it with compactsim check --base.', {
      version: SCENARIO_VERSION,
      name: client ? `Agent cost, ${client}` : 'Agent cost',
    }),
    section('Recorded work, with no text in it. Add to it with compactsim export.', {
      workload: { traces: [traceFile] },
    }),
    // Don't repeat the repository's values here, or deleting one from its settings would change nothing.
    section('What applies where the repository sets nothing.', {
      profile: advice.profile,
      model: (origins.model && usualModel) || advice.model,
      policy: { window: currentSource.isDefault || setsWindow ? 'auto' : current },
      cache: ttl || origins.subagentTtl ? { ttl, subagentTtl: origins.subagentTtl && API_TTL } : undefined,
    }),
    settings &&
      section(
        'Its settings beat the values above. Growth in its instructions and skills past these sizes is added to every context.',
        {
          repository: relative(folder, project).replaceAll(sep, '/') || '.',
          context: {
            recordedBytes: bytesOf(settings.instructionFiles(repository)),
            recordedSkillBytes: bytesOf(settings.skills(repository)),
          },
        },
      ),
    section('Each variant is priced, and checked against the budget.', {
      variants: [{ name: 'as configured' }],
      budget: { increase: '5%' },
    }),
  ]
    .filter(Boolean)
    .join('\n');
}
