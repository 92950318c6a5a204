import { readTraces } from '../../src/history/reading/read.js';
import { sandbox } from './sandbox.js';

export const OPUS = 'claude-opus-5-5';
const START = Date.UTC(2026, 11, 1, 9, 17);
export const at = (seconds) => new Date(START + seconds * 1000).toISOString();

export function usage({ input = 0, read = 0, write5m = 0, write1h = 0, output = 0, ...more }) {
  return {
    input_tokens: input,
    cache_creation_input_tokens: write5m + write1h,
    cache_read_input_tokens: read,
    output_tokens: output,
    cache_creation: { ephemeral_5m_input_tokens: write5m, ephemeral_1h_input_tokens: write1h },
    ...more,
  };
}

export function assistant(
  id,
  tokens,
  { seconds = 0, model = OPUS, content = [], stop = 'end_turn', message = {}, ...more } = {},
) {
  return {
    parentUuid: null,
    isSidechain: false,
    message: { model, id: `msg_${id}`, type: 'message', content, stop_reason: stop, usage: usage(tokens), ...message },
    requestId: `req_${id}`,
    type: 'assistant',
    uuid: `uuid-${id}`,
    timestamp: at(seconds),
    cwd: '/work/app',
    sessionId: 's',
    version: '2.1.358',
    ...more,
  };
}

export function boundary(id, preTokens, { seconds = 0, trigger = 'auto', ...more } = {}) {
  const compactMetadata = { trigger, preTokens, durationMs: 60_000 };
  return {
    parentUuid: null,
    type: 'system',
    subtype: 'compact_boundary',
    compactMetadata,
    uuid: `boundary-${id}`,
    timestamp: at(seconds),
    sessionId: 's',
    version: '2.1.358',
    ...more,
  };
}

export const readOf = (file, id = file) => [
  { type: 'tool_use', id: `toolu_${id}`, name: 'Read', input: { file_path: file } },
];

/**
 * A session as the client would log it under a window: a 20k prefix of which 10k survives, a 5k summary,
 * the last round kept, and optionally some files read again after each compaction.
 */
export function session(
  name,
  { calls = 300, window = 1e6, growth = () => 2000, gap = () => 10, ttl = 3600, rereads = 0, day = 0, ...more } = {},
) {
  const records = [];
  let [context, cached, seconds] = [20_000, 0, day * 86_400];
  const call = (id, file, added, pause) => {
    const tokens = { read: cached, [ttl > 300 ? 'write1h' : 'write5m']: context - cached, output: 100 };
    records.push(
      assistant(`${name}-${id}`, tokens, {
        seconds,
        sessionId: name,
        content: readOf(file, id),
        stop: 'tool_use',
        ...more,
      }),
    );
    seconds += pause;
    cached = pause > ttl ? 0 : context;
    context += added;
  };
  for (let step = 0; step < calls; step++) {
    call(step, `/src/${step}`, growth(step), gap(step));
    if (context < window - 33_000 || step === calls - 1) continue;
    seconds += 60;
    records.push(boundary(`${name}-${step}`, context, { seconds, sessionId: name }));
    [context, cached] = [25_000 + growth(step), 10_000];
    for (let again = 0; again < rereads; again++) call(`${step}-${again}`, `/src/${step - again}`, 2000, 5);
  }
  return records;
}

/** Sessions of different lengths on successive days, as files in the client's own folder. */
export function history(count, options = {}) {
  const files = Array.from({ length: count }, (_, i) => [
    `home/.claude/projects/app/s${i}.jsonl`,
    session(`s${i}`, { calls: 220 + 17 * i, day: i, ...options }),
  ]);
  return Object.fromEntries(files);
}

export const traceOf = (files, options) => readTraces([sandbox(files).dir], options);

export function rollout(id, calls, { meta = {}, model = 'gpt-5.5', day = 0 } = {}) {
  const line = (seconds, type, payload) => ({ timestamp: at(day * 86_400 + seconds), type, payload });
  const total = { input_tokens: 0, output_tokens: 0 };
  return [
    line(0, 'session_meta', { id, cwd: '/work/app', cli_version: '0.177.4', source: 'cli', ...meta }),
    line(0, 'turn_context', { model }),
    ...calls.flatMap(({ seconds, input, cached = 0, output = 100, compacted, event }) => {
      if (compacted) return [line(seconds, 'compacted', compacted)];
      if (event) return [line(seconds, 'event_msg', { type: event })];
      total.input_tokens += input;
      total.output_tokens += output;
      const last = { input_tokens: input, cached_input_tokens: cached, output_tokens: output };
      const info = { total_token_usage: { ...total }, last_token_usage: last, model_context_window: 258_400 };
      return [line(seconds, 'event_msg', { type: 'token_count', info })];
    }),
  ];
}

export function codexHistory(count) {
  const calls = Array.from({ length: 110 }, (_, i) => ({
    seconds: 10 + i * 10,
    input: 10_000 + i * 2000,
    cached: i && 8000 + i * 2000,
  }));
  return Object.fromEntries(
    Array.from({ length: count }, (_, i) => [
      `home/.codex/sessions/rollout-${i}.jsonl`,
      rollout(`t${i}`, calls, { day: i }),
    ]),
  );
}

/** One batch as the Collector's file exporter writes it. */
export function otelBatch(events) {
  const attribute = ([key, value]) => ({
    key,
    value: typeof value === 'number' ? { intValue: String(value) } : { stringValue: value },
  });
  const logRecords = events.map(({ name = 'api_request', seconds = 0, ...own }) => ({
    body: { stringValue: `claude_code.${name}` },
    attributes: Object.entries({
      'event.name': name,
      'event.timestamp': at(seconds),
      'session.id': 's',
      'user.id': 'u',
      model: OPUS,
      query_source: 'repl_main_thread',
      ...own,
    }).map(attribute),
  }));
  return { resourceLogs: [{ resource: { attributes: [] }, scopeLogs: [{ logRecords }] }] };
}

export function asOtelEvents(records, extra = {}) {
  return records.map(({ message, compactMetadata, requestId, timestamp, sessionId }) => ({
    'event.timestamp': timestamp,
    'session.id': sessionId,
    ...extra,
    ...(message
      ? {
          request_id: requestId,
          input_tokens: message.usage.input_tokens,
          output_tokens: message.usage.output_tokens,
          cache_read_tokens: message.usage.cache_read_input_tokens,
          cache_creation_tokens: message.usage.cache_creation_input_tokens,
          cache_creation_1h_tokens: message.usage.cache_creation.ephemeral_1h_input_tokens,
        }
      : { name: 'compaction', trigger: 'auto', pre_tokens: compactMetadata.preTokens, duration_ms: 60_000 }),
  }));
}
