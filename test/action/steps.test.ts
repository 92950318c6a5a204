import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { repository } from '../support/git-repository.js';
import { session } from '../support/logs.js';
import { PROJECT, sandbox } from '../support/sandbox.js';
import { BOT, GIT_HEADER } from './mock-github.js';
import { ACTION, pullRequest, runStep } from './runner.js';

const text = (lines) => 'Be brief.\n'.repeat(lines);
const COSTLY = { 'CLAUDE.md': text(9000) };
const INNOCENT = { 'README.md': 'An app.\n' };
const gate = (budget = '{ increase: 5%, unpriced: fail }') =>
  `version: 1\nname: Agent cost\nworkload: { traces: [trace.jsonl] }\nrepository: .\nbudget: ${budget}\n`;

let start: ReturnType<typeof repository>;
beforeAll(() => {
  start = repository({ '.gitignore': 'home', 'CLAUDE.md': text(1), 'compactsim.yaml': gate() });
  start.commit({ 'trace.jsonl': session('a', { calls: 20 }) });
});

describe('action.yml', () => {
  it('puts no expression in a script, and runs no other action in the checkout', () =>
    expect(ACTION.runs.steps.filter(({ run, uses }) => uses || run.includes('${{'))).toEqual([]));

  it('has the inputs that its page lists', () => {
    const page = readFileSync(join(PROJECT, 'docs/action.md'), 'utf8');
    expect([...page.matchAll(/^\| `(.+?)`/gm)].map(([, name]) => name)).toEqual(Object.keys(ACTION.inputs));
  });

  // scripts/check-action.mjs runs this step with the real npm.
  it('installs outside the checkout, with no scripts and no token, and reports a build that fails', async () => {
    const [workspace, action] = [
      sandbox(),
      sandbox({ 'bin/npm': '#!/bin/sh\necho "$PWD $* [$GITHUB_TOKEN]"; exit 1\n' }),
    ];
    chmodSync(action.path('bin/npm'), 0o755);
    const variables = { GITHUB_ACTION_PATH: action.dir, PATH: `${action.path('bin')}:${process.env.PATH}` };
    const { status, log, summary } = await runStep(ACTION.runs.steps[0], workspace, { variables });
    expect(log).toContain(`${action.dir} ci --ignore-scripts`);
    expect(log).toContain('[]');
    expect([status, summary]).toEqual([2, expect.stringContaining('could not be built')]);
  });
});

