import Papa from 'papaparse';
import { describe, expect, it } from 'vitest';
import { readWithIds } from '../../../src/history/reading/read.js';
import { audit, readTraces } from '../../../src/index.js';
import { prepareExport } from '../../../src/ingest/export/prepare.js';
import { traceBytes } from '../../../src/ingest/export/write.js';
import { at, OPUS, usage } from '../../support/logs.js';
import { sandbox } from '../../support/sandbox.js';

const read = (content, options) => readTraces([sandbox({ log: content }).path('log')], options);
const tokensOf = async (content, options) => audit(await read(content, options)).recorded.tokens;
const TOKENS = { input: 10, cacheRead: 9000, cacheWrite5m: 500, cacheWrite1h: 0, output: 70 };
const ANTHROPIC = usage({ input: 10, read: 9000, write5m: 500, output: 70 });
const BASE = { session_id: 'a', timestamp: at(0), model: OPUS };
const GEN_AI = {
  'gen_ai.conversation.id': 'a',
  'gen_ai.request.model': OPUS,
  'gen_ai.usage.input_tokens': 9510,
  'gen_ai.usage.output_tokens': 70,
  'gen_ai.usage.cache_read.input_tokens': 9000,
  'gen_ai.usage.cache_creation.input_tokens': 500,
};
const span = (attributes) => ({
  startTimeUnixNano: '1796116620000000000',
  attributes: Object.entries(attributes).map(([key, value]) => ({ key, value: { stringValue: `${value}` } })),
});
const liteLlm = (more = {}, prompt = 9510) => ({
  session_id: 'a',
  startTime: '2026-12-01 09:17:00.000',
  model: `anthropic/${OPUS}`,
  prompt_tokens: prompt,
  completion_tokens: 70,
  cache_hit: 'False',
  cache_key: 'Cache OFF',
  metadata: JSON.stringify({
    additional_usage_values: { cache_read_input_tokens: 9000, cache_creation_input_tokens: 500 },
  }),
  ...more,
});
const langChain = {
  input_tokens: 9510,
  output_tokens: 70,
  input_token_details: { cache_read: 9000, cache_creation: 0, ephemeral_5m_input_tokens: 500 },
};
const langfuse = {
  sessionId: 'a',
  type: 'GENERATION',
  startTime: at(0),
  model: OPUS,
  input: 'Hello',
  usage: { input: 9510, output: 70 },
  usageDetails: {
    input: 10,
    output: 50,
    output_reasoning_tokens: 20,
    input_cached_tokens: 9000,
    input_cache_creation: 500,
  },
  costDetails: { input_cached_tokens: 1 },
};

describe('one call reads the same', () => {
  it.each([
    [
      "as LangChain's message",
      [
        {
          session_id: 'a',
          timestamp: at(0),
          usage_metadata: langChain,
          response_metadata: { model_name: OPUS, usage: ANTHROPIC },
        },
      ],
    ],
    ["as LangChain's usage", [{ ...BASE, usage: langChain }]],
    ["as Langfuse's observation", [langfuse]],
    [
      "in a page of Langfuse's API",
      JSON.stringify({ data: [langfuse, { type: 'SPAN', usage: { input: 0, output: 0 } }] }, null, 1),
    ],
    [
      "in LiteLLM's spend log, beside an answer from its own cache",
      Papa.unparse([liteLlm(), liteLlm({ cache_hit: 'True' })]),
    ],
    ["in an old LiteLLM's, whose prompt leaves out writes", Papa.unparse([liteLlm({}, 9010)])],
    ['as GenAI columns', Papa.unparse([{ timestamp: at(0), ...GEN_AI }])],
    [
      'as GenAI spans',
      [
        {
          resourceSpans: [
            { scopeSpans: [{ spans: [span(GEN_AI), span({ ...GEN_AI, 'gen_ai.operation.name': 'invoke_agent' })] }] },
          ],
        },
      ],
    ],
    ['with reasoning that is part of its output', [{ ...BASE, usage: { ...ANTHROPIC, output_reasoning_tokens: 20 } }]],
    ['in an indented list', `\uFEFF${JSON.stringify([{ ...BASE, usage: ANTHROPIC }], null, 2)}`],
    ['in a list on one line', JSON.stringify([{ ...BASE, usage: ANTHROPIC }])],
  ])('%s', async (_, content) => expect(await tokensOf(content)).toEqual(TOKENS));
});

