import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { DISK, type Files, isWithin } from '../../settings/surroundings.js';
import { entryOf } from '../../support/collections.js';
import { InputError } from '../../support/errors.js';
import { decodeText } from '../../support/read-text.js';
import { writeFile } from '../../support/write-file.js';
import { git, gitLine, gitList, SUBMODULE_MODE } from './commands.js';

const MAX_LINK_HOPS = 40;
const LINK_MODE = '120000';

/** The files of a commit, under the paths that they have in the working tree at `root`. */
export class Commit implements Files {
  readonly root: string;
  readonly id: string;
  private readonly entries = new Map<string, { mode: string; id: string }>();
  private readonly folders = new Map<string, Set<string>>();
  private readonly blobs = new Map<string, Buffer>();
  private scratch: string | undefined;

  constructor(root: string, id: string) {
    this.root = root;
    this.id = id;
    for (const line of gitList(['ls-tree', '-r', '-z', '--full-tree', id], root)) {
      const [mode, , object] = line.split(/[ \t]/, 3);
      const path = join(root, line.slice(line.indexOf('\t') + 1));
      if (!isWithin(root, path)) continue;
      this.entries.set(path, { mode, id: object });
      for (let child = path; child !== root; child = dirname(child))
        entryOf(this.folders, dirname(child), () => new Set()).add(basename(child));
    }
    // A commit with no files still has a root folder.
    entryOf(this.folders, root, () => new Set());
  }

  readonly real = (path: string): string => this.followLinks(path, 0);

  readonly exists = (path: string): boolean =>
    this.isOutsideCommit(path)
      ? DISK.exists(path)
      : this.entries.has(this.real(path)) || this.folders.has(this.real(path));

  readonly list = (folder: string): string[] =>
    this.isOutsideCommit(folder) ? DISK.list(folder) : [...(this.folders.get(this.real(folder)) ?? [])].sort();

  readonly read = (path: string, maxMegabytes?: number): string | undefined => {
    if (this.isOutsideCommit(path)) return DISK.read(path, maxMegabytes);
    const bytes = this.bytes(path);
    return bytes && decodeText(bytes);
  };

  bytes(path: string): Buffer | undefined {
    const entry = this.entries.get(this.real(path));
    return entry && entry.mode !== SUBMODULE_MODE && entry.mode !== LINK_MODE ? this.blob(entry.id) : undefined;
  }

  /** A path as the repository names it. */
  name(path: string): string {
    return relative(this.root, path).replaceAll(sep, '/');
  }

  /** Copies a file or folder to disk, for a reader that needs a real path. */
  extract(path: string): string {
    if (this.isOutsideCommit(path) || !isWithin(this.root, path)) return path;
    const real = this.real(path);
    const inside = this.entries.has(real) ? [real] : [...this.entries.keys()].filter((one) => isWithin(real, one));
    for (const one of inside) {
      const bytes = this.bytes(one);
      if (bytes) this.writeScratch(join('tree', relative(this.root, path), relative(real, one)), bytes);
    }
    return join(this.scratchFolder(), 'tree', relative(this.root, path));
  }

  /** Writes a file that lasts until `close`. */
  writeScratch(name: string, content: string | Buffer): string {
    const path = join(this.scratchFolder(), name);
    writeFile(path, content);
    return path;
  }

  paths(): string[] {
    return [...this.entries.keys()];
  }

  /** The YAML files that contain a word. */
  yamlFilesWith(word: string): string[] {
    return gitList(
      ['grep', '-l', '-z', '--no-textconv', '-F', '-e', word, this.id, '--', '*.yaml', '*.yml'],
      this.root,
    ).map((name) => join(this.root, name.slice(this.id.length + 1)));
  }

  /** The submodule that holds a path, if the working tree has moved it to another commit. */
  movedSubmodule(path: string): string | undefined {
    const submodule = this.submoduleOf(path);
    if (submodule === undefined) return undefined;
    const now = gitLine(['rev-parse', '--verify', '--quiet', `:0:${this.name(submodule)}`], this.root);
    return now === this.entries.get(submodule)?.id ? undefined : submodule;
  }

  close(): void {
    if (this.scratch) rmSync(this.scratch, { recursive: true, force: true });
  }

  private scratchFolder(): string {
    this.scratch ??= mkdtempSync(join(tmpdir(), 'compactsim-'));
    return this.scratch;
  }

  private followLinks(path: string, hops: number): string {
    if (path === this.root || hops > MAX_LINK_HOPS) return path;
    if (!isWithin(this.root, path)) {
      const real = DISK.real(path);
      return isWithin(this.root, real) ? this.followLinks(real, hops + 1) : real;
    }
    const resolved = join(this.followLinks(dirname(path), hops), basename(path));
    const entry = this.entries.get(resolved);
    return entry?.mode === LINK_MODE
      ? this.followLinks(resolve(dirname(resolved), this.blob(entry.id).toString()), hops + 1)
      : resolved;
  }

  private submoduleOf(path: string): string | undefined {
    for (let folder = this.real(path); folder !== this.root && isWithin(this.root, folder); folder = dirname(folder))
      if (this.entries.get(folder)?.mode === SUBMODULE_MODE) return folder;
    return undefined;
  }

  /** Outside the repository or in a submodule, the commit has no content, and both sides see the disk. */
  private isOutsideCommit(path: string): boolean {
    return !isWithin(this.root, this.real(path)) || this.submoduleOf(path) !== undefined;
  }

  private blob(id: string): Buffer {
    return entryOf(this.blobs, id, () => {
      const { ok, output } = git(['cat-file', 'blob', id], this.root);
      if (!ok)
        throw new InputError('This clone lacks the content of a file in the base. Run git fetch --refetch origin.');
      return output;
    });
  }
}
