import { sum } from 'd3-array';
import { threadBeside } from '../../core/trace/draft.js';
import { hashId } from '../../core/trace/hash.js';
import { addMark } from '../../core/trace/marks.js';
import type { Call, LogKind } from '../../core/trace/trace.js';
import type { Conversation } from '../../ingest/conversation.js';
import { BadRecord, epochSeconds, type FileContext } from '../../ingest/source.js';
import { arrayOf, type JsonObject, objectOf, stringOf } from '../../support/json.js';
import { callOf, newConversation, type SessionFacts, sourceOf } from './session.js';

/** It ranks below version 1, whose record of a call is the original. */
export const OPENCODE_2_SESSION: LogKind = {
  client: 'opencode',
  name: 'opencode 2 session',
  rank: 6,
  profile: 'opencode2',
};

/** Version 2 has no `time.completed` that survives a copy, so a call's id leaves it out. */
export function callIn({ type, tokens, time, model, finish }: JsonObject): Call | undefined {
  if (type !== 'assistant' && type !== 'compaction') return undefined;
  const { id: modelID, providerID } = objectOf(model);
  return callOf({ tokens, time: { created: objectOf(time).created }, providerID, modelID, finish });
}

function addToolResults(conversation: Conversation, { content }: JsonObject, call: Call | undefined): void {
  for (const { type, name, state } of arrayOf(content).map(objectOf)) {
    if (type !== 'tool') continue;
    const characters = sum(arrayOf(objectOf(state).content), (part) => stringOf(objectOf(part).text)?.length);
    conversation.addInput(sourceOf(stringOf(name) ?? ''), characters || 1);
    if (call) call.tools++;
  }
}

/** A compaction that was copied from version 1 has no request. */
function addCompaction(conversation: Conversation, message: JsonObject, request: Call | undefined): void {
  const { created } = objectOf(message.time);
  conversation.addCompaction(
    {
      id: request?.id ?? hashId(`compaction ${created}`),
      time: epochSeconds(Number(created)),
      manual: message.reason === 'manual',
      summaryCharacters: stringOf(message.summary)?.length,
      version: conversation.info.version,
    },
    request,
  );
}

/** Adds one session of version 2. Each message is a row's `data` with its `type`, and they are in order. */
export function addSessionV2(
  facts: SessionFacts & { agent: unknown },
  messages: Iterable<JsonObject>,
  context: FileContext,
): void {
  const conversation = newConversation(facts, OPENCODE_2_SESSION, facts.agent, context);
  const { info, calls } = conversation;
  const failed: Call[] = [];
  let lastVariant: unknown;
  for (const message of messages) {
    try {
      const call = callIn(message);
      if (message.type === 'compaction') {
        if (message.status === 'completed') addCompaction(conversation, message, call);
        else if (call) failed.push(call);
      } else if (message.type === 'assistant') {
        const { id, providerID, variant = 'default' } = objectOf(message.model);
        if (call) {
          if (calls.length > 0 && variant !== lastVariant) addMark(info, calls.length, 'effort');
          lastVariant = variant;
          conversation.addCall(call, `${providerID}/${id}`);
        }
        if (message.error) addMark(info, calls.length, 'error');
        addToolResults(conversation, message, call);
      } else if (typeof message.text === 'string')
        conversation.addInput(message.type === 'user' ? 'prompts' : 'other', message.text.length);
    } catch (error) {
      if (!(error instanceof BadRecord)) throw error;
      context.builder.skipped.brokenLines++;
    }
  }
  conversation.finish(context.builder);
  context.builder.addThread(threadBeside(info, 'side'), failed);
}