describe('the check', () => {
  it('fails a costly change, points to the dearest file, and updates its comment once that is mended', async () => {
    const pull = await pullRequest(start);
    const failed = await pull.run(pull.push({ ...COSTLY, '.claude/rules/small.md': text(50) }));
    expect(failed.status, failed.log).toBe(1);
    expect(failed.commands).toMatchObject([{ name: 'error', file: 'CLAUDE.md', line: '1' }]);
    expect(failed.summary).toMatch(/^## Over budget.*add the label compactsim-accept/s);
    expect(pull.github.comments).toMatchObject([{ id: 1, body: expect.stringContaining(failed.summary) }]);

    const mended = await pull.run(pull.push({ 'CLAUDE.md': text(1) }));
    expect(mended.status, mended.log).toBe(0);
    expect(mended.commands).toMatchObject([{ name: 'notice', file: '.claude/rules/small.md' }]);
    expect(pull.github.comments).toMatchObject([{ id: 1, body: expect.stringContaining('Within budget') }]);
  });

  it.each(['merge', 'head'])(
    "doesn't blame a change for what the base has gained, from its %s commit",
    async (kind) => {
      const pull = await pullRequest(start);
      pull.origin.commit().commit().git('checkout', 'main');
      pull.origin.commit(COSTLY).git('checkout', 'change');
      const options = () => (kind === 'head' ? { ref: pull.github.pull.head.sha } : {});
      const { status, commands, summary } = await pull.run(pull.push(INNOCENT), options());
      expect([status, commands]).toEqual([0, []]);
      expect(summary).toContain(`against ${pull.origin.git('rev-parse', 'main').slice(0, 10)}`);
      expect((await pull.run(pull.push({ '.claude/rules/a.md': text(9000) }), options())).status).toBe(1);
    },
  );

  it('fetches with the credentials of actions/checkout in place, and leaves a full clone whole', async () => {
    const pull = await pullRequest(start);
    const event = pull.push(INNOCENT);
    const persist = ({ git }) => git('config', `http.${pull.github.url}/.extraheader`, `AUTHORIZATION: ${GIT_HEADER}`);
    expect((await pull.run(event, { prepare: persist })).status).toBe(0);
    const deepen = ({ git }) => git('fetch', '--unshallow', pull.origin.dir, event.mergeCommit);
    const { status, workspace } = await pull.run(event, { prepare: deepen });
    expect([status, existsSync(workspace.path('.git/shallow'))]).toEqual([0, false]);
  });

  it('takes its inputs, and keeps a comment for each set of gates', async () => {
    const files = { 'app/a gate.yaml': gate(), 'app/trace.jsonl': start.read('trace.jsonl'), 'app/CLAUDE.md': text(1) };
    const pull = await pullRequest(start.with().commit(files));
    const event = pull.push({ 'app/CLAUDE.md': text(9000) });
    const inputs = { 'working-directory': 'app', paths: ' a gate.yaml\r\n\n' };
    expect((await pull.run(event, { inputs })).commands).toMatchObject([{ name: 'error', file: 'app/CLAUDE.md' }]);
    const other = await pull.run(event, { inputs: { paths: 'compactsim.yaml', prices: 'rates.yaml' } });
    expect([other.status, other.summary]).toEqual([2, expect.stringContaining('rates.yaml')]);
    expect(pull.github.comments).toHaveLength(2);
  });

  it.each([
    ['a gate that would break', { 'compactsim.yaml': 'version: [' }, {}, /would not run once merged/],
    ['a checkout of the base', COSTLY, { ref: 'main' }, /checkout is not of commit/],
    ['no checkout', COSTLY, { inputs: { 'working-directory': 'missing' } }, /Run actions\/checkout first/],
    ['a fetch that fails', COSTLY, { prepare: ({ git }) => git('remote', 'remove', 'origin') }, /could not be fetched/],
  ])('exits 2 on %s, with a summary and a comment, whatever the label', async (_, changes, options, message) => {
    const pull = await pullRequest(start);
    pull.push(changes);
    const { status, summary, commands } = await pull.run(pull.label(), options);
    expect([status, summary]).toEqual([2, expect.stringMatching(message)]);
    expect(commands).toMatchObject([{ name: 'error', message: expect.stringMatching(message) }]);
    expect(pull.github.comments[0].body).toContain('The check could not be made');
  });

  it('refuses another event', async () => {
    const pull = await pullRequest(start);
    const { status, summary } = await pull.run(pull.push(COSTLY), { variables: { GITHUB_EVENT_NAME: 'push' } });
    expect([status, summary, pull.github.requests]).toEqual([2, expect.stringContaining('not on push'), []]);
  });

  it('keeps the names of files, branches and labels as text', async () => {
    const file = '.claude/rules/a,line=9::b%0A\n::warning::c ##[warning]d <img src=x> @team [e](f) $(touch ran).md';
    const [branch, label] = ['$(id>ran);`id>ran`', '<b>@team</b> $(touch ran) -->'];
    const pull = await pullRequest(start);
    pull.origin.git('branch', branch, 'main');
    pull.github.pull.base.ref = branch;
    const event = pull.push({ [file]: text(9000) });
    const options = { ref: pull.github.pull.head.sha, inputs: { label } };
    const [failed, accepted] = [await pull.run(event, options), await pull.run(pull.label(label), options)];
    expect(failed.commands).toMatchObject([{ name: 'error', file, line: '1' }]);
    expect(accepted.commands).toMatchObject([{ name: 'notice', file, line: '1' }]);
    for (const { summary, workspace } of [failed, accepted]) {
      expect(summary).toContain('\\<img src=x\\>');
      expect(summary).not.toMatch(/(?<!\\)[<[]|@team/);
      expect([workspace.path('ran'), join(PROJECT, 'ran')].filter(existsSync)).toEqual([]);
    }
  });
});

describe('the label', () => {
  const statuses = async (pull, ...events) => {
    const all = [];
    for (const event of events) all.push((await pull.run(event)).status);
    return all;
  };

  it.each([
    ['an increase', COSTLY],
    ['an unpriced change', { '.mcp.json': '{ "mcpServers": { "docs": { "command": "docs" } } }' }],
  ])('accepts %s on every run for that commit, until it is removed', async (_, changes) => {
    const pull = await pullRequest(start);
    const pushed = pull.push(changes);
    expect(await statuses(pull, pushed)).toEqual([1]);
    expect(pull.github.comments[0].body.match(/To accept.*/g)).toEqual([expect.stringContaining('add the label')]);
    const labelled = pull.label('Compactsim-Accept');
    expect(await statuses(pull, labelled, pushed, pull.label('bug', 'author'))).toEqual([0, 0, 0]);
    expect(pull.github.comments).toMatchObject([{ body: expect.stringContaining('Accepted by reviewer') }]);
    expect(await statuses(pull, pull.unlabel(), labelled)).toEqual([1, 1]);
    expect(pull.github.comments[0].body).not.toContain('reviewer');
  });

  it.each(['before', 'after'])('accepts no later push, if its own run comes %s that push', async (order) => {
    const pull = await pullRequest(start);
    pull.push(COSTLY);
    const labelled = pull.label();
    if (order === 'before') expect(await statuses(pull, labelled)).toEqual([0]);
    const pushed = pull.push({ 'CLAUDE.md': text(9900) });
    expect(await statuses(pull, labelled, pushed, pull.label('bug'), pull.event('reopened'))).toEqual([1, 1, 1, 1]);
    const [{ body }] = pull.github.comments;
    expect(body).toContain('remove the label and add it again');
    expect((await pull.run(labelled)).summary).toContain('no longer the latest');
    expect((await pull.run(labelled, { ref: 'change' })).status).toBe(2);
    expect(pull.github.comments).toMatchObject([{ body }]);
    pull.unlabel();
    expect(await statuses(pull, pull.label())).toEqual([0]);
  });

  it("accepts nothing if GitHub's trial merge is of another commit, or if no label is configured", async () => {
    const pull = await pullRequest(start);
    const { mergeCommit } = pull.push(INNOCENT);
    pull.push(COSTLY);
    const labelled = pull.label();
    expect(await statuses(pull, { ...labelled, mergeCommit })).toEqual([2]);
    const { status, summary } = await pull.run(labelled, { inputs: { label: '' } });
    expect([status, summary]).toEqual([1, expect.not.stringMatching(/label|--accept/)]);
  });

  it('lifts no ceiling', async () => {
    const pull = await pullRequest(start.with().commit({ 'compactsim.yaml': gate('{ usd: 0.01 }') }));
    pull.push(COSTLY);
    const { status, summary } = await pull.run(pull.label());
    expect([status, summary]).toEqual([1, expect.stringContaining('reviewer set the label')]);
    expect(summary).not.toContain('To accept');
  });

  it("works on a fork's read-only token, where only the comment is missing", async () => {
    const pull = await pullRequest(start);
    pull.github.isReadOnly = true;
    const failed = await pull.run(pull.push(COSTLY));
    expect([failed.status, failed.summary]).toEqual([1, expect.stringContaining('Over budget')]);
    expect(failed.commands).toMatchObject([
      { file: 'CLAUDE.md' },
      { name: 'notice', message: expect.stringMatching(/fork/) },
    ]);
    const accepted = await pull.run(pull.label());
    expect([accepted.status, accepted.summary]).toEqual([0, expect.stringContaining('Accepted by reviewer')]);
    expect(await statuses(pull, pull.push(INNOCENT))).toEqual([1]);
    expect(pull.github.comments).toEqual([]);
  });
});

describe('the comment', () => {
  it("is found on a later page, and others' copies of it are neither trusted nor edited", async () => {
    const pull = await pullRequest(start);
    const { github } = pull;
    const pushed = pull.push(COSTLY);
    await pull.run(pull.label());
    const { body } = github.comments.pop();
    github.addComment('author', body);
    github.addComment(null, body);
    github.addComment(BOT, `Another workflow quotes:\n${body}`);
    for (let i = 0; i < 210; i++) github.addComment('author', 'A remark.');
    const others = structuredClone(github.comments);
    expect((await pull.run(pushed)).status).toBe(1);
    await pull.run(pull.push({ 'CLAUDE.md': text(1) }));
    expect(github.comments).toMatchObject([...others, { body: expect.stringContaining('Within budget') }]);
    expect(github.requests.filter((call) => call.startsWith('POST'))).toHaveLength(2);
  });

  it('is not looked for on another server, which would get the token', async () => {
    const [pull, other] = [await pullRequest(start), await pullRequest(start)];
    const link = `<${other.github.url}/api/repositories/1/issues/7/comments>; rel="next"`;
    pull.github.intercept = (call) => call === 'GET issues/7/comments' && [200, [], { link }];
    const { commands } = await pull.run(pull.push(INNOCENT));
    expect(commands).toMatchObject([{ name: 'warning', message: expect.stringContaining('another server') }]);
    expect(other.github.requests).toEqual([]);
  });

  it('stays single when two runs post at once', async () => {
    const pull = await pullRequest(start);
    const { github } = pull;
    await pull.run(pull.push(INNOCENT));
    const { body } = github.comments.pop();
    github.intercept = (call) => void (call.startsWith('POST') && github.addComment(BOT, body));
    await pull.run(pull.push(COSTLY));
    expect(github.comments).toMatchObject([{ id: 2, body: expect.stringContaining('Over budget') }]);
  });

  it('is cut to the length that GitHub takes', async () => {
    const pull = await pullRequest(
      start.with().commit({ 'compactsim.yaml': gate().replace('Agent cost', 'x'.repeat(70_000)) }),
    );
    expect((await pull.run(pull.push(COSTLY))).status).toBe(1);
    expect(pull.github.comments[0].body).toMatch(/Over budget.*cut short.*checked commit/s);
  });

  it.each([
    ['GET pulls/7', [403, { message: 'API rate limit exceeded' }, { 'x-ratelimit-remaining': '0' }], 1, /rate limit/],
    ['GET pulls/7', 'hang up', 1, /did not answer/],
    ['GET issues/7/comments', [502, '<html>\n::error::Bad gateway'], 0, /answered 502/],
    ['POST issues/7/comments', [422, { message: 'Validation Failed' }], 0, /answered 422/],
  ])('is left out with a warning if %s gives %j', async (failing, answer, expected, message) => {
    const pull = await pullRequest(start);
    pull.github.intercept = (call) => call === failing && answer;
    pull.push(COSTLY);
    const { status, commands, summary, log } = await pull.run(pull.label());
    expect([status, pull.github.comments]).toEqual([expected, []]);
    expect(commands.filter(({ file }) => !file)).toMatchObject([
      { name: 'warning', message: expect.stringMatching(message) },
    ]);
    expect(summary).toContain('CLAUDE.md');
    expect(log).not.toContain('test-token');
  });
});
