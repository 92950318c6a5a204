import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { repository } from '../support/git-repository.js';
import { PROJECT } from '../support/sandbox.js';
import { mockGitHub, TOKEN } from './mock-github.js';

export const ACTION = parse(readFileSync(join(PROJECT, 'action.yml'), 'utf8'));

/** The workflow commands that a runner would obey in a log, in the current syntax or the old one. */
function commandsIn(log) {
  const commands = [];
  let resume: string | undefined;
  for (const line of log.split(/\r\n|\r|\n/)) {
    const [, name, properties = '', message] =
      /^\s*::(\S+?)(?: (.*?))?::(.*)$/.exec(line) ?? /##\[(.*?)\]/.exec(line) ?? [];
    if (resume) resume = name === resume ? undefined : resume;
    else if (name === 'stop-commands') resume = message;
    else if (name) {
      const pairs = properties.split(',').map((pair) => pair.split(/=(.*)/, 2).map(decodeURIComponent));
      commands.push({ name, ...Object.fromEntries(pairs), message: decodeURIComponent(message) });
    }
  }
  return commands;
}

/** Runs a step of action.yml in a workspace, as a runner does. */
export async function runStep({ run, env = {} }, workspace, { inputs = {}, variables = {} } = {}) {
  const context = { 'github.token': TOKEN };
  for (const [name, input] of Object.entries(ACTION.inputs)) context[`inputs.${name}`] = inputs[name] ?? input.default;
  const filled = Object.entries(env).map(([name, text]) => [
    name,
    text.replace(/\$\{\{ (\S+) }}/, (_, key) => context[key]),
  ]);
  const options = {
    cwd: workspace.dir,
    env: {
      ...workspace.env,
      GITHUB_ACTION_PATH: PROJECT,
      GITHUB_WORKSPACE: workspace.dir,
      GITHUB_STEP_SUMMARY: workspace.write('home/summary.md', ''),
      ...variables,
      ...Object.fromEntries(filled),
    },
  };
  const [status, log] = await new Promise((resolve) =>
    execFile('bash', ['--noprofile', '--norc', '-eo', 'pipefail', '-c', run], options, (error, stdout, stderr) =>
      resolve([error?.code ?? 0, stdout + stderr]),
    ),
  );
  return { status, log, commands: commandsIn(log), summary: workspace.read('home/summary.md') };
}

/** A pull request to a copy of a repository. Each thing done to it gives the event that GitHub would send. */
export async function pullRequest(start) {
  const origin = start.with();
  const github = await mockGitHub(origin);
  onTestFinished(github.close);
  origin.git('checkout', '-b', 'change');
  const head = () => origin.git('rev-parse', 'HEAD').trim();
  let mergeCommit = '';
  const event = (action, more) => ({
    mergeCommit,
    payload: structuredClone({ action, pull_request: github.pull, sender: { login: 'author' }, ...more }),
  });
  return {
    origin,
    github,
    event,
    push(changes) {
      origin.commit(changes);
      github.pull.head.sha = head();
      origin.git('checkout', '--detach', github.pull.base.ref);
      origin.git('merge', '--no-ff', '--message', 'Merge', 'change');
      mergeCommit = head();
      origin.git('update-ref', `refs/pull/7/${mergeCommit}`, mergeCommit);
      origin.git('checkout', 'change');
      return event('synchronize');
    },
    label(name = 'compactsim-accept', login = 'reviewer') {
      github.pull.labels.push({ name });
      return event('labeled', { label: { name }, sender: { login } });
    },
    unlabel() {
      return event('unlabeled', { label: github.pull.labels.shift() });
    },
    /** Checks out one commit with no history, as actions/checkout does, and runs the action's check. */
    async run({ mergeCommit, payload }, { ref = mergeCommit, inputs, variables, prepare } = {}) {
      const workspace = repository();
      workspace.git('fetch', '--depth=1', origin.dir, ref);
      workspace.git('checkout', '--detach', 'FETCH_HEAD');
      workspace.git('remote', 'add', 'origin', `${github.url}/team/app`);
      prepare?.(workspace);
      const result = await runStep(ACTION.runs.steps[1], workspace, {
        inputs,
        variables: {
          GITHUB_EVENT_NAME: 'pull_request',
          GITHUB_EVENT_PATH: workspace.write('home/event.json', JSON.stringify(payload)),
          GITHUB_SHA: mergeCommit,
          GITHUB_SERVER_URL: github.url,
          GITHUB_API_URL: `${github.url}/api`,
          GITHUB_REPOSITORY: 'team/app',
          ...variables,
        },
      });
      return { ...result, workspace };
    },
  };
}
