import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { DISK, type Files, isWithin } from '../settings/surroundings.js';
import { entryOf } from '../support/collections.js';
import { InputError } from '../support/errors.js';
import { decodeText } from '../support/read-text.js';
import { writeFile } from '../support/write-file.js';
import { git, gitLine, gitList } from './git.js';

const MAX_LINK_HOPS = 40;
const [LINK_MODE, SUBMODULE_MODE] = ['120000', '160000'];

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
      for (let own = path; own !== root; own = dirname(own))
        entryOf(this.folders, dirname(own), () => new Set()).add(basename(own));
    }
    // Without it, a commit of no files would have no root.
    entryOf(this.folders, root, () => new Set());
  }

  readonly real = (path: string): string => this.followed(path, 0);

  readonly exists = (path: string): boolean =>
    this.isElsewhere(path) ? DISK.exists(path) : this.entries.has(this.real(path)) || this.folders.has(this.real(path));

  readonly list = (folder: string): string[] =>
    this.isElsewhere(folder) ? DISK.list(folder) : [...(this.folders.get(this.real(folder)) ?? [])].sort();

  readonly read = (path: string): string | undefined => {
    if (this.isElsewhere(path)) return DISK.read(path);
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

  /** A path on disk with the content of a file or folder, for a reader that needs one. */
  extract(path: string): string {
    if (this.isElsewhere(path) || !isWithin(this.root, path)) return path;
    const real = this.real(path);
    const inside = this.entries.has(real) ? [real] : [...this.entries.keys()].filter((one) => isWithin(real, one));
    for (const one of inside) {
      const bytes = this.bytes(one);
      if (bytes) this.keep(join('tree', relative(this.root, path), relative(real, one)), bytes);
    }
    return join(this.scratchFolder(), 'tree', relative(this.root, path));
  }

  /** Writes a file that lasts until `close`. */
  keep(name: string, content: string | Buffer): string {
    const path = join(this.scratchFolder(), name);
    writeFile(path, content);
    return path;
  }

  /** The YAML files that hold a word. */
  yamlFilesWith(word: string): string[] {
    return gitList(
      ['grep', '-l', '-z', '--no-textconv', '-F', '-e', word, this.id, '--', '*.yaml', '*.yml'],
      this.root,
    ).map((name) => join(this.root, name.slice(this.id.length + 1)));
  }

  /** The submodule that holds a path, if the working tree has moved it to another commit. */
  movedSubmodule(path: string): string | undefined {
    const own = this.submoduleOf(path);
    if (own === undefined) return undefined;
    const now = gitLine(['rev-parse', '--verify', '--quiet', `:0:${this.name(own)}`], this.root);
    return now === this.entries.get(own)?.id ? undefined : own;
  }

  close(): void {
    if (this.scratch) rmSync(this.scratch, { recursive: true, force: true });
  }

  private scratchFolder(): string {
    this.scratch ??= mkdtempSync(join(tmpdir(), 'compactsim-'));
    return this.scratch;
  }

  private followed(path: string, hops: number): string {
    if (path === this.root || hops > MAX_LINK_HOPS) return path;
    if (!isWithin(this.root, path)) {
      const real = DISK.real(path);
      return isWithin(this.root, real) ? this.followed(real, hops + 1) : real;
    }
    const own = join(this.followed(dirname(path), hops), basename(path));
    const entry = this.entries.get(own);
    return entry?.mode === LINK_MODE
      ? this.followed(resolve(dirname(own), this.blob(entry.id).toString()), hops + 1)
      : own;
  }

  private submoduleOf(path: string): string | undefined {
    for (let own = this.real(path); own !== this.root && isWithin(this.root, own); own = dirname(own))
      if (this.entries.get(own)?.mode === SUBMODULE_MODE) return own;
    return undefined;
  }

  /** Outside the repository or in a submodule, the commit has no content, and both sides see the disk. */
  private isElsewhere(path: string): boolean {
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
