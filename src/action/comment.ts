import { createHash } from 'node:crypto';
import { ApiError, allPages, request } from './github.js';
import type { Job } from './job.js';

/** The author of all that a workflow's token writes. No person can have this name. */
const AUTHOR = 'github-actions[bot]';

export interface Comment {
  id: number;
  body: string;
  user: { login: string } | null;
}

/** Who set the label, and on which commit. */
export interface Acceptance {
  commit: string;
  login: string;
}

const markerOf = ({ name }: Job): string =>
  `<!-- compactsim ${createHash('sha256').update(name).digest('hex').slice(0, 12)} `;

/** The comments that this job wrote on earlier runs, oldest first. */
export async function findComments(job: Job): Promise<Comment[]> {
  const comments = await allPages<Comment>(job, `issues/${job.event.pull_request.number}/comments`);
  return comments.filter(({ user, body }) => user?.login === AUTHOR && body.startsWith(markerOf(job)));
}

/** The acceptance is kept in the first line, where no text from the pull request goes. */
export function commentBody(job: Job, markdown: string, acceptance: Acceptance | undefined): string {
  return `${markerOf(job)}${acceptance ? `accepted ${acceptance.commit} by ${acceptance.login} ` : ''}-->\n${markdown}`;
}

export function acceptanceIn({ body }: Comment): Acceptance | undefined {
  const [, commit, login] = /^<!-- compactsim \w+ accepted (\w+) by (\S+) -->/.exec(body) ?? [];
  return commit ? { commit, login } : undefined;
}

/** Leaves one comment with this body. Runs that start together can each post one, so all but the oldest are deleted. */
export async function keepComment(job: Job, found: Comment[], body: string): Promise<void> {
  if (found.length === 0) await request(job, 'POST', `issues/${job.event.pull_request.number}/comments`, { body });
  const [oldest, ...copies] = found.length > 0 ? found : await findComments(job);
  if (oldest && oldest.body !== body) await request(job, 'PATCH', `issues/comments/${oldest.id}`, { body });
  for (const { id } of copies)
    await request(job, 'DELETE', `issues/comments/${id}`).catch((error) => {
      if (!(error instanceof ApiError && error.status === 404)) throw error;
    });
}
