import { describe, expect, it } from 'vitest';
import { audit, runScenario } from '../../../src/index.js';
import { assistant, at, OPUS, rollout, session, traceOf } from '../../support/logs.js';
import { jsonLines, sandbox } from '../../support/sandbox.js';

const SONNET = 'claude-sonnet-5-5';
const base = { parentUuid: 'p', isSidechain: false };
const user = (content) => ({ ...base, type: 'user', message: { role: 'user', content }, sessionId: 's' });
const attachment = (fields) => ({ ...base, attachment: fields, type: 'attachment', sessionId: 's' });
const typed = (name) => user(`<command-message>${name}</command-message>\n<command-name>/${name}</command-name>`);
const ship = [typed('ship'), attachment({ type: 'command_permissions', model: SONNET })];
const chooseModel = user('<command-name>/model</command-name>');
const exit = { type: 'cost-state', sessionId: 's' };
const apiError = { ...base, type: 'system', subtype: 'api_error', sessionId: 's' };
const toolUse = (name, id = name) => ({ content: [{ type: 'tool_use', id, name, input: {} }], stop: 'tool_use' });
const reason = (type) => ({ message: { diagnostics: { cache_miss_reason: { type } } } });
const shape = (hash, tools, text = 'Be brief.') => ({
  type: 'api-request-shape',
  sessionId: 's',
  shapeHash: hash,
  shape: { system: [{ text }], tools: tools.map((name) => ({ name })) },
});
const request = (hash, querySource = 'repl_main_thread') => ({
  type: 'api-request',
  sessionId: 's',
  querySource,
  shapeHash: hash,
});

/** Calls whose context starts at 100k and grows by 10k. Each is `hit()` or `miss()`, and other records go between. */
function log(...items) {
  let [calls, seconds] = [0, 0];
  return items.flat().map((item) => {
    if (!('isMiss' in item)) return item;
    const { isMiss, pause = 10, tokens, ...more } = item;
    const context = 100_000 + 10_000 * calls;
    const read = isMiss || calls === 0 ? 0 : context - 10_000;
    seconds += pause;
    return assistant(
      `c${calls++}`,
      { read, write5m: context - read, ...tokens },
      { seconds, parentUuid: 'p', ...more },
    );
  });
}
const hit = (more) => ({ isMiss: false, ...more });
const miss = (more) => ({ isMiss: true, ...more });

/** Another session, so that there is enough history for a plan. */
const planBox = (records) =>
  sandbox({ 'logs/s.jsonl': records, 'logs/t.jsonl': session('t', { calls: 300, growth: () => 100, ttl: 300 }) });

const rowsOf = async (files, options) => audit(await traceOf(files, options), { names: true }).byMiss;
const causesOf = (rows) => rows.map(({ cause, name, count }) => [cause, name, count].filter(Boolean).join(' ')).sort();

