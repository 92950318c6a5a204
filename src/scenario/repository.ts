import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { CLAUDE_CODE } from '../clients/claude-code/profile.js';
import { effectiveWindow, resolveSettings } from '../clients/claude-code/settings.js';
import { compactionAt, type Workload, withCopies } from '../core/workload/workload.js';
import { expandGlob } from '../ingest/discover.js';
import { canonicalModel, hasNewTokenizer } from '../pricing/model-id.js';
import { jsonEditor } from '../settings/json-editor.js';
import { InputError } from '../support/errors.js';
import { type JsonObject, objectOf, stringOf } from '../support/json.js';
import { readText } from '../support/read-text.js';

/** What Claude Code 2.1.358 makes of its model aliases on the Anthropic API. */
const ALIASES: Record<string, string> = {
  opus: 'claude-opus-5-6',
  sonnet: 'claude-sonnet-5-6',
  haiku: 'claude-haiku-5-5',
  fable: 'claude-fable-5-2',
};
const BYTES_PER_TOKEN = { older: 3, newer: 2.2 };
const MAX_FILE_MEGABYTES = 20;

/** A repository's settings file. It is the only one read: never the user's, nor the environment. */
export class RepositorySettings {
  readonly path: string;
  private readonly values: JsonObject;

  constructor(path: string) {
    this.path = path;
    this.values = jsonEditor.parse(readText(path, 5), path);
  }

  model(): string | undefined {
    const env = objectOf(this.values.env);
    const named = stringOf(env.ANTHROPIC_MODEL) ?? stringOf(this.values.model);
    if (named === undefined) return undefined;
    const alias = canonicalModel(named);
    if (['default', 'best', 'opusplan'].includes(alias)) {
      throw new InputError(
        `${this.path}: the model "${named}" depends on the account or the mode. Name a model, such as ${ALIASES.opus}.`,
      );
    }
    return Object.hasOwn(ALIASES, alias)
      ? (stringOf(env[`ANTHROPIC_DEFAULT_${alias.toUpperCase()}_MODEL`]) ?? ALIASES[alias])
      : named;
  }

  /** The window and TTLs for a model, as scenario keys. */
  keysFor(model: string, limitTokens: number): JsonObject {
    const settings = resolveSettings([{ origin: this.path, values: this.values }], canonicalModel(model));
    if (settings.ignored.length > 0) throw new InputError(`${settings.ignored[0]}.`);
    const window = effectiveWindow(settings, limitTokens);
    const at =
      settings.percent && typeof window === 'number' ? { trigger: window - CLAUDE_CODE.reserveTokens } : { window };
    const cache = {
      ...(settings.ttl && { ttl: settings.ttl.value }),
      ...(settings.subagentTtl && { subagentTtl: settings.subagentTtl.value }),
    };
    return { ...(window !== undefined && { policy: at }), cache };
  }
}

/** The size of some files, which is the same in a Windows checkout. */
export function contextBytes(patterns: readonly string[], folder: string): number {
  const files = patterns
    .flatMap((pattern) => expandGlob(pattern, folder))
    .flatMap((path) =>
      statSync(path, { throwIfNoEntry: false })?.isDirectory() ? expandGlob('**/*', path) : [resolve(path)],
    );
  return [...new Set(files)].reduce(
    (bytes, path) => bytes + Buffer.byteLength(readText(path, MAX_FILE_MEGABYTES).replaceAll('\r\n', '\n')),
    0,
  );
}

/** The same work with a larger or smaller fixed context in every thread. */
export function withExtraContext(original: Workload, bytes: number): Workload {
  if (bytes === 0) return original;
  const workload = withCopies(original, 'growth');
  const events = new Map(original.events);
  const threads = workload.threads.map((thread) => {
    const { model } = workload.models[workload.steps.model[thread.start]];
    const extra = Math.max(
      Math.round(bytes / BYTES_PER_TOKEN[hasNewTokenizer(model) ? 'newer' : 'older']),
      -thread.prefixTokens,
    );
    workload.steps.growth[thread.start] += extra;
    for (let step = thread.start; step < thread.end; step++) {
      const event = compactionAt(original, step);
      if (event) events.set(step, { ...event, landingTokens: Math.max(0, event.landingTokens + extra) });
    }
    return { ...thread, prefixTokens: thread.prefixTokens + extra };
  });
  return { ...workload, threads, events };
}
