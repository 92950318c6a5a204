// Lints the workflow in docs/action.md against action.yml, and runs the action's steps on a fresh copy of the project.
// It uses the npm and the actionlint on the PATH, and the npm registry.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { inProject, output, scratch } from './scratch.mjs';

const [copy, workspace] = ['compactsim', 'workspace'].map((name) => join(scratch, name));
for (const path of output('git', ['ls-files', '-z'], { cwd: inProject('') }).split('\0'))
  if (path) cpSync(inProject(path), join(copy, path));

// actionlint knows the inputs of an action only if it is in the same repository.
const [, workflow] = /```yaml\n(.*?)```/s.exec(readFileSync(inProject('docs/action.md'), 'utf8'));
const local = workflow.replace(/uses: OWNER\/compactsim@\S+/, 'uses: ./compactsim');
assert.notEqual(local, workflow);
mkdirSync(join(scratch, '.github/workflows'), { recursive: true });
writeFileSync(join(scratch, '.github/workflows/cost.yml'), local);
output('git', ['init']);
output('actionlint', []);

// If npm read either file, the build would fail.
mkdirSync(workspace);
writeFileSync(join(workspace, '.npmrc'), 'omit=dev\ndry-run=true\n');
writeFileSync(join(workspace, 'package.json'), '{ broken');
const summary = join(scratch, 'summary.md');
const env = {
  ...process.env,
  NODE_ENV: 'production',
  GITHUB_ACTION_PATH: copy,
  GITHUB_STEP_SUMMARY: summary,
  GITHUB_EVENT_NAME: 'push',
};
const [built, checked] = parse(readFileSync(inProject('action.yml'), 'utf8')).runs.steps.map(({ run }) =>
  spawnSync('bash', ['--noprofile', '--norc', '-eo', 'pipefail', '-c', run], { cwd: workspace, env, encoding: 'utf8' }),
);
assert.equal(built.status, 0, built.stdout + built.stderr);
assert.ok(!existsSync(join(copy, 'dist/types')), 'npm ran the prepare script');
assert.equal(checked.status, 2, checked.stderr);
assert.match(readFileSync(summary, 'utf8'), /not on push/);
assert.match(output(process.execPath, [join(copy, 'dist/cli.js'), 'run', 'cache-ttl']), /one hour/);
console.log(`The workflow lints, and the action builds and starts with npm ${output('npm', ['--version']).trim()}.`);