describe('the cause of a miss in Claude Code', () => {
  const old = { version: '2.1.100' };
  const loaded = user([{ type: 'tool_result', content: [{ type: 'tool_reference', tool_name: 'mcp__wiki__find' }] }]);
  const CASES = {
    'a pause, before anything else': [[hit(), ship, miss({ model: SONNET, pause: 400 })], 'pause 1'],
    'a command, there and back': [[hit(), ship, miss({ model: SONNET }), miss()], 'model /ship 2'],
    'a command on a client that logs only its name': [
      [hit(), typed('ship'), miss({ model: SONNET }), miss()],
      'model /ship 2',
    ],
    'a switch that only coincides with a command': [
      [hit(), typed('ship'), miss({ model: SONNET }), hit({ model: SONNET })],
      'model 1',
    ],
    '/model just before a command': [
      [hit(), chooseModel, ship, miss({ model: SONNET }), hit({ model: SONNET })],
      'model /model 1',
    ],
    'a new server, and going back to a shape that is not logged again': [
      [
        shape('h1', ['Bash']),
        request('h1'),
        hit(),
        exit,
        shape('h2', ['Bash', 'mcp__wiki__find']),
        request('h2'),
        miss(),
        request('h1'),
        miss(),
      ],
      'tools wiki 2',
    ],
    'a new system prompt': [
      [shape('h1', []), request('h1'), hit(), shape('h2', [], 'Be kind.'), request('h2'), miss()],
      'system 1',
    ],
    "not the shape of the client's side request": [
      [
        shape('h1', ['Bash']),
        request('h1'),
        hit(),
        shape('h2', []),
        request('h2', 'generate_session_title'),
        request('h1'),
        miss(),
      ],
      'unknown 1',
    ],
    "the API's reason": [[hit(), miss(reason('system_changed'))], 'system 1'],
    'a loaded tool on an old client': [[hit({ ...old, ...toolUse('ToolSearch') }), loaded, miss(old)], 'tools wiki 1'],
    'not a loaded tool on a client that keeps the cache': [[hit(toolUse('ToolSearch')), loaded, miss()], 'unknown 1'],
    effort: [
      [hit({ model: 'claude-opus-5', effort: 'low' }), miss({ model: 'claude-opus-5', effort: 'high' })],
      'effort 1',
    ],
    'not effort on a model that keeps the cache': [[hit({ effort: 'low' }), miss({ effort: 'high' })], 'unknown 1'],
    'fast mode': [[hit(), miss({ tokens: { speed: 'fast' } })], 'fast 1'],
    'an upgrade, before the resume': [[hit(old), exit, miss()], 'upgrade 1'],
    'a resume, before an error': [[hit(), apiError, exit, miss()], 'resume 1'],
    "a resume's hook": [
      [hit(), attachment({ type: 'hook_success', hookName: 'SessionStart:resume' }), miss()],
      'resume 1',
    ],
    "a resume's hook, on an old client": [
      [
        hit(),
        { ...base, type: 'progress', sessionId: 's' },
        {
          ...base,
          type: 'progress',
          data: { type: 'hook_progress', hookEvent: 'SessionStart', hookName: 'SessionStart:resume' },
          sessionId: 's',
        },
        miss(),
      ],
      'resume 1',
    ],
    'a failed request': [[hit(), apiError, miss()], 'error 1'],
    'an interruption': [[hit(), user([{ type: 'text', text: '[Request interrupted by user]' }]), miss()], 'error 1'],
    'not something that a hit came after': [[hit(), apiError, hit(), miss()], 'unknown 1'],
  };

  it.each(Object.entries(CASES))('is %s', async (_, [items, expected]) => {
    const records = log(...items);
    expect(causesOf(await rowsOf({ 's.jsonl': records }))).toEqual([expected]);
    expect(causesOf(await rowsOf({ 's.jsonl': records }, { sources: true }))).toEqual([expected]);
    // With a space in front, no line can be passed over or matched without being parsed.
    const spaced = jsonLines(records.map((record) => ` ${JSON.stringify(record)}`));
    expect(causesOf(await rowsOf({ 's.jsonl': spaced }))).toEqual([expected]);
  });

  it('says to upgrade only while the newest logs are from an older client', () => {
    const box = sandbox({ 'logs/s.jsonl': log(hit(old), exit, miss(old)) });
    expect(box.run('audit logs --by miss').stdout).toContain('Upgrade the client');
    box.write('logs/t.jsonl', [assistant('new', { write5m: 1000 }, { sessionId: 't', seconds: 90_000 })]);
    expect(box.run('audit logs --by miss').stdout).toContain('There is nothing to do');
  });
});

describe('the cause of a miss in other clients', () => {
  it('is found in Codex, which also misses at random', () => {
    const calls = [{}, {}, {}, { event: 'turn_aborted' }, {}, { seconds: 5000 }];
    const records = rollout(
      't',
      calls.map((call, i) => ({ seconds: 10 * i + 10, input: 50_000 + 1000 * i, ...call })),
    );
    records.splice(3, 0, { timestamp: at(15), type: 'turn_context', payload: { model: 'gpt-5.5', effort: 'high' } });
    const box = sandbox({ 'rollout.jsonl': records });
    expect(causesOf(box.json('audit rollout.jsonl').byMiss)).toEqual(['effort 1', 'error 1', 'pause 1', 'unknown 1']);
    expect(box.run('audit rollout.jsonl --by miss').stdout).toContain('misses at random');
  });

  const tokens = (i) => ({ input: 0, output: 10, write: 50_000 + 1000 * i });
  const time = (i) => Date.parse(at(10 * i));

  it('is found in pi', async () => {
    const answer = (i, stopReason = 'stop') => ({
      type: 'message',
      message: {
        role: 'assistant',
        provider: 'anthropic',
        model: OPUS,
        timestamp: time(i),
        stopReason,
        usage: { ...tokens(i), cacheWrite: tokens(i).write },
      },
    });
    const entries = [
      answer(0),
      { type: 'thinking_level_change', thinkingLevel: 'high' },
      answer(1, 'aborted'),
      answer(2),
    ];
    const records = [
      { type: 'session', version: 3, id: 'pi', timestamp: at(0), cwd: '/work' },
      ...entries.map((entry, i) => ({
        ...entry,
        id: `e${i}`,
        parentId: i ? `e${i - 1}` : null,
        timestamp: at(10 * i),
      })),
    ];
    expect(causesOf(await rowsOf({ 's.jsonl': records }))).toEqual(['effort 1', 'error 1']);
  });

  it('is found in OpenCode', async () => {
    const messages = [{}, { variant: 'high', error: { name: 'MessageAbortedError' } }, { variant: 'high' }].map(
      (more, i) => ({
        info: {
          role: 'assistant',
          providerID: 'anthropic',
          modelID: OPUS,
          time: { created: time(i) },
          tokens: { ...tokens(i), cache: { write: tokens(i).write } },
          ...more,
        },
        parts: [],
      }),
    );
    const file = JSON.stringify({ info: { id: 'ses_1', directory: '/work', version: '1.4.3' }, messages });
    expect(causesOf(await rowsOf({ 's.json': file }))).toEqual(['effort 1', 'error 1']);
  });
});

