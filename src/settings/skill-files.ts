import { basename, dirname, join } from 'node:path';
import { parse } from 'yaml';
import { type JsonObject, objectOf } from '../support/json.js';
import { type LoadedFile, sentBytes } from './in-force.js';
import type { Surroundings } from './surroundings.js';

const FRONT_MATTER = /^---\s*\n([\s\S]*?)\n---\s*(?:\n|$)/;

export function splitFrontMatter(text: string): { block: string; body: string } {
  const plain = text.replaceAll('\r\n', '\n');
  return { block: FRONT_MATTER.exec(plain)?.[1] ?? '', body: plain.replace(FRONT_MATTER, '') };
}

export function skillFilesIn(folders: readonly string[], { files }: Surroundings): string[] {
  return [...new Set(folders)].flatMap((folder) =>
    files.list(join(folder, 'skills')).map((name) => join(folder, 'skills', name, 'SKILL.md')),
  );
}

export const skillNameOf = (path: string): string =>
  basename(path) === 'SKILL.md' ? basename(dirname(path)) : basename(path, '.md');

/** Clients take front matter that is not quite YAML, such as a bare `**`, so plain values are quoted first. */
export function frontMatterOf(text: string): JsonObject {
  const quoted = splitFrontMatter(text).block.replace(
    /^(\s*(?:[\w-]+:|-) +)([^\s"'[|>].*)$/gm,
    (_, key, value) => key + JSON.stringify(value.trim()),
  );
  try {
    return objectOf(parse(quoted, { logLevel: 'error' }));
  } catch {
    return {};
  }
}

/** Each skill in the `skills` of some folders that the model may invoke, with the size of its line "- name: description". */
export function skillsIn(
  folders: readonly string[],
  where: Surroundings,
  commandFiles: readonly string[] = [],
): (LoadedFile & { name: string })[] {
  return [...skillFilesIn(folders, where), ...commandFiles].flatMap((path) => {
    const text = where.files.read(path);
    if (text === undefined) return [];
    const front = frontMatterOf(text);
    if (String(front['disable-model-invocation']) === 'true') return [];
    const name = skillNameOf(path);
    const description = [
      front.description ?? splitFrontMatter(text).body.trim().split('\n')[0].slice(0, 100),
      front.when_to_use,
    ]
      .filter(Boolean)
      .join(' - ');
    return [{ path, name, bytes: sentBytes(`- ${name}: ${description}\n`) }];
  });
}
