import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { gitLine } from '../check/git/commands.js';
import { InputError } from '../support/errors.js';
import type { Job } from './job.js';

/** The token goes in the environment, so that it is in no file or argument, and `persist-credentials` can be false. */
function gitFetch({ folder, serverUrl, token }: Job, args: string[]): void {
  const header = `Authorization: Basic ${Buffer.from(`x-access-token:${token}`).toString('base64')}`;
  const setting = `--config-env=http.${serverUrl}/.extraheader`;
  // The empty value drops the header that actions/checkout left, since GitHub refuses a request with two.
  const options = ['-c', `http.${serverUrl}/.extraheader=`, `${setting}=COMPACTSIM_HEADER`];
  const { status, stderr } = spawnSync('git', [...options, 'fetch', '--no-tags', '--no-recurse-submodules', ...args], {
    cwd: folder,
    encoding: 'utf8',
    env: { ...process.env, COMPACTSIM_HEADER: header, GIT_TERMINAL_PROMPT: '0' },
  });
  if (status !== 0)
    throw new InputError(`The base could not be fetched. Check that the job has "contents: read".\n${stderr}`);
}

/** Fetches the commit to compare with, and the history that leads to it. It refuses a checkout of any other change. */
export function fetchBase(job: Job): string {
  const { folder, mergeCommit } = job;
  const { head, base } = job.event.pull_request;
  const parse = (name: string): string | undefined => gitLine(['rev-parse', '--verify', '--quiet', name], folder);
  const checkedOut = existsSync(folder) ? parse('HEAD') : undefined;
  if (checkedOut === undefined)
    throw new InputError(
      `${folder} is not in a git repository. Run actions/checkout first, and check working-directory.`,
    );

  if (checkedOut === head.sha) {
    const isShallow = gitLine(['rev-parse', '--is-shallow-repository'], folder) === 'true';
    // FETCH_HEAD is the first of the two.
    gitFetch(job, [...(isShallow ? ['--unshallow'] : []), 'origin', `refs/heads/${base.ref}`, head.sha]);
    const tip = parse('FETCH_HEAD');
    if (tip) return tip;
  } else if (checkedOut === mergeCommit) {
    if (parse('HEAD^1') === undefined) gitFetch(job, ['--depth=2', 'origin', mergeCommit]);
    const [tip, merged] = ['HEAD^1', 'HEAD^2'].map(parse);
    if (tip && merged === head.sha) return tip;
  }
  throw new InputError(
    `The checkout is not of commit ${head.sha}, which this run is for. Leave "ref" out of actions/checkout, or push again.`,
  );
}
