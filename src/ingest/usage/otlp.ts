import { arrayOf, objectOf, stringOf } from '../../support/json.js';
import { BadRecord, type FileContext, type RecordSource } from '../source.js';

/** One log record. Its attributes include those of its resource. */
export interface LogEvent {
  name: string;
  milliseconds: number;
  get(key: string): unknown;
  /** OTLP writes 64-bit integers as strings, and some clients send every number as one. */
  number(key: string): number | undefined;
}

/** Reads one client's events in a file. It is given every client's, and passes over the others. */
export type OpenTelemetryReader = (context: FileContext) => { add(event: LogEvent): void; finish(): void };

/** The attributes of an OTLP resource, log record or span, each without the wrapper that names its type. */
export function attributesOf(holder: unknown): Map<unknown, unknown> {
  const pairs = arrayOf(objectOf(holder).attributes).map(objectOf);
  return new Map(pairs.map(({ key, value }) => [key, Object.values(objectOf(value))[0]]));
}

/** The value of the attribute that people are grouped by, if one was asked for. */
export function groupOf({ get }: LogEvent, { groupBy }: FileContext['options']): string | undefined {
  const value = groupBy === undefined ? undefined : get(groupBy);
  return value === undefined || typeof value === 'object' ? undefined : String(value).trim() || undefined;
}

function eventOf(record: unknown, resource: Map<unknown, unknown>): LogEvent {
  const log = objectOf(record);
  // Most events hold no usage, so an attribute is looked up only when it is asked for.
  const attributes = arrayOf(log.attributes);
  const get = (key: string): unknown => {
    const found = attributes.findLast((pair) => objectOf(pair).key === key);
    return Object.values(objectOf(objectOf(found).value))[0] ?? resource.get(key);
  };
  return {
    name: stringOf(get('event.name')) ?? stringOf(log.eventName) ?? stringOf(objectOf(log.body).stringValue) ?? '',
    milliseconds:
      Date.parse(stringOf(get('event.timestamp')) ?? '') ||
      (Number(log.timeUnixNano) || Number(log.observedTimeUnixNano) || 0) / 1e6,
    get,
    number: (key) => (get(key) === undefined ? undefined : Number(get(key))),
  };
}

export function otlpLogs(clients: readonly OpenTelemetryReader[]): RecordSource {
  return {
    title: 'OpenTelemetry logs (OTLP JSON)',
    recognises: (record) => Array.isArray(record.resourceLogs),
    open(context) {
      const readers = clients.map((open) => open(context));
      const add = (event: LogEvent): void => {
        try {
          for (const reader of readers) reader.add(event);
        } catch (error) {
          // A line is a batch from many people, so one bad event must not lose the rest.
          if (!(error instanceof BadRecord)) throw error;
          context.builder.skipped.brokenLines++;
        }
      };
      return {
        record(batch) {
          for (const { resource, scopeLogs } of arrayOf(batch.resourceLogs).map(objectOf)) {
            const shared = attributesOf(resource);
            for (const log of arrayOf(scopeLogs).flatMap((scope) => arrayOf(objectOf(scope).logRecords)))
              add(eventOf(log, shared));
          }
        },
        finish() {
          for (const reader of readers) reader.finish();
        },
      };
    },
  };
}
