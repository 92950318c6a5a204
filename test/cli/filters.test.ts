import { expect, it } from 'vitest';
import { assistant } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';

it('takes a folder for --project however it is typed', () => {
  const box = sandbox();
  const app = box.path('home/app');
  for (const [id, cwd] of Object.entries({ a: app, b: box.path('home/app/web'), c: '/other/v1.0' }))
    box.write(`home/.claude/projects/p/${id}.jsonl`, [assistant(id, { input: 1000 }, { cwd, sessionId: id })]);
  box.write('home/app/README', '');
  for (const typed of [app, `${app}/`, `${app}/.`, '.', './', '../app', '~/app', 'home/app/'])
    expect(box.json(['audit', '--project', typed], { cwd: app }).recorded.calls, typed).toBe(2);
});

it('refuses a time of day for an exported trace, and takes dates and days', () => {
  const box = sandbox({ 'a.jsonl': [assistant('a', { input: 1000 })] });
  box.run('export a.jsonl --output t.jsonl');
  for (const filter of ['--since 2026-12-01T09:00', '--until 2026-12-01T19:00-05:00', '--since 5h'])
    expect(box.refusal(`audit t.jsonl ${filter}`)).toContain('an exported trace has only dates');
  for (const filter of ['--since 2026-12-01', '--since 9000d'])
    expect(box.json(`audit t.jsonl ${filter}`).recorded.calls).toBe(1);
});
