import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { DISK, type Files, isWithin } from '../settings/surroundings.js';
import { entryOf } from '../support/collections.js';
import { errorCode, InputError } from '../support/errors.js';
import { realPath } from '../support/output-guard.js';
import { decodeText } from '../support/read-text.js';
import { writeFile } from '../support/write-file.js';

const MAX_OUTPUT_BYTES = 2 ** 30;
const MAX_LINK_HOPS = 40;
const [LINK_MODE, SUBMODULE_MODE] = ['120000', '160000'];

/** Only plumbing is run, so no filter, hook or pager of the repository's ever is. */
function git(args: string[], cwd: string): { ok: boolean; output: Buffer } {
  const { error, status, stdout } = spawnSync('git', args, {
    cwd,
    maxBuffer: MAX_OUTPUT_BYTES,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  if (errorCode(error) === 'ENOENT')
    throw new InputError('--base needs git, which is not on the PATH. Install it, as with apt-get install git.');
  if (error) throw new InputError(`git ${args[0]} failed: ${error.message}. Run it by hand to see why.`);
  return { ok: status === 0, output: stdout };
}

/** The files of a commit, under the paths that they have in the working tree. */
export class GitRef implements Files {
  readonly root: string;
  private readonly commit: string;
  private readonly entries = new Map<string, { mode: string; id: string }>();
  private readonly folders = new Map<string, Set<string>>();
  private readonly blobs = new Map<string, Buffer>();
  private scratch: string | undefined;

  constructor(ref: string, cwd: string) {
    const top = git(['rev-parse', '--show-toplevel'], cwd);
    if (!top.ok)
      throw new InputError(
        '--base needs a git repository that git trusts, and this folder is in none. Run it in a clone, made with git clone.',
      );
    this.root = realPath(top.output.toString().trim());
    const found = git(['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`], cwd);
    if (!found.ok) {
      const isShallow = git(['rev-parse', '--is-shallow-repository'], cwd).output.toString().trim() === 'true';
      throw new InputError(
        isShallow
          ? `This clone is shallow, and lacks ${ref}. Run git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*', or check out with fetch-depth: 0.`
          : `git does not know ${ref}. Check its spelling, or run git fetch origin.`,
      );
    }
    this.commit = found.output.toString().trim();
    for (const line of git(['ls-tree', '-r', '-z', '--full-tree', this.commit], cwd)
      .output.toString()
      .split('\0')
      .filter(Boolean)) {
      const [mode, , id] = line.split(/[ \t]/, 3);
      const path = join(this.root, line.slice(line.indexOf('\t') + 1));
      if (!isWithin(this.root, path)) continue;
      this.entries.set(path, { mode, id });
      for (let own = path; own !== this.root; own = dirname(own))
        entryOf(this.folders, dirname(own), () => new Set()).add(basename(own));
    }
  }

  readonly real = (path: string, hops = 0): string => {
    if (path === this.root || !isWithin(this.root, path) || hops > MAX_LINK_HOPS) return path;
    const own = join(this.real(dirname(path), hops), basename(path));
    const entry = this.entries.get(own);
    return entry?.mode === LINK_MODE ? this.real(resolve(dirname(own), this.blob(entry.id).toString()), hops + 1) : own;
  };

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
    return entry && entry.mode !== SUBMODULE_MODE ? this.blob(entry.id) : undefined;
  }

  /** A path on disk with the file's content, for a reader that needs one. */
  extract(path: string): string {
    const bytes = this.bytes(path);
    if (!bytes) return path;
    this.scratch ??= mkdtempSync(join(tmpdir(), 'compactsim-'));
    const copy = join(this.scratch, relative(this.root, path));
    writeFile(copy, bytes);
    return copy;
  }

  /** The YAML files that hold a word. */
  yamlFilesWith(word: string): string[] {
    const { output } = git(
      ['grep', '-l', '-z', '--no-textconv', '-F', '-e', word, this.commit, '--', '*.yaml', '*.yml'],
      this.root,
    );
    return output
      .toString()
      .split('\0')
      .filter(Boolean)
      .map((name) => join(this.root, name.slice(this.commit.length + 1)));
  }

  close(): void {
    if (this.scratch) rmSync(this.scratch, { recursive: true, force: true });
  }

  /** Outside the repository or in a submodule, the commit has no content, and both sides see the disk. */
  private isElsewhere(path: string): boolean {
    let own = this.real(path);
    while (isWithin(this.root, own) && own !== this.root && this.entries.get(own)?.mode !== SUBMODULE_MODE)
      own = dirname(own);
    return own !== this.root;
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
