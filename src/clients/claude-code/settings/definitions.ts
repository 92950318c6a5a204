import { basename, join } from 'node:path';
import { frontMatterOf, skillFilesIn, skillNameOf, splitFrontMatter } from '../../../settings/skill-files.js';
import { filesBelow, projectFolders, type Surroundings } from '../../../settings/surroundings.js';
import { digests, PROSE_PREFIX, scriptsOf, type Unpriced } from '../../../settings/unpriced.js';
import { type JsonObject, stringOf } from '../../../support/json.js';
import { HARMLESS_SKILL_KEYS } from './harmless.js';
import { layersOf } from './layers.js';
import { Lookup } from './lookup.js';
import { idOf } from './resolve.js';

/** A subagent, skill or command, as its Markdown file defines it. */
interface Definition {
  name: string;
  front: JsonObject;
  body: string;
}

const claudeFolders = (where: Surroundings): string[] => projectFolders(where).map((folder) => join(folder, '.claude'));

export function markdownIn(folders: string[], name: string, { files }: Surroundings): string[] {
  return folders.flatMap((folder) => filesBelow(join(folder, name), files).filter((path) => path.endsWith('.md')));
}

function definitionAt(path: string, name: string, { files }: Surroundings): Definition[] {
  const text = files.read(path);
  if (text === undefined) return [];
  const [front, { block, body }] = [frontMatterOf(text), splitFrontMatter(text)];
  // Front matter that can't be parsed may still set a model, so all of it counts as one setting.
  return [{ name, body, front: block && Object.keys(front).length === 0 ? { 'front matter': block } : front }];
}

function subagents(where: Surroundings): Definition[] {
  return markdownIn(claudeFolders(where), 'agents', where)
    .filter((path) => !/^readme\.md$/i.test(basename(path)))
    .flatMap((path) => definitionAt(path, basename(path, '.md'), where))
    .map((one) => ({ ...one, name: stringOf(one.front.name) ?? one.name }));
}

/** The model of each of the project's subagents, as a full id or `inherit`, where it names one. */
export function subagentModels(where: Surroundings): Record<string, string | undefined> {
  const look = new Lookup(layersOf(where).layers, where.env);
  const models = subagents(where).map(({ name, front }) => {
    const model = stringOf(front.model)?.replace(/\s+#.*/, '');
    return [name, model && idOf(look, model)];
  });
  return Object.fromEntries(models);
}

function settingsOf(whole: string, front: JsonObject, harmless: string[], where: Surroundings): Unpriced {
  const settings = Object.entries(front).filter(([key]) => !harmless.includes(key));
  return {
    ...digests(settings.map(([key, value]) => [`${key} of ${whole}`, value])),
    ...scriptsOf(whole, front.hooks, where, '.claude'),
  };
}

export function unpricedDefinitions(where: Surroundings): Unpriced {
  const folders = claudeFolders(where);
  const skills = [...skillFilesIn(folders, where), ...markdownIn(folders, 'commands', where)].flatMap((path) =>
    definitionAt(path, skillNameOf(path), where),
  );
  return Object.assign(
    {},
    ...subagents(where).map(({ name, front, body }) => ({
      [`subagent ${name}`]: 'set',
      ...digests([[`${PROSE_PREFIX}subagent ${name}`, [front.description, body]]]),
      ...settingsOf(`subagent ${name}`, front, ['name', 'description', 'color'], where),
    })),
    ...skills.map(({ name, front }) => settingsOf(`skill ${name}`, front, HARMLESS_SKILL_KEYS, where)),
  );
}
