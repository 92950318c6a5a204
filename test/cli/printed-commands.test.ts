import { spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { repository } from '../support/git-repository.js';
import { session } from '../support/logs.js';
import { CLI, sandbox } from '../support/sandbox.js';

const LOGS = [0, 1].map((day) => session(`s${day}`, { day, calls: 250 + 50 * day }));
const logsIn = (folder) => Object.fromEntries(LOGS.map((records, i) => [`${folder}/${i}.jsonl`, records]));
const commandsIn = (text) => text.match(/compactsim (?:\\\n|.)*/g) ?? [];

/** Pastes a line into a shell that has the built CLI on its PATH. */
function paste(box, line) {
  chmodSync(box.write('home/bin/compactsim', `#!/bin/sh\nexec '${process.execPath}' '${CLI}' "$@"\n`), 0o755);
  const env = { ...box.env, PATH: `${box.path('home/bin')}:${box.env.PATH}` };
  const { status, stdout, stderr } = spawnSync('sh', ['-c', line], { cwd: box.dir, env, encoding: 'utf8' });
  expect(status, `${line}\n${stderr}`).toBe(0);
  return stdout;
}

describe('a printed command', () => {
  it.each(["it's my `logs` $HOME", '-home-me-shop', 'run', 'long'.repeat(30)])(
    'reads the logs in %s again',
    (folder) => {
      const box = sandbox(logsIn(folder));
      const { stdout } = box.run(['audit', `./${folder}`, '--since=2026-12-02']);
      const [lever] = commandsIn(stdout);
      const [plan] = JSON.parse(paste(box, `${lever} --format json`)).recommendations;
      expect([plan.period.from, plan.history.calls]).toEqual(['2026-12-02', 300]);
      expect(stdout.split('\n').filter((line) => line.length > 80)).toEqual([]);
    },
  );

  it("leads from an audit's hints to the dearest day and session", () => {
    const box = sandbox(logsIn('logs'));
    const [day, one] = commandsIn(box.run('audit logs --by day --since 2026-01-01 --names').stdout);
    expect(paste(box, day)).toContain('2026-12-02, 1 session');
    expect(paste(box, `${one} --names`)).toContain('s1, in /work/app');
    const [sources, ids] = commandsIn(box.run('audit logs').stdout).slice(-2);
    expect(paste(box, sources)).toContain('By what brought the tokens in');
    expect(paste(box, ids)).toMatch(/\ns1 /);
  });

  it('is left out where it would name a project, or read a pipe again', () => {
    const box = sandbox(logsIn('logs'));
    for (const { stdout } of [
      box.run('audit logs --project app'),
      box.run('audit -', { input: box.read('logs/0.jsonl') }),
    ]) {
      expect(commandsIn(stdout)).toEqual([]);
      expect(stdout).toContain('--levers window');
    }
  });

  it("checks init's gate against a branch that exists", () => {
    const repo = repository(logsIn('logs'));
    repo.git('symbolic-ref', 'HEAD', 'refs/heads/trunk');
    const [check] = commandsIn(repo.run(['init', 'logs', '--output', 'my gate.yaml']).stderr);
    expect(paste(repo.commit(), check)).toContain('against trunk');
  });

  it("checks init's gate against a baseline, where there is no repository", () => {
    const box = sandbox(logsIn('logs'));
    const [update, check] = commandsIn(box.run('init logs').stderr);
    expect(paste(box, update)).toContain('baseline updated');
    expect(paste(box, check)).toContain('Within budget');
  });
});
