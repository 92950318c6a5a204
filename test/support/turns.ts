import { assistant, at } from './logs.js';

/** What the person, a tool or the client puts into a transcript between calls. */
export function user(id, content, more = {}) {
  return {
    parentUuid: null,
    isSidechain: false,
    type: 'user',
    message: { role: 'user', content },
    uuid: `user-${id}`,
    timestamp: at(0),
    sessionId: 's',
    ...more,
  };
}

export const toolUse = (id, name) => ({ type: 'tool_use', id: `toolu_${id}`, name, input: {} });

export const toolResult = (id, characters, more) =>
  user(id, [{ tool_use_id: `toolu_${id}`, type: 'tool_result', content: 'x'.repeat(characters) }], more);

export const attachment = (id, fields, more = {}) => ({
  parentUuid: null,
  isSidechain: false,
  attachment: fields,
  type: 'attachment',
  uuid: `attachment-${id}`,
  timestamp: at(0),
  sessionId: 's',
  ...more,
});

/** A session of one call that writes this many tokens to the 5m cache, at $5 a million. */
export const oneCall = (sessionId, write5m, more = {}) => [assistant(sessionId, { write5m }, { sessionId, ...more })];
