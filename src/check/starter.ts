import { relative, sep } from 'node:path';
import { stringify } from 'yaml';
import { clientWith } from '../clients/index.js';
import type { Recommendation } from '../core/plan/recommendation.js';
import { hasSeveralPeople } from '../core/trace/select.js';
import { PART_OF, splitPart, type Trace } from '../core/trace/trace.js';
import { Pseudonyms } from '../ingest/export/pseudonyms.js';
import { bytesOf } from '../scenario/configure.js';
import { SCENARIO_VERSION, type WorkloadKeys } from '../scenario/language/schema.js';
import { type FromFiles, readFiles, repositoryTop } from '../scenario/repository.js';
import { serverParts, shownIn, subagentTypes } from '../scenario/trace-parts.js';
import { matching, pathFrom } from '../settings/globs.js';
import { isWithin } from '../settings/surroundings.js';
import { serversIn } from '../settings/unpriced.js';
import { InputError } from '../support/errors.js';
import { checkoutAround } from './git/checkout.js';

/** The cache lifetime on the API when no setting gives one. */
const API_TTL = '5m';

/** The files that a gate watches, as its scenario names them, and what they hold now for a model. */
export interface Watched {
  repository?: string;
  files?: string[];
  read(model?: string): FromFiles;
}

/**
 * What a gate in `folder` watches of the repository in `project`: a client's own files, and any that `patterns`
 * name. It is undefined if that is nothing.
 */
export async function watchedFiles(
  profile: { name: string; isAssumed: boolean },
  { project, folder, patterns = [] }: { project: string; folder: string; patterns?: string[] },
): Promise<Watched | undefined> {
  const checkout = checkoutAround(project);
  const fromFolder = (path: string): string => relative(folder, pathFrom(project, path)).replaceAll(sep, '/') || '.';
  for (const pattern of patterns) {
    const found = matching(pattern, { folder: project, files: checkout });
    if (found.length === 0) throw new InputError(`--files: no file matches ${pattern}. Check the pattern.`);
    if (found.some((path) => checkout.isPrivate?.(path) || !isWithin(repositoryTop(project), path)))
      throw new InputError(
        `--files: ${pattern} is ignored by git or outside the repository, so no pull request can change it. Name the files that it is made from.`,
      );
  }
  const repository = !profile.isAssumed && clientWith(profile.name).settings ? fromFolder(project) : undefined;
  const files = patterns.length > 0 ? patterns.map(fromFolder) : undefined;
  if (!repository && !files) return undefined;
  return {
    repository,
    files,
    read: await readFiles({ repository, context: { files } }, profile.name, { folder, files: checkout }),
  };
}

/** What the trace calls the repository's own servers and subagents. Their names are in the repository already. */
function namesIn(trace: Trace, found: FromFiles, secret: () => string): WorkloadKeys['names'] {
  const shown = shownIn(trace);
  const pseudonyms = new Pseudonyms(secret);
  const pseudonymOf = (name: string): string => {
    const thread = { ...trace.threads[0], exported: undefined, used: [PART_OF.server(name)] };
    return splitPart(pseudonyms.thread(thread, undefined).used?.[0] ?? '')[1] ?? name;
  };
  const listed = (
    names: string[],
    partsOf: (name: string) => string[],
    logged: (name: string) => string = String,
  ): Record<string, string> | undefined => {
    const pairs = names
      .map((name) => [name, pseudonymOf(logged(name))])
      .filter(([, as]) => partsOf(as).some((part) => shown.has(part)));
    return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
  };
  const servers = listed(serversIn(found.unpriced), serverParts, found.loggedServerName);
  const subagents = listed(Object.keys(found.subagentModels ?? {}), subagentTypes);
  return (servers ?? subagents) && { servers, subagents };
}

/** A first scenario, to be saved beside its trace. It names no model, so work stays on its own until a setting moves it. */
export function starterScenario(
  advice: Recommendation,
  { repository, files, read }: Watched,
  work: { trace: Trace; traceFile: string; secret(): string; client?: string },
): string {
  const { trace, traceFile, secret, client } = work;
  const found = read();
  const { origins = {} } = found.inForce ?? {};
  const setsWindow = origins.window ?? read(advice.model).inForce?.origins.window;
  const section = (comment: string, keys: object): string => `${comment.replace(/^/gm, '# ')}\n${stringify(keys)}`;
  const { currentSource, current, currentTtl } = advice;
  // One TTL for a whole team would hide what moving some of its people to that TTL costs.
  const ttl = origins.ttl ? API_TTL : hasSeveralPeople(trace) ? undefined : currentTtl;
  return [
    section('Run it with compactsim run, and gate on it with compactsim check --base.', {
      version: SCENARIO_VERSION,
      name: client ? `Agent cost, ${client}` : 'Agent cost',
    }),
    section('Recorded work, with no text in it. Add to it with compactsim export.', {
      workload: { traces: [traceFile], names: namesIn(trace, found, secret) },
    }),
    // Don't repeat the repository's values here, or deleting one from its settings would change nothing.
    section('What applies where the repository sets nothing.', {
      profile: advice.profile,
      policy: { window: currentSource.isDefault || setsWindow ? 'auto' : current },
      cache: ttl || origins.subagentTtl ? { ttl, subagentTtl: origins.subagentTtl && API_TTL } : undefined,
    }),
    section(
      repository
        ? 'Its settings beat the values above. Growth in its instructions and skills past these sizes is added to every context.'
        : 'Growth in these files past this size is added to every context.',
      {
        repository,
        context: { files, recordedBytes: bytesOf(found.instructions), recordedSkillBytes: bytesOf(found.skills) },
      },
    ),
    section('Each variant is priced, and checked against the budget.', {
      variants: [{ name: 'as configured' }],
      budget: { increase: '5%' },
    }),
  ].join('\n');
}
