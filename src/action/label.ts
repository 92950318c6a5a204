import { type Acceptance, acceptanceIn, type Comment } from './comment.js';
import type { Job, PullRequest } from './job.js';

/** GitHub ignores letter case in the names of labels. */
const isOurs = ({ label }: Job, name: string | undefined): boolean => name?.toLowerCase() === label.toLowerCase();

const hasLabel = (job: Job, { labels }: PullRequest): boolean => labels.some(({ name }) => isOurs(job, name));

/**
 * A label stays on a pull request through later pushes, and GitHub keeps no record of the commit that it was set on.
 * Only the `labeled` event has both, so the run for that event notes them in its comment for other runs on that commit.
 */
export function acceptanceOf(job: Job, current: PullRequest, comments: Comment[]): Acceptance | undefined {
  const { action, label, sender, pull_request } = job.event;
  const commit = pull_request.head.sha;
  if (current.head.sha !== commit || !hasLabel(job, current)) return undefined;
  if (action === 'labeled' && isOurs(job, label?.name)) return { commit, login: sender.login };
  return comments.map(acceptanceIn).find((noted) => noted?.commit === commit);
}

export function howToAccept(job: Job, current: PullRequest): string | undefined {
  if (job.label === '') return undefined;
  return hasLabel(job, current)
    ? `The label ${job.label} counts only for the commit that it was set on. To accept this one, remove the label and add it again.`
    : `To accept an increase or an unpriced change in this commit, add the label ${job.label}.`;
}
