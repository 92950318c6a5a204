import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { InputError } from '../support/errors.js';

export interface PullRequest {
  number: number;
  head: { sha: string };
  base: { ref: string };
  labels: { name: string }[];
}

/** What started the run. A re-run gets the same event, however the pull request has changed since. */
interface PullRequestEvent {
  action: string;
  pull_request: PullRequest;
  label?: { name: string };
  sender: { login: string };
}

/** What the runner and the workflow give the action. */
export interface Job {
  event: PullRequestEvent;
  /** GitHub's trial merge of the pull request, which actions/checkout takes by default. */
  mergeCommit: string;
  serverUrl: string;
  /** The repository's address in the REST API. */
  apiUrl: string;
  token: string;
  folder: string;
  paths: string[];
  prices: string;
  label: string;
  /** It tells apart the comments of jobs that check different gates. */
  name: string;
}

const variable = (name: string): string => process.env[name]?.trim() ?? '';

export function readJob(): Job {
  const eventName = variable('GITHUB_EVENT_NAME');
  if (eventName !== 'pull_request')
    throw new InputError(
      `This action runs on pull_request, and not on ${eventName}. Give its job "if: github.event_name == 'pull_request'".`,
    );
  const directory = variable('INPUT_WORKING_DIRECTORY');
  const paths = variable('INPUT_PATHS')
    .split('\n')
    .flatMap((line) => line.trim() || []);
  return {
    event: JSON.parse(readFileSync(variable('GITHUB_EVENT_PATH'), 'utf8')),
    mergeCommit: variable('GITHUB_SHA'),
    serverUrl: variable('GITHUB_SERVER_URL'),
    apiUrl: `${variable('GITHUB_API_URL')}/repos/${variable('GITHUB_REPOSITORY')}`,
    token: variable('GITHUB_TOKEN'),
    folder: resolve(variable('GITHUB_WORKSPACE'), directory),
    paths,
    prices: variable('INPUT_PRICES'),
    label: variable('INPUT_LABEL'),
    name: [directory, ...paths].join('\n'),
  };
}
