import { messageOf } from '../support/errors.js';
import { commentBody, findComments, keepComment } from './comment.js';
import { fetchBase } from './fetch-base.js';
import { ApiError, request } from './github.js';
import { type Job, type PullRequest, readJob } from './job.js';
import { acceptanceOf, howToAccept } from './label.js';
import { check, failedOutcome, markdownOf, type Outcome } from './outcome.js';
import { addToSummary, annotate, log } from './runner.js';

/** Trouble with GitHub's API is reported, and the check goes on without it. */
function reportAs(consequence: string): (error: unknown) => undefined {
  return (error) => {
    const isRefused = error instanceof ApiError && error.message.includes('not accessible by integration');
    const reason = isRefused
      ? 'That needs "pull-requests: write", which a pull request from a fork does not get.'
      : messageOf(error);
    annotate({ level: isRefused ? 'notice' : 'warning', message: `${consequence}. ${reason}` });
  };
}

function outcomeOf(job: Job, acceptedBy?: string): Outcome {
  try {
    return check(job, fetchBase(job), acceptedBy);
  } catch (error) {
    return failedOutcome(error);
  }
}

function finish({ exitCode, annotation }: Outcome, markdown: string): void {
  process.exitCode = exitCode;
  log(markdown);
  if (annotation) annotate(annotation);
  addToSummary(markdown);
}

async function run(job: Job): Promise<void> {
  const { number, head } = job.event.pull_request;
  const plain = outcomeOf(job);
  // These are read after the check, so that a label that was set meanwhile is seen.
  const current = await request<PullRequest>(job, 'GET', `pulls/${number}`).then(
    ({ data }) => data,
    reportAs('The pull request could not be read, so no label counts and no comment was written'),
  );
  const isLatest = current?.head.sha === head.sha;
  const comments = isLatest ? await findComments(job).catch(reportAs('No comment was written')) : undefined;
  const acceptance = current && acceptanceOf(job, current, comments ?? []);
  const outcome = acceptance && plain.exitCode === 1 ? outcomeOf(job, acceptance.login) : plain;

  const markdown = markdownOf(outcome, [
    outcome.exitCode === 1 && isLatest && !acceptance && howToAccept(job, current),
    `compactsim checked commit ${head.sha.slice(0, 10)}${current && !isLatest ? ', which is no longer the latest' : ''}.`,
    acceptance && `${acceptance.login} set the label ${job.label} on it.`,
  ]);
  finish(outcome, markdown);
  if (comments)
    await keepComment(job, comments, commentBody(job, markdown, acceptance)).catch(reportAs('No comment was written'));
}

try {
  await run(readJob());
} catch (error) {
  const outcome = failedOutcome(error);
  finish(outcome, markdownOf(outcome));
}
