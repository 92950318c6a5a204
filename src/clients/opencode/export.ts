import { hashId, shortHash } from '../../core/trace/hash.js';
import type { RecordSource } from '../../ingest/source.js';
import { arrayOf, isObject, type JsonObject, objectOf } from '../../support/json.js';
import { addSession } from './session.js';
import { addSessionV2 } from './session-v2.js';

const isOfVersion1 = ({ info }: JsonObject): boolean => isObject(info);
const isOfVersion2 = ({ id, type, time }: JsonObject): boolean =>
  typeof id === 'string' && typeof type === 'string' && isObject(time);

/** What `opencode export` writes in version 1, and `opencode session export` in version 2. */
export const opencodeExport: RecordSource = {
  title: 'OpenCode exports',
  recognises: ({ info, messages }) =>
    isObject(info) &&
    Array.isArray(messages) &&
    [isOfVersion1, isOfVersion2].some((fits) => messages.every((one) => fits(objectOf(one)))),
  open: (context) => ({
    record(record) {
      const { id, parentID, directory, location, version, agent, time } = objectOf(record.info);
      const known = (value: unknown): string | undefined => (/^ses_/.test(String(value)) ? String(value) : undefined);
      // Shared exports often have their ids struck out.
      const rootId = known(parentID) ?? known(id) ?? shortHash(hashId(JSON.stringify(time ?? context.path)));
      const facts = {
        rootId,
        isSubagent: Boolean(parentID),
        directory: directory ?? objectOf(location).directory,
        version,
      };
      const messages = arrayOf(record.messages).map(objectOf);
      if (!messages.some(isOfVersion1)) return addSessionV2({ ...facts, agent }, messages, context);
      addSession(
        facts,
        messages.map(({ info, parts }) => ({ data: objectOf(info), parts: () => arrayOf(parts).map(objectOf) })),
        context,
      );
    },
    finish() {},
  }),
};
