import { expect, it } from 'vitest';
import { select } from '../../../src/core/trace/select.js';
import { audit } from '../../../src/index.js';
import { traceOf } from '../../support/logs.js';
import { oneCall } from '../../support/turns.js';

const workIn = (...folders) =>
  traceOf(Object.fromEntries(folders.map((cwd, i) => [`${i}.jsonl`, oneCall(`s${i}`, 1000, { cwd })])));
const rowsOf = (trace) =>
  Object.fromEntries(audit(trace, { names: true }).byProject.map(({ project, sessions }) => [project, sessions]));

it.each([
  [['/work/app', '/work/app/', '/work/app/.claude/worktrees/fix', '/work/app/.worktrees/new'], { '/work/app': 4 }],
  [['/work/app/web', '/work/app/.claude/worktrees/fix/web'], { '/work/app/web': 2 }],
  [
    ['c:\\Work\\app', 'C:\\work\\app\\', '\\\\?\\C:\\Work\\app', 'C:\\Work\\app\\.claude\\worktrees\\fix'],
    { 'C:\\Work\\app': 4 },
  ],
  [['c:/work/app', 'C:\\work\\app'], { 'C:/work/app': 2 }],
  [
    ['/work/App', '/work/app', '/work/worktrees/app', '/'],
    { '/work/App': 1, '/work/app': 1, '/work/worktrees/app': 1, '/': 1 },
  ],
])('gives each project one row for %j', async (folders, rows) => {
  expect(rowsOf(await workIn(...folders))).toEqual(rows);
});

it('selects whole rows, and a worktree by a name that no project has', async () => {
  const trace = await workIn('/work/api', '/work/web', '/work/web/.claude/worktrees/api-client');
  expect(rowsOf(select(trace, { project: 'api' }))).toEqual({ '/work/api': 1 });
  expect(rowsOf(select(trace, { project: 'web' }))).toEqual({ '/work/web': 2 });
  expect(rowsOf(select(trace, { project: 'api-client' }))).toEqual({ '/work/web': 1 });
  expect(rowsOf(select(trace, { folder: '/work/web/.claude/worktrees/new' }))).toEqual({ '/work/web': 2 });
});
