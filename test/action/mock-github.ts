import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';

export const TOKEN = 'test-token';
export const BOT = 'github-actions[bot]';
export const GIT_HEADER = `Basic ${Buffer.from(`x-access-token:${TOKEN}`).toString('base64')}`;

/**
 * A private repository with pull request 7, on the loopback address. It follows docs.github.com/rest on pulls, issue
 * comments, pagination and troubleshooting, and serves the git repository `origin` over HTTP.
 */
export async function mockGitHub(origin) {
  let lastId = 0;
  const github = {
    pull: { number: 7, head: { sha: '' }, base: { ref: 'main' }, labels: [] },
    comments: [],
    requests: [],
    isReadOnly: false,
    /** It sees each call to the API first, and can answer with a status, a body and headers, or with 'hang up'. */
    intercept: (_call) => undefined,
    addComment(login, body) {
      github.comments.push({ id: ++lastId, body, user: login && { login, type: login === BOT ? 'Bot' : 'User' } });
      return github.comments.at(-1);
    },
  };

  function page(query) {
    const [size, number] = [Math.min(100, Number(query.get('per_page') ?? 30)), Number(query.get('page') ?? 1)];
    const last = Math.ceil(github.comments.length / size);
    const link = (rel, to) =>
      `<${github.url}/api/repositories/1/issues/7/comments?per_page=${size}&page=${to}>; rel="${rel}"`;
    const links = [
      ...(number > 1 ? [link('prev', number - 1)] : []),
      ...(number < last ? [link('next', number + 1), link('last', last)] : []),
    ];
    return [
      200,
      github.comments.slice((number - 1) * size, number * size),
      links.length ? { link: links.join(', ') } : {},
    ];
  }

  function api({ method, headers }, url, input) {
    const call = `${method} ${url.pathname.replace(/^\/api\/(repos\/team\/app|repositories\/1)\//, '')}`;
    github.requests.push(call);
    const intercepted = github.intercept(call);
    if (intercepted) return intercepted;
    if (headers.authorization !== `Bearer ${TOKEN}`) return [401, { message: 'Bad credentials' }];
    if (method !== 'GET' && github.isReadOnly) return [403, { message: 'Resource not accessible by integration' }];
    const { body } = input.length > 0 ? JSON.parse(input) : {};
    if (body?.length > 65_536) return [422, { message: 'Validation Failed' }];
    if (call === 'GET pulls/7') return [200, github.pull];
    if (call === 'GET issues/7/comments') return page(url.searchParams);
    if (call === 'POST issues/7/comments') return [201, github.addComment(BOT, body)];
    const comment = github.comments.find(({ id }) => call === `${method} issues/comments/${id}`);
    if (comment && method === 'PATCH') return [200, Object.assign(comment, { body })];
    if (!comment || method !== 'DELETE') return [404, { message: 'Not Found' }];
    github.comments.splice(github.comments.indexOf(comment), 1);
    return [204];
  }

  function git(request, url, input, response) {
    if (String(request.headersDistinct.authorization) !== GIT_HEADER) return response.writeHead(403).end();
    const { stdout } = spawnSync('git', ['http-backend'], {
      input,
      env: {
        ...origin.env,
        GIT_PROJECT_ROOT: origin.dir,
        GIT_HTTP_EXPORT_ALL: '1',
        GIT_PROTOCOL: request.headers['git-protocol'],
        PATH_INFO: url.pathname.replace('/team/app', '/.git'),
        QUERY_STRING: url.search.slice(1),
        REQUEST_METHOD: request.method,
        CONTENT_TYPE: request.headers['content-type'],
        HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
      },
    });
    const end = stdout.indexOf('\r\n\r\n');
    const lines = stdout.subarray(0, end).toString().split('\r\n');
    response.writeHead(200, Object.fromEntries(lines.map((line) => line.split(': ')))).end(stdout.subarray(end + 4));
  }

  const server = createServer(async (request, response) => {
    const [url, input] = [new URL(request.url, github.url), await buffer(request)];
    if (!url.pathname.startsWith('/api/')) return git(request, url, input, response);
    const answer = api(request, url, input);
    if (answer === 'hang up') return request.socket.destroy();
    const [status, body, headers] = answer;
    response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(github, { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close() });
}
