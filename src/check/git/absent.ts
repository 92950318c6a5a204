import { lstatSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import { DISK, type Files } from '../../settings/surroundings.js';
import { entryOf } from '../../support/collections.js';
import { InputError } from '../../support/errors.js';
import { gitList, SUBMODULE_MODE } from './commands.js';

/** What git tracks and has not put on disk: submodules that were not fetched, and files outside a sparse checkout. */
export class AbsentContent {
  private readonly top: string;
  private readonly submodules = new Set<string>();
  private readonly skipped = new Set<string>();
  private readonly skippedNames = new Map<string, Set<string>>();

  constructor(top: string) {
    this.top = top;
    this.addIndexOf(top);
  }

  /** Throws if a path's content is absent. A submodule's own path holds content only as a folder. */
  require(path: string, asFolder = false): void {
    const name = (one: string): string => relative(this.top, one).replaceAll(sep, '/');
    for (let place = path; place !== dirname(place); place = dirname(place)) {
      if (this.submodules.has(place) && (asFolder || place !== path))
        throw new InputError(
          `The agent loads ${name(path)}, and the submodule ${name(place)} has not been fetched. Run git submodule update --init --recursive, or check out with submodules: recursive.`,
        );
      if (this.skipped.has(place) && !lstatSync(place, { throwIfNoEntry: false }))
        throw new InputError(
          `The check needs ${name(place)}, which is outside this sparse checkout. Add it with git sparse-checkout add, or run git sparse-checkout disable.`,
        );
    }
  }

  /** The same files, except that absent content is an error and not an empty file. */
  guarding(files: Files): Files {
    const require = (path: string, asFolder: boolean): void => {
      for (const place of new Set([path, files.real(path)])) this.require(place, asFolder);
    };
    const namesIn = (folder: string): string[] => [...(this.skippedNames.get(files.real(folder)) ?? [])];
    if (this.submodules.size + this.skipped.size === 0) return files;
    return {
      ...files,
      read(path, maxMegabytes) {
        require(path, false);
        return files.read(path, maxMegabytes);
      },
      exists: (path) => files.exists(path) || namesIn(dirname(path)).includes(basename(path)),
      list(folder) {
        require(folder, true);
        return [...new Set([...files.list(folder), ...namesIn(folder)])].sort();
      },
    };
  }

  private addIndexOf(root: string): void {
    for (const line of gitList(['ls-files', '-z', '-t', '--stage'], root)) {
      const [tag, mode] = line.split(' ', 2);
      if (tag !== 'S' && mode !== SUBMODULE_MODE) continue;
      const path = join(root, line.slice(line.indexOf('\t') + 1));
      if (mode === SUBMODULE_MODE) {
        const names = DISK.list(path);
        if (names.every((name) => name === '.git')) this.submodules.add(path);
        else if (names.includes('.git')) this.addIndexOf(path);
      } else this.skipped.add(path);
      for (let child = path; child !== root; child = dirname(child))
        entryOf(this.skippedNames, dirname(child), () => new Set()).add(basename(child));
    }
  }
}
