import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, chownSync, existsSync } from 'node:fs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { history } from '../support/logs.js';
import { CLI, sandbox } from '../support/sandbox.js';

const USER = 'home/.claude/settings.json';
const NOBODY = 65_534;
// Root can open any folder, so it runs the command as another user.
const isRoot = process.getuid?.() === 0;
const user = isRoot ? { uid: NOBODY, gid: NOBODY } : {};
const canRun = process.platform !== 'win32' && spawnSync(process.execPath, [CLI, '--version'], user).status === 0;

function withCodexFolder() {
  const box = sandbox({ ...history(9), 'home/.codex/config.toml': '' });
  if (isRoot) {
    chmodSync(process.env.TEST_ROOT, 0o711);
    execFileSync('chown', ['-R', String(NOBODY), box.dir]);
  }
  onTestFinished(() => chmodSync(box.path('home/.codex'), 0o700));
  return box;
}

describe.skipIf(!canRun)("a client's folder that can't be opened", () => {
  it("doesn't stop --apply for another client, and stops all of --undo if it is the user's", () => {
    const box = withCodexFolder();
    chmodSync(box.path('home/.codex'), 0);
    expect(box.run('--apply', user).status).toBe(0);
    expect(box.refusal('--undo', user)).toContain(`Nothing was undone: ${box.path('home/.codex')}`);
    expect(box.read(USER)).toContain('autoCompactWindow');
  });

  it.skipIf(!isRoot)("is named by --undo, which goes on, if it is someone else's", () => {
    const box = withCodexFolder();
    chownSync(box.path('home/.codex'), 0, 0);
    chmodSync(box.path('home/.codex'), 0o700);
    expect(box.run('--apply', user).status).toBe(0);
    expect(box.read(USER)).toContain('autoCompactWindow');
    const { status, stderr } = box.run('--undo', user);
    expect([status, existsSync(box.path(USER))]).toEqual([0, false]);
    expect(stderr).toContain(`Could not look in ${box.path('home/.codex')}`);
  });
});
