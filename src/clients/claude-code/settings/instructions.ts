import { dirname, join, resolve, sep } from 'node:path';
import picomatch from 'picomatch';
import { type LoadedFile, type LoadTime, sentBytes } from '../../../settings/in-force.js';
import { frontMatterOf, skillsIn } from '../../../settings/skill-files.js';
import { foldersDownTo, isWithin, projectFolders, type Surroundings } from '../../../settings/surroundings.js';
import { arrayOf, objectOf } from '../../../support/json.js';
import { claudeFolder } from '../folders.js';
import { CLAUDE_CODE } from '../profile.js';
import { markdownIn } from './definitions.js';
import { layersOf } from './layers.js';

const MAX_HOPS = 4;
const CLAUDE_FILES = ['CLAUDE.md', '.claude/CLAUDE.md', 'CLAUDE.local.md'];
const AGENTS_FILES = ['AGENTS.md', '.claude/AGENTS.md'];
/** Code, fenced or inline, and comments, in which an `@` is only text. */
const NOT_PROSE = /^ {0,3}(`{3,}|~{3,})[\s\S]*?(?:^ {0,3}\1|(?![\s\S]))|(`+)[^`\n]*\2|<!--[\s\S]*?(?:-->|(?![\s\S]))/gm;
const IMPORT = /(?:^|[\s*_[(>])@((?:[^\s\\]|\\ )+)/g;

function importsOf(path: string, text: string, { home }: Surroundings): string[] {
  return [...text.replace(NOT_PROSE, ' ').matchAll(IMPORT)].flatMap(([, written]) => {
    const name = written.split('#')[0].replaceAll('\\ ', ' ').replace(/\*+$/, '');
    if (!name.startsWith('~/')) return resolve(dirname(path), name);
    return home === undefined ? [] : join(home, name.slice(2));
  });
}

/** Whatever matches both of these matches any file. As in a .gitignore, a pattern with no slash applies at any depth. */
const ANY_FILES = ['a.b', 'c/d/e.f'];
const matchesAnyFile = (pattern: string): boolean =>
  /^[^!]/.test(pattern) &&
  ANY_FILES.every((path) => picomatch.isMatch(path, pattern.includes('/') ? pattern : `**/${pattern}`));

/** A rule with `paths` waits until a file that matches is opened. */
function isLoaded(text: string, time: LoadTime): boolean {
  const { paths = [] } = frontMatterOf(text);
  const patterns = [paths]
    .flat()
    .flatMap((one) => String(one ?? '').split(','))
    .map((pattern) => pattern.trim());
  return (
    patterns.every((pattern) => ['', '**'].includes(pattern.replace(/\/\*\*$/, ''))) ||
    (time === 'by the first read' && patterns.some(matchesAnyFile))
  );
}

function rulesIn(folder: string, where: Surroundings, time: LoadTime): string[] {
  return markdownIn([folder], 'rules', where).filter((path) => isLoaded(where.files.read(path) ?? '', time));
}

/** The files in every context, in the order that they are sent. */
export function instructionFiles(where: Surroundings, time: LoadTime = 'at the start'): LoadedFile[] {
  const { files, cwd, home, root } = where;
  const patterns = layersOf(where).layers.flatMap(({ values }) => arrayOf(values.claudeMdExcludes).map(String));
  const isExcluded = picomatch(patterns.filter(Boolean), { dot: true });
  const loaded = new Map<string, LoadedFile>();
  const load = (path: string, isUsers: boolean, hops = 0): void => {
    const real = files.real(path);
    const isOutsideRoot = root !== undefined && !isWithin(files.real(root), real);
    if (loaded.has(real) || isExcluded(path.replaceAll(sep, '/')) || isOutsideRoot) return;
    const text = files.read(path);
    if (!text?.trim()) return;
    loaded.set(real, { path, bytes: sentBytes(text) });
    for (const other of hops < MAX_HOPS ? importsOf(path, text, where) : [])
      if (isUsers || isWithin(cwd ?? '', other)) load(other, isUsers, hops + 1);
  };

  const userFiles =
    home === undefined ? [] : [join(claudeFolder(where), 'CLAUDE.md'), ...rulesIn(claudeFolder(where), where, time)];
  for (const path of userFiles) load(path, true);
  const folders = foldersDownTo(where);
  const hasClaudeFile = folders.some((folder) =>
    CLAUDE_FILES.map((name) => join(folder, name)).some((path) => !userFiles.includes(path) && files.exists(path)),
  );
  for (const folder of folders) {
    for (const name of hasClaudeFile ? CLAUDE_FILES : AGENTS_FILES) load(join(folder, name), false);
    for (const path of rulesIn(join(folder, '.claude'), where, time)) load(path, false);
  }
  return [...loaded.values()];
}

/** The skills and commands that the model is told of. */
export function listedSkills(where: Surroundings): LoadedFile[] {
  const folders = [
    ...(where.home === undefined ? [] : [claudeFolder(where)]),
    ...projectFolders(where).map((folder) => join(folder, '.claude')),
  ];
  const weakestFirst = layersOf(where).layers.toReversed();
  const overrides = Object.assign({}, ...weakestFirst.map(({ values }) => objectOf(values.skillOverrides)));
  const commands = markdownIn(folders, 'commands', where);
  let room = CLAUDE_CODE.mostSkillCharacters ?? Infinity;
  return skillsIn(folders, where, commands)
    .filter(({ name }) => !['user-invocable-only', 'off'].includes(overrides[name]))
    .map(({ path, name, bytes }) => {
      // Past the cap, descriptions go and names stay.
      const sent = bytes <= room && overrides[name] !== 'name-only' ? bytes : name.length + 3;
      room -= sent;
      return { path, bytes: sent };
    });
}
