import type { RecordSource } from '../../ingest/source.js';
import { isObject, type JsonObject, objectOf } from '../../support/json.js';
import type { KnownUsage } from '../client.js';
import { PiSession } from './session.js';

const isHeader = ({ type, id, cwd, timestamp }: JsonObject): boolean =>
  type === 'session' && [id, cwd, timestamp].every((value) => typeof value === 'string');
const isEntry = (record: JsonObject): boolean =>
  'parentId' in record &&
  typeof record.type === 'string' &&
  typeof record.id === 'string' &&
  typeof record.timestamp === 'string';
const ROLES = ['user', 'assistant', 'toolResult', 'system'];
const NEWEST_FORMAT = 3;

/** pi logs the version of its format, and not that of the program. */
export const isNewerHeader = (start: string): boolean =>
  Number(/^[^\n]*?"version":\s*(\d+)/.exec(start)?.[1]) > NEWEST_FORMAT;

export function usageIn(record: JsonObject): KnownUsage | undefined {
  const { role, usage } = objectOf(record.message);
  if (['input', 'cacheRead', 'cacheWrite'].some((key) => key in objectOf(record.usage ?? usage))) return 'call';
  // Extensions keep whatever they like in a tool's result, and in entries of their own.
  return role === 'toolResult' || String(record.type).startsWith('custom') ? 'aside' : undefined;
}

export const piSessions: RecordSource = {
  title: 'pi sessions',
  recognises: (record) =>
    isHeader(record) ||
    (isEntry(record) && record.type === 'message' && ROLES.includes(String(objectOf(record.message).role))),
  open(context) {
    let session: PiSession | undefined;
    return {
      owns: (record) =>
        isEntry(record) || (record.type === 'message' && isObject(record.message) && !('sessionId' in record)),
      record(record) {
        if (isHeader(record)) {
          session?.finish();
          session = new PiSession(record, context);
        } else {
          session ??= new PiSession({}, context);
          session.add(record);
        }
      },
      finish: () => session?.finish(),
    };
  },
};
