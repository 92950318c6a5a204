import { JSONParser } from '@streamparser/json';
import { InputError } from '../support/errors.js';
import { isObject } from '../support/json.js';
import type { RecordRouter } from './record-router.js';
import { type Chunks, NotALog } from './source.js';

/** A record is held whole, so this bounds memory. A list of them can be of any length. */
const MAX_RECORD_BYTES = 200e6;

/** Reads a list of records, or records that are indented over several lines. */
export async function readJsonDocument(
  chunks: Chunks,
  router: RecordRouter,
  { path, isList }: { path: string; isList: boolean },
): Promise<void> {
  const parser = new JSONParser({ paths: [isList ? '$.*' : '$'], keepStack: false, separator: '' });
  let [records, pendingBytes] = [0, 0];
  let fault: Error | undefined;
  let thrown: unknown;
  parser.onError = (error) => {
    fault ??= error;
  };
  parser.onValue = ({ value }) => {
    pendingBytes = 0;
    try {
      if (isObject(value))
        router.record(value, { number: ++records, startsWith: () => false, tail: () => '', whole: () => value });
    } catch (error) {
      thrown ??= error;
    }
  };
  for await (const chunk of chunks) {
    pendingBytes += chunk.length;
    if (pendingBytes > MAX_RECORD_BYTES)
      throw new InputError(`${path} has a JSON record of over 200 MB. Write one record a line, or a list of records.`);
    parser.write(chunk);
    if (thrown) throw thrown;
    if (fault) break;
  }
  if (!fault && !parser.isEnded) parser.end();
  if (!fault) return;
  if (!router.reader) throw new NotALog('it is not valid JSON. Check that it is whole');
  throw new InputError(`${path}: the JSON is cut short or broken after record ${records}. Mend it, or save it again.`);
}
