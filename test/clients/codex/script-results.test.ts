import { expect, it } from 'vitest';
import { readTraces } from '../../../src/index.js';
import { at, rollout } from '../../support/logs.js';
import { sandbox } from '../../support/sandbox.js';

const line = (type, payload) => ({ timestamp: at(6), type, payload });
const completed = (item) => line('event_msg', { type: 'item_completed', thread_id: 't', item });
/** 3,000 characters as JSON. */
const result = { content: 'x'.repeat(2986) };
const server = completed({ type: 'McpToolCall', id: 'inner', server: 'wiki', result });
const shell = completed({ type: 'CommandExecution', id: 'sh', aggregated_output: 'x'.repeat(1000) });
const older = line('event_msg', {
  type: 'mcp_tool_call_end',
  call_id: 'inner',
  invocation: { server: 'wiki' },
  result,
});

it.each([
  ['a server and the shell', [server, shell], 4000, { 'mcp:wiki': 3000, 'tool:exec': 1000 }],
  ['both, of which the script printed a tenth', [server, shell], 400, { 'mcp:wiki': 300, 'tool:exec': 100 }],
  ['the shell alone', [shell], 1000, { 'tool:exec': 1000 }],
  ['a version that logs only the server', [older], 5000, { 'mcp:wiki': 3000, 'tool:exec': 2000 }],
])('splits what exec returned by what its script called: %s', async (_, events, printed, expected) => {
  const lines = rollout('t', [
    { seconds: 5, input: 10_000 },
    { seconds: 15, input: 12_000 },
  ]);
  const script = [
    line('response_item', { type: 'custom_tool_call', call_id: 'c', name: 'exec' }),
    ...events,
    line('response_item', { type: 'custom_tool_call_output', call_id: 'c', output: 'x'.repeat(printed) }),
  ];
  const box = sandbox({ 'a.jsonl': lines.toSpliced(2, 0, ...script) });
  const { sources, entries } = (await readTraces([box.dir], { sources: true })).threads[0].inputs;
  expect(Object.fromEntries(sources.map((source, i) => [source, entries[3 * i + 2]]))).toEqual(expected);
});
