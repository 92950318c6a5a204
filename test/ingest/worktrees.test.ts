import { execFileSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { inMainCheckout } from '../../src/ingest/worktrees.js';
import { session } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';

function withWorktrees() {
  const box = sandbox({ 'app/web/index.js': '' });
  const git = (words) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...words.split(' ')], {
      cwd: box.path('app'),
      env: box.env,
      stdio: 'pipe',
    });
  for (const words of ['init', 'add .', 'commit -m first', 'worktree add ../fix', 'worktree add ../unused']) git(words);
  return { box, git };
}

it('finds the main checkout of a worktree, and leaves other folders alone', () => {
  const { box, git } = withWorktrees();
  for (const words of ['clone --bare . ../bare.git', '-C ../bare.git worktree add ../of-bare', 'init ../fix/nested'])
    git(words);
  box.write('app/module/.git', 'gitdir: ../.git/modules/module\n');
  box.write('broken/.git', 'nonsense');
  const moved = { fix: 'app', 'fix/web': 'app/web', 'of-bare': 'bare.git' };
  for (const [from, to] of Object.entries(moved)) expect(inMainCheckout(box.path(from))).toBe(box.path(to));
  for (const name of ['app', 'app/module', 'fix/nested', 'broken', 'gone'])
    expect(inMainCheckout(box.path(name))).toBe(box.path(name));
});

it('counts a worktree with its repository in rows, --project and init', () => {
  const { box } = withWorktrees();
  for (const name of ['app', 'fix', 'other'])
    box.write(`home/.claude/projects/${name}/${name}.jsonl`, session(name, { calls: 150, cwd: box.path(name) }));
  const { byProject } = box.json(['audit', '--names', '--project', box.path('app')]);
  expect(byProject).toMatchObject([{ project: box.path('app'), sessions: 2 }]);
  expect(box.run('init', { cwd: box.path('unused') }).status).toBe(0);
  expect(box.json('audit unused/compactsim-trace.jsonl').byProject).toMatchObject([{ sessions: 2 }]);
});
