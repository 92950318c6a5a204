import { newCall, UNKNOWN_MODEL } from '../../../core/trace/draft.js';
import { hashId } from '../../../core/trace/hash.js';
import {
  BadRecord,
  durationOf,
  epochSeconds,
  type FileContext,
  type RecordReader,
  type RecordSource,
  sizeHint,
  tokenCount,
  versionOf,
} from '../../../ingest/source.js';
import { attributesOf } from '../../../ingest/usage/otlp.js';
import { termsOf, tokensOf } from '../../../ingest/usage/usage.js';
import { entryOf } from '../../../support/collections.js';
import { InputError } from '../../../support/errors.js';
import { arrayOf, type JsonObject, objectOf, stringOf } from '../../../support/json.js';
import { type TelemetryEvent, threadsOfEvents } from './telemetry-threads.js';

const EVENT_NAME = /^(?:claude_code\.)?(api_request|compaction)$/;

function eventOf(name: string, log: JsonObject, get: (key: string) => unknown): TelemetryEvent | undefined {
  // OTLP writes 64-bit integers as strings, and older clients send every number as one.
  const number = (key: string): number | undefined => (get(key) === undefined ? undefined : Number(get(key)));
  const milliseconds = Date.parse(stringOf(get('event.timestamp')) ?? '') || Number(log.timeUnixNano) / 1e6 || 0;
  const ownId = hashId(`${get('session.id')} ${name} ${get('event.sequence')} ${milliseconds}`);
  const order = { milliseconds, sequence: number('event.sequence') ?? 0 };
  if (name === 'compaction') {
    if (String(get('success')) === 'false') return undefined;
    const compaction = {
      id: ownId,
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
  const call = newCall(model, tokens, time, requestId ? 0 : ownId, requestId);
  call.terms = termsOf(get('speed'), get('inference_geo'), get('service_tier'));
  return { ...order, call, source, prompt: hashId(stringOf(get('prompt.id'))) };
}

function open({ builder, path }: FileContext): RecordReader {
  const sessions = new Map<string, { person?: string; events: TelemetryEvent[] }>();

  function addLog(log: JsonObject, resource: Map<unknown, unknown>): void {
    const body = stringOf(objectOf(log.body).stringValue);
    if (body?.startsWith('claude_code.') && !EVENT_NAME.test(body)) return;
    const own = attributesOf(log);
    const get = (key: string): unknown => own.get(key) ?? resource.get(key);
    const name = EVENT_NAME.exec(stringOf(get('event.name')) ?? stringOf(log.eventName) ?? body ?? '')?.[1];
    const event = name && eventOf(name, log, get);
    if (!event) return;
    const user = stringOf(get('user.account_uuid')) ?? stringOf(get('user.id')) ?? stringOf(get('user.email'));
    const session = stringOf(get('session.id'));
    if (!session) {
      throw new InputError(
        `${path}: these events have no session.id. Leave OTEL_METRICS_INCLUDE_SESSION_ID unset, since it takes the id out of logs too.`,
      );
    }
    entryOf(sessions, session, () => ({ person: user, events: [] })).events.push(event);
  }

  return {
    record(batch) {
      for (const resourceLogs of arrayOf(batch.resourceLogs).map(objectOf)) {
        const resource = attributesOf(resourceLogs.resource);
        for (const log of arrayOf(resourceLogs.scopeLogs).flatMap((scope) => arrayOf(objectOf(scope).logRecords))) {
          try {
            addLog(objectOf(log), resource);
          } catch (error) {
            // A line is a batch from many people, so one bad event must not lose the rest.
            if (!(error instanceof BadRecord)) throw error;
            builder.skipped.brokenLines++;
          }
        }
      }
    },
    finish() {
      for (const [id, { person, events }] of sessions) {
        for (const { info, calls } of threadsOfEvents(events)) {
          builder.addThread({ ...info, session: hashId(id), sessionName: id, person }, calls);
        }
      }
    },
  };
}

export const openTelemetry: RecordSource = {
  title: 'OpenTelemetry logs (OTLP JSON)',
  recognises: (record) => Array.isArray(record.resourceLogs),
  open,
};