describe('misses from a command', () => {
  const records = log(hit(), ship, miss({ model: SONNET }), miss(), miss({ pause: 400 }));
  const plan = (box, lever) => box.json(`logs --billing api --current 1M --levers ${lever} --names`).recommendations[0];

  it('are priced, concluded on and shown in the session', () => {
    const box = sandbox({ 'logs/s.jsonl': records });
    const { byMiss, byCause, conclusions, course } = box.json('audit logs --session s --names');
    // 100k written at Sonnet's $2.50 a million, and then 110k and 120k at Opus's $5.
    expect(byMiss).toMatchObject([
      { cause: 'model', name: '/ship', count: 2, tokens: 210_000, usd: expect.closeTo(0.8, 9) },
      { cause: 'pause', count: 1, tokens: 120_000, usd: expect.closeTo(0.6, 9) },
    ]);
    expect(byCause).toMatchObject({ otherMisses: expect.closeTo(0.8, 9), expiry: expect.closeTo(0.6, 9) });
    expect(conclusions[0]).toMatchObject({ what: 'misses', cause: 'model', name: '/ship', levers: ['command-model'] });
    expect(course.events.flatMap(({ cause }) => cause ?? [])).toEqual(['model', 'model', 'pause']);
  });

  it('keep their cause in an export, and their name out of pipes and exports', () => {
    const box = planBox(records);
    box.run('export logs --output trace.jsonl');
    const runs = [
      'audit logs --by miss',
      'audit logs --by miss --format csv',
      'audit logs --session s --format json',
      'logs --explain',
      'logs --format json',
    ];
    for (const text of [box.read('trace.jsonl'), ...runs.map((args) => box.run(args).stdout)]) {
      expect(text).toContain('command');
      expect(text).not.toMatch(/\bship\b/);
    }
    expect(box.json('audit trace.jsonl --names').byMiss[0]).toMatchObject({
      cause: 'model',
      name: expect.stringMatching(/^[\da-f]{8}$/),
      count: 2,
    });
  });

  it("go when it runs on the session's model", () => {
    const [option] = plan(planBox(records), 'command-model').options;
    // Writes of 110k at $2.50 and 120k at $5 become reads of 210k at $0.20 and writes of 20k at $5.
    expect(option).toMatchObject({
      lever: 'command-model',
      names: ['/ship'],
      savingUsd: expect.closeTo(0.875 - 0.142, 6),
    });
  });

  it('are left alone where the cheap model is worth them', () => {
    const wordy = log(hit(), ship, miss({ model: SONNET, tokens: { output: 100_000 } }), miss());
    expect(plan(planBox(wordy), 'command-model').options).toEqual([]);
  });

  it('count the subagents that took its model', () => {
    const box = planBox(log(hit(), ship, miss({ model: SONNET, ...toolUse('Agent') }), hit({ model: SONNET }), miss()));
    const alone = plan(box, 'command-model').options[0].savingUsd;
    box.write('logs/s/subagents/agent-a.jsonl', [
      assistant('sub', { write5m: 40_000 }, { model: SONNET, seconds: 25, isSidechain: true }),
    ]);
    expect(alone - plan(box, 'command-model').options[0].savingUsd).toBeCloseTo(0.1, 6);
  });
});

