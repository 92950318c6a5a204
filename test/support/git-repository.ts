import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect } from 'vitest';
import { checkAgainstBaseline } from '../../src/check/baseline/gate.js';
import { checkAgainstBase } from '../../src/check/git/gate.js';
import { InputError } from '../../src/support/errors.js';
import { sandbox } from './sandbox.js';

export const linkTo = (target) => ({ linkTo: target });

/** A sandbox that is a git repository on the branch `main`, or else a copy of another. */
export function repository(files = {}, original = undefined) {
  const box = sandbox();
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], {
      cwd: box.dir,
      env: box.env,
      stdio: 'pipe',
      encoding: 'utf8',
    });
  /** Each file gets some content, a link, a function of its text, or `null` to delete it. */
  const edit = (...changes) => {
    for (const [name, content] of changes.flatMap(Object.entries)) {
      if (content === null || content.linkTo) rmSync(box.path(name), { recursive: true, force: true });
      if (content?.linkTo) {
        mkdirSync(dirname(box.path(name)), { recursive: true });
        symlinkSync(content.linkTo, box.path(name));
      } else if (content !== null) box.write(name, typeof content === 'function' ? content(box.read(name)) : content);
    }
    return repo;
  };
  const repo = {
    ...box,
    git,
    edit,
    commit(...changes) {
      edit(...changes);
      git('add', '--all');
      git('commit', '--allow-empty', '--message', 'Change');
      return repo;
    },
    /** A copy with some changes in its working tree. */
    with: (...changes) => repository({}, box).edit(...changes),
    againstBase: (paths = [], { base = 'main', folder = '.', ...options } = {}) =>
      checkAgainstBase(paths, base, { cwd: box.path(folder), ...options }),
    againstBaseline: (paths = ['compactsim.yaml'], options = {}) =>
      checkAgainstBaseline(paths.map(box.path), { baseline: box.path('compactsim-baseline.json'), ...options }),
  };
  if (original) cpSync(original.dir, box.dir, { recursive: true, verbatimSymlinks: true });
  else git('init', '--initial-branch=main', '--template=');
  return edit(files);
}

/** What the command line would exit with. */
export const exitOf = (check) =>
  check.then(
    ({ passed }) => (passed ? 0 : 1),
    (error) => {
      if (error instanceof InputError) return 2;
      throw error;
    },
  );

export const variantOf = async (check) => (await check).scenarios[0].variants[0];

export const SETTINGS = '.claude/settings.json';
export const text = (bytes) => 'Be brief.\n'.repeat(bytes / 10);

/** 200 calls of 20k tokens at $1 a million, so $4. At 2.2 bytes a token, 11,000 bytes of instructions add $1. */
export const FLAT_GATE = `version: 1
model: claude-opus-5-5
prices: { input: 1, cacheRead: 1, cacheWrite5m: 1, cacheWrite1h: 1, output: 0 }
workload: { calls: 100, sessions: 2, start: 20k, growth: 0, output: 0 }
repository: .
budget: { increase: 5% }
`;

/** A repository with the gate that `init` writes for its folder `logs`. */
export function started(files) {
  const repo = repository({ ...files, '.gitignore': 'home' });
  const { status, stderr } = repo.run('init logs');
  expect(status, stderr).toBe(0);
  return repo.commit();
}

/** The built CLI's exit code, its first variant, and that variant's comparison. */
export function checked(repo, args = '--base main') {
  const { status, stdout, stderr } = repo.run(`check ${args} --format json`);
  expect(status, stderr).toBeLessThan(2);
  const [variant] = JSON.parse(stdout).scenarios[0].variants;
  return { status, variant, ...variant.baseline };
}
