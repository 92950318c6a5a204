import { messageOf } from '../support/errors.js';
import type { Job } from './job.js';

const TIMEOUT_MS = 30_000;

export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, text: string) {
    super(`GitHub answered ${status}: ${text.slice(0, 200)}`);
    this.status = status;
  }
}

/** Calls GitHub's REST API, at a path under the job's repository or at the address of a next page. */
export async function request<Data>(
  { apiUrl, token }: Job,
  method: 'GET' | 'POST' | 'PATCH' | 'DELETE',
  path: string,
  body?: object,
): Promise<{ data: Data; next: string | undefined }> {
  const url = new URL(path, `${apiUrl}/`);
  if (url.origin !== new URL(apiUrl).origin) throw new Error('GitHub named a next page on another server');
  const response = await fetch(url, {
    method,
    headers: {
      accept: 'application/vnd.github+json',
      authorization: `Bearer ${token}`,
      'content-type': 'application/json',
      'user-agent': 'compactsim',
      'x-github-api-version': '2022-11-28',
    },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((error: Error) => {
    throw new Error(`GitHub did not answer: ${messageOf(error.cause ?? error)}`);
  });
  const text = await response.text();
  if (!response.ok) throw new ApiError(response.status, text);
  return {
    data: text ? JSON.parse(text) : undefined,
    next: /<([^>]+)>; rel="next"/.exec(response.headers.get('link') ?? '')?.[1],
  };
}

export async function allPages<Item>(job: Job, path: string): Promise<Item[]> {
  const items: Item[] = [];
  for (let page: string | undefined = `${path}?per_page=100`; page; ) {
    const { data, next }: { data: Item[]; next: string | undefined } = await request(job, 'GET', page);
    items.push(...data);
    page = next;
  }
  return items;
}