describe('a replay', () => {
  const replayed = async (records, keys) =>
    (await runScenario({ version: 1, ...keys }, { on: await traceOf({ 's.jsonl': records }) })).variants[0];

  it('on one model loses the misses that only a switch caused', async () => {
    const other = 'claude-opus-5';
    const switched = await replayed(log(hit(), miss({ model: other }), miss(), hit()), { model: OPUS });
    expect(switched.usd).toBeCloseTo((await replayed(log(hit(), hit(), hit(), hit()), {})).usd, 9);
    const upgraded = await replayed(
      log(hit(), miss({ model: other, version: '2.1.359' }), hit({ model: other, version: '2.1.359' })),
      { model: OPUS },
    );
    expect(upgraded.byCause.otherMisses).toBeCloseTo(0.5, 9);
  });

  it('on one model does not take a change of tokenizer for growth', async () => {
    const older = { model: 'claude-opus-4-6', tokens: { write5m: 90_000 } };
    const switched = await replayed(log(hit(), hit(), miss(older), miss()), { model: OPUS });
    expect(switched.usd).toBeCloseTo((await replayed(log(hit(), hit(), hit(), hit()), {})).usd, 9);
  });

  it('with tool search on keeps the cache when servers change, but not when a tool is denied', () => {
    const optionsWith = (tools) =>
      planBox(log(shape('h1', ['Bash']), request('h1'), hit(), shape('h2', tools), request('h2'), miss())).json(
        'logs --billing api --current 1M --levers tools',
      ).recommendations[0].options;
    expect(optionsWith(['Bash', 'mcp__wiki__find'])).toMatchObject([
      { text: 'Turn on tool search', savingUsd: expect.closeTo(0.48, 6) },
    ]);
    expect(optionsWith([])).toEqual([]);
  });
});

describe('context.scale', () => {
  const result = (id) => user([{ type: 'tool_result', tool_use_id: id, content: 'x'.repeat(30_000) }]);
  const records = log(
    hit(toolUse('Bash')),
    result('Bash'),
    hit(toolUse('mcp__secret__get')),
    result('mcp__secret__get'),
    miss(),
    hit(),
  );
  const scenario = (scale, workload) =>
    JSON.stringify({ version: 1, workload, variants: [{}, { context: { scale } }] });
  const saved = ({ scenarios: [{ variants }] }) => variants[0].usd - variants[1].usd;

  it("shrinks one source, on a scenario's traces and with --on", () => {
    const half = { 'tool:Bash': '50%' };
    const box = sandbox({
      'logs/s.jsonl': records,
      'own.yaml': scenario(half, { traces: ['logs'] }),
      'on.yaml': scenario(half),
    });
    // 5k tokens are written, written again at the miss, and read once.
    expect(saved(box.json('run own.yaml'))).toBeCloseTo(0.005 * (5 + 5 + 0.2), 9);
    expect(saved(box.json('run on.yaml --on logs'))).toBeCloseTo(0.005 * (5 + 5 + 0.2), 9);
    expect(box.run('run own.yaml').stdout.replaceAll('\n', ' ')).toContain('never asks again');
  });

  it('shrinks the given share of synthetic growth', async () => {
    const workload = { calls: 3, start: 10_000, growth: 2000, output: 1000, sources: { 'tool:Bash': '40%' } };
    const variants = [{}, { context: { scale: { 'tool:Bash': '50%' } } }];
    // 200 tokens less from each of two results: both are written, and the first is read once.
    expect(saved({ scenarios: [await runScenario({ version: 1, model: OPUS, workload, variants })] })).toBeCloseTo(
      0.0002 * 10.2,
      9,
    );
  });

  it('refuses an unknown source, and lists the known ones that name nobody', () => {
    const message = sandbox({ 'logs/s.jsonl': records, 'a.yaml': scenario({ 'tool:Bsh': '50%' }) }).refusal(
      'run a.yaml --on logs',
    );
    expect(message).toContain('tool:Bash, and 1 other');
    expect(message).not.toContain('secret');
  });

  it('refuses logs that were read without their sources', async () => {
    const on = await traceOf({ 's.jsonl': records });
    await expect(runScenario({ version: 1, context: { scale: { output: '50%' } } }, { on })).rejects.toThrow(
      'sources: true',
    );
  });
});

it('concludes on misses under the name that their row has', async () => {
  const { conclusions, byMiss } = audit(
    await traceOf({ 's.jsonl': log(hit(), miss(reason('messages_changed')), miss()) }),
  );
  expect(byMiss).toHaveLength(2);
  expect(conclusions.find(({ what }) => what === 'misses')).toMatchObject({ hint: byMiss[0].hint, usd: byMiss[0].usd });
});

it("estimates a session's summaries as an audit of everything does", async () => {
  const summary = (characters) => ({ ...user('x'.repeat(characters)), isCompactSummary: true, sessionId: 'a' });
  const withSummaries = session('a', { window: 200_000 }).flatMap((one) =>
    one.subtype ? [one, summary(40_000)] : one,
  );
  const trace = await traceOf({ 'a.jsonl': withSummaries, 'b.jsonl': session('b', { window: 200_000, day: 1 }) });
  const ofB = ({ compactions }) => compactions.filter((one) => one.session === 'b').map((one) => one.estimatedUsd);
  expect(ofB(audit(trace, { names: true })).length).toBeGreaterThan(0);
  expect(ofB(audit(trace, { session: 'b', names: true }))).toEqual(ofB(audit(trace, { names: true })));
});
