import { newCall, UNKNOWN_MODEL } from '../../../core/trace/draft.js';
import { hashId } from '../../../core/trace/hash.js';
import type { ThreadInfo } from '../../../core/trace/trace.js';
import { durationOf, epochSeconds, sizeHint, tokenCount, versionOf } from '../../../ingest/source.js';
import { groupOf, type LogEvent, type OpenTelemetryReader } from '../../../ingest/usage/otlp.js';
import { termsOf, tokensOf } from '../../../ingest/usage/usage.js';
import { entryOf } from '../../../support/collections.js';
import { InputError } from '../../../support/errors.js';
import { stringOf } from '../../../support/json.js';
import { type TelemetryEvent, threadsOfEvents } from './telemetry-threads.js';

const EVENT_NAME = /^(?:claude_code\.)?(api_request|compaction)$/;

function eventOf(name: string, { get, number, milliseconds }: LogEvent): TelemetryEvent | undefined {
  const eventId = hashId(`${get('session.id')} ${name} ${get('event.sequence')} ${milliseconds}`);
  const order = { milliseconds, sequence: number('event.sequence') ?? 0 };
  if (name === 'compaction') {
    if (String(get('success')) === 'false') return undefined;
    const compaction = {
      id: eventId,
      position: 0,
      time: epochSeconds(milliseconds),
      manual: get('trigger') === 'manual',
      preTokens: sizeHint(number('pre_tokens')),
      durationSeconds: durationOf(number('duration_ms')),
      version: versionOf(get('service.version')),
    };
    return { ...order, compaction };
  }
  const model = stringOf(get('model')) ?? UNKNOWN_MODEL;
  const count = (key: string): number => tokenCount(number(key));
  const writes = count('cache_creation_tokens');
  const unsplit1h =
    count('cache_creation_5m_tokens') + count('cache_creation_1h_tokens') === 0 && get('cache_ttl') === '1h';
  const write1h = unsplit1h ? writes : count('cache_creation_1h_tokens');
  const tokens = tokensOf(
    count('input_tokens'),
    count('cache_read_tokens'),
    writes,
    count('cache_creation_5m_tokens'),
    write1h,
    count('output_tokens'),
  );
  const source = stringOf(get('query_source'));
  // An event is sent when its request ends. The cache's clock runs between starts, but a summary pairs by its end.
  const time = epochSeconds(milliseconds - (source === 'compact' ? 0 : number('duration_ms') || 0));
  const requestId = hashId(stringOf(get('request_id')));
  const call = newCall(model, tokens, time, requestId ? 0 : eventId, requestId);
  call.isTtlUnstated &&= get('cache_ttl') !== '5m';
  call.terms = termsOf(get('speed'), get('inference_geo'), get('service_tier'));
  return { ...order, call, source, prompt: hashId(stringOf(get('prompt.id'))) };
}

/** An install's id comes last, since one person can have several machines. */
function personOf({ get }: LogEvent): Pick<ThreadInfo, 'person' | 'address'> {
  const [account, address] = [stringOf(get('user.account_uuid')), stringOf(get('user.email'))?.toLowerCase()];
  return account ? { person: account, address } : { person: address || stringOf(get('user.id')) };
}

export const claudeTelemetry: OpenTelemetryReader = ({ builder, path, options }) => {
  const sessions = new Map<string, Pick<ThreadInfo, 'person' | 'address' | 'group'> & { events: TelemetryEvent[] }>();
  return {
    add(log) {
      const name = EVENT_NAME.exec(log.name)?.[1];
      const event = name && eventOf(name, log);
      if (!event) return;
      const session = stringOf(log.get('session.id'));
      if (!session) {
        throw new InputError(
          `${path}: these events have no session.id. Leave OTEL_METRICS_INCLUDE_SESSION_ID unset, since it takes the id out of logs too.`,
        );
      }
      entryOf(sessions, session, () => ({
        ...personOf(log),
        group: groupOf(log, options),
        events: [],
      })).events.push(event);
    },
    finish() {
      for (const [id, { events, ...owner }] of sessions) {
        for (const { info, calls } of threadsOfEvents(events)) {
          builder.addThread({ ...info, session: hashId(id), sessionName: id, ...owner }, calls);
        }
      }
    },
  };
};
