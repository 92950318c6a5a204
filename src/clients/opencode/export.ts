import { hashId, shortHash } from '../../core/trace/hash.js';
import type { RecordSource } from '../../ingest/source.js';
import { arrayOf, isObject, objectOf } from '../../support/json.js';
import { addSession } from './session.js';

/** What `opencode export` writes. */
export const opencodeExport: RecordSource = {
  title: 'OpenCode exports',
  recognises: ({ info, messages }) =>
    isObject(info) && Array.isArray(messages) && messages.every((one) => isObject(objectOf(one).info)),
  open: (context) => ({
    record(record) {
      const { id, parentID, directory, version, time } = objectOf(record.info);
      const known = (value: unknown): string | undefined => (/^ses_/.test(String(value)) ? String(value) : undefined);
      // Shared exports often have their ids struck out.
      const rootId = known(parentID) ?? known(id) ?? shortHash(hashId(JSON.stringify(time ?? context.path)));
      const messages = arrayOf(record.messages)
        .map(objectOf)
        .map(({ info, parts }) => ({ data: objectOf(info), parts: () => arrayOf(parts).map(objectOf) }));
      addSession({ rootId, isSubagent: Boolean(parentID), directory, version }, messages, context);
    },
    finish() {},
  }),
};