describe('what is not understood', () => {
  const own = {
    type: 'assistant',
    sessionId: 'a',
    when: at(0),
    llm: { name: OPUS, n: { fresh: 10, out: 70, cacheHit: 9000, cacheFill: 500 } },
  };
  const columns = 'time=when,model=llm.name,input=llm.n.fresh,output=llm.n.out,cache_read=llm.n.cacheHit';

  it('stops at an unknown cache count at any depth, until --columns says what it is', async () => {
    await expect(read([own], { columns })).rejects.toThrow(/log:1: "llm.n.cacheFill" is not known/);
    expect(await tokensOf([own], { columns: `${columns},cache_write=llm.n.cacheFill` })).toEqual(TOKENS);
    expect((await tokensOf([own], { columns: `${columns},ignore=llm.n.cacheFill` })).cacheWrite5m).toBe(0);
  });

  it('stops at an unknown write column beside a known read column', () =>
    expect(read(`session,time,model,input,cache_read,cache_fill,output\na,${at(0)},${OPUS},1,9,5,1`)).rejects.toThrow(
      /"cache_fill"/,
    ));

  it('maps the columns of a table on the command line', () => {
    const box = sandbox({ 'a.csv': `Chat;Wann;Modell;Ein;Aus\na;${at(0)};${OPUS};1000000;0` });
    expect(
      box.json('audit a.csv --columns session=chat,time=Wann,model=Modell,input=Ein,output=Aus').recorded.usd,
    ).toBe(4);
    expect(box.refusal('audit a.csv --columns sesion=chat')).toContain('Did you mean "session"?');
  });

  it('names a missing field, and a list that was cut short', async () => {
    await expect(read([{ timestamp: at(0), model: OPUS, usage: ANTHROPIC }])).rejects.toThrow(
      /no session field.*--columns session=NAME/,
    );
    const list = JSON.stringify([1, 2].map((i) => ({ ...BASE, session_id: i, usage: ANTHROPIC })));
    await expect(read(list.slice(0, -30))).rejects.toThrow(/cut short or broken after record 1/);
  });
});

it('takes the time from the column that holds one', async () => {
  const { calls } = await read(`session,time,created_at,model,input,output\na,45000,${at(0)},${OPUS},1,1`);
  expect(calls.time[0]).toBe(Date.parse(at(0)) / 1000);
});

it('follows a second header in another order', async () => {
  const joined = `session,time,model,input,output\na,${at(0)},${OPUS},10,1\nsession,time,model,output,input\nb,${at(0)},${OPUS},2,20\n`;
  expect(await tokensOf(joined)).toMatchObject({ input: 30, output: 3 });
});

it.each([
  [{ service_tier: 'batch' }, 2],
  [{ model: `eu.anthropic.${OPUS}` }, 4.4],
  [{ model: `bedrock/global.anthropic.${OPUS}` }, 4],
  [{ model: 'us.anthropic.claude-opus-5-6' }, 4.4],
  [{ model: 'openrouter/anthropic/claude-4.6-opus-20260205' }, 5],
  [{ model: 'openai/gpt-5.3-codex', service_tier: 'priority' }, 3.5],
  [{ model: 'glm-5.3' }, 1.4],
  [{ model: 'deepseek-v4-pro', timestamp: '2026-12-01T07:00:00Z' }, 1.32],
  [{ model: 'deepseek-v4-pro', timestamp: '2026-12-01T11:00:00Z' }, 0.66],
  [{ model: 'deepseek-v4-pro', timestamp: '2026-12-05T07:00:00Z' }, 0.66],
  [{ model: 'gpt-6.3-astra' }, 16],
])('prices a million tokens of input with %o, and so does its export', async (own, usd) => {
  const trace = await readWithIds([sandbox({ log: [{ ...BASE, input: 1e6, output: 0, ...own }] }).path('log')]);
  const exported = await read(traceBytes(prepareExport(trace, { secret: () => 's' })));
  for (const one of [trace, exported]) expect(audit(one).recorded.usd).toBeCloseTo(usd, 9);
});

it('refuses a path in --columns that no call has, and takes one that only some have', async () => {
  const calls = [
    { fresh: 10, out: 1 },
    { fresh: 10, hit: 900, out: 1 },
  ].map((tokens, i) => ({ chat: 'a', time: at(i), model: OPUS, tokens }));
  const options = (path) => ({
    columns: `session=chat,input=tokens.fresh,output=tokens.out,cache_read=${path}`,
    inputIncludesCache: false,
  });
  expect(await tokensOf(calls, options('tokens.hit'))).toMatchObject({ input: 20, cacheRead: 900 });
  await expect(read(calls, options('tokens.hits'))).rejects.toThrow(/there is no field "tokens.?hits"/);
});

it('takes a failed call with no tokens for no compaction, and finds one across it', async () => {
  const compactionsIn = async (inputs) => {
    const rows = inputs.map((input, i) => `a,${at(i)},${OPUS},${input},${input && 5}`);
    return audit(await read(['session,time,model,input,output', ...rows].join('\n'))).recorded.compactions;
  };
  expect(await compactionsIn([20_000, 90_000, 0])).toBe(0);
  expect(await compactionsIn([20_000, 90_000, 0, 25_000, 26_000])).toBe(1);
});
