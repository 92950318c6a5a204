import { iso, text } from './work.mjs';

const MODEL = 'claude-opus-5-6';

export function codexRollout({ id, cwd, calls }) {
  const line = (seconds, type, payload) => ({ timestamp: iso(seconds), type, payload });
  const total = { input_tokens: 0, output_tokens: 0 };
  const linesOf = ({ id: call_id, seconds, read, write, output, resultTokens, compactedFrom }) => {
    const last = { input_tokens: read + write, cached_input_tokens: read, output_tokens: output };
    for (const key of Object.keys(total)) total[key] += last[key];
    const info = { total_token_usage: { ...total }, last_token_usage: last, model_context_window: 258_400 };
    return [
      ...(compactedFrom ? [line(seconds, 'compacted', { message: text(9000) })] : []),
      line(seconds, 'response_item', { type: 'function_call', name: 'shell', arguments: text(output), call_id }),
      line(seconds, 'event_msg', { type: 'token_count', info }),
      line(seconds, 'response_item', { type: 'function_call_output', call_id, output: text(4 * resultTokens) }),
    ];
  };
  return [
    line(calls[0].seconds, 'session_meta', { id, cwd, cli_version: '0.177.4', source: 'cli' }),
    line(calls[0].seconds, 'turn_context', { model: 'gpt-5.5' }),
    ...calls.flatMap(linesOf),
  ];
}

export function piSession({ id, cwd, calls }) {
  const entries = [];
  const add = (seconds, type, own) =>
    entries.push({
      type,
      id: `e${entries.length}`,
      parentId: entries.at(-1)?.id ?? null,
      timestamp: iso(seconds),
      ...own,
    });
  for (const { seconds, read, write, output, resultTokens, compactedFrom } of calls) {
    if (compactedFrom) add(seconds, 'compaction', { summary: text(9000), tokensBefore: compactedFrom });
    const content = [{ type: 'toolCall', name: 'bash', arguments: { command: text(output) } }];
    const usage = { input: 2, cacheRead: read, cacheWrite: write, output };
    const answer = { provider: 'anthropic', model: MODEL, usage, stopReason: 'toolUse', timestamp: seconds * 1000 };
    add(seconds, 'message', { message: { role: 'assistant', content, ...answer } });
    const result = [{ type: 'text', text: text(4 * resultTokens) }];
    add(seconds, 'message', { message: { role: 'toolResult', toolName: 'bash', content: result } });
  }
  return [{ type: 'session', version: 3, id, timestamp: iso(calls[0].seconds), cwd }, ...entries];
}

export function openCodeExport({ id, cwd, calls }) {
  const messages = calls.map(({ seconds, read, write, output, resultTokens }) => {
    const tokens = { total: read + write + output, input: 0, output, reasoning: 0, cache: { read, write } };
    const time = { created: seconds * 1000, completed: seconds * 1000 + 900 };
    return {
      info: { role: 'assistant', providerID: 'anthropic', modelID: MODEL, time, finish: 'tool-calls', tokens },
      parts: [
        { type: 'tool', tool: 'bash', state: { output: text(4 * resultTokens) } },
        { type: 'step-finish', tokens },
      ],
    };
  });
  return { info: { id: `ses_${id}`, directory: cwd, version: '1.19.5' }, messages };
}

export function tableRows({ id: session, calls }) {
  return calls.map(({ seconds, read, write, output }) => {
    return { session, time: iso(seconds), model: MODEL, input: 2, cache_read: read, write_1h: write, output };
  });
}
