import { sort } from 'd3-array';
import type { TraceBuilder } from '../../core/trace/builder.js';
import { type Draft, newCall, newThread, UNKNOWN_MODEL } from '../../core/trace/draft.js';
import { hashId } from '../../core/trace/hash.js';
import { type Call, type LogKind, type Thread, type ThreadInfo, UNBILLED } from '../../core/trace/trace.js';
import { BadRecord, epochSeconds, versionOf } from '../../ingest/source.js';
import { groupOf, type LogEvent, type OpenTelemetryReader } from '../../ingest/usage/otlp.js';
import { termsOf, tierOn } from '../../ingest/usage/usage.js';
import { entryOf } from '../../support/collections.js';
import { stringOf } from '../../support/json.js';
import { codexTokens, ROLLOUT } from './rollout-thread.js';

/** No event marks a compaction, so they are inferred as in a table. */
export const CODEX_TELEMETRY: LogKind = { client: 'codex', name: 'codex otel', rank: 3, isCut: true, isFreeForm: true };

function callOf(conversation: string, { get, number, milliseconds }: LogEvent): Call {
  const tokens = codexTokens({
    input_tokens: number('input_token_count'),
    cached_input_tokens: number('cached_token_count'),
    cache_write_input_tokens: number('cache_write_token_count'),
    output_tokens: number('output_token_count'),
  });
  const model = stringOf(get('model')) ?? UNKNOWN_MODEL;
  const id = hashId(`${conversation} ${milliseconds} ${Object.values(tokens)}`);
  const call = newCall(model, tokens, epochSeconds(milliseconds), id);
  call.terms = termsOf(undefined, undefined, tierOn(model, get('service_tier')));
  return call;
}

function threadOf(conversation: string, { get }: LogEvent): ThreadInfo {
  return {
    ...newThread('main', CODEX_TELEMETRY, hashId(conversation)),
    sessionName: conversation,
    lineage: [hashId(conversation)],
    // A whole workspace can share one account.
    person: stringOf(get('user.email'))?.toLowerCase() || stringOf(get('user.account_id')),
    version: versionOf(get('app.version')),
    headless: get('service.name') === 'codex_exec' || undefined,
  };
}

export const codexTelemetry: OpenTelemetryReader = ({ builder, options }) => {
  const conversations = new Map<string, Draft>();
  return {
    add(event) {
      if (event.name !== 'codex.sse_event' || event.get('event.kind') !== 'response.completed') return;
      // An event with no output only times the stream or opens a connection. Rollouts count neither as a call.
      if ((event.number('output_token_count') ?? 0) === 0) return;
      const id = stringOf(event.get('conversation.id'));
      if (!id) throw new BadRecord();
      const call = callOf(id, event);
      entryOf(conversations, id, () => ({
        info: { ...threadOf(id, event), group: groupOf(event, options) },
        calls: [],
      })).calls.push(call);
    },
    finish() {
      for (const { info, calls } of conversations.values()) {
        // A collector may deliver a batch twice, or late.
        const distinct = new Map(calls.map((call) => [call.id, call]));
        const inOrder = sort(distinct.values(), ({ time }) => time);
        builder.addThread(info, inOrder);
      }
    },
  };
};

/** Events carry no id for a call, so one that a rollout also has is known by its conversation and its counts. */
export function dropEventsInRollouts({ calls, threads }: TraceBuilder): void {
  const fromEvents = threads.filter(({ log }) => log.name === CODEX_TELEMETRY.name);
  const conversations = new Set(fromEvents.map(({ lineage }) => lineage?.[0]));
  const keyOf = ({ lineage }: Thread, row: number): string =>
    `${lineage?.[0]} ${calls.input[row]} ${calls.cacheRead[row]} ${calls.output[row]}`;
  const inRollouts = new Set<string>();
  for (const thread of threads) {
    if (thread.log.name !== ROLLOUT.name || !conversations.has(thread.lineage?.[0])) continue;
    for (let row = thread.start; row < thread.end; row++) inRollouts.add(keyOf(thread, row));
  }
  for (const thread of inRollouts.size > 0 ? fromEvents : []) {
    for (let row = thread.start; row < thread.end; row++)
      if (inRollouts.has(keyOf(thread, row))) calls.flags[row] |= UNBILLED;
  }
}
