import { sum } from 'd3-array';
import { newCall, newThread, sourceOfTool, threadBeside, UNKNOWN_MODEL } from '../../core/trace/draft.js';
import { hashId } from '../../core/trace/hash.js';
import { addMark } from '../../core/trace/marks.js';
import { type Call, ENDS_TURN, type LogKind } from '../../core/trace/trace.js';
import { Conversation } from '../../ingest/conversation.js';
import { BadRecord, durationOf, epochSeconds, type FileContext, tokenCount, versionOf } from '../../ingest/source.js';
import { termsOf, uncachedInput } from '../../ingest/usage/usage.js';
import { hostedModel } from '../../pricing/model-id.js';
import { type JsonObject, objectOf, stringOf } from '../../support/json.js';
import { BUILT_IN_TOOLS } from './tools.js';

export const OPENCODE_SESSION: LogKind = {
  client: 'opencode',
  name: 'opencode session',
  rank: 5,
  profile: 'opencode',
  firesAfterCall: true,
};
/** Parts are most of a database, so by default only those this near a compaction are read. */
const MESSAGES_BEFORE_COMPACTION = 10;
/** OpenCode lists fast mode as a model of its own. Other makers have real models whose ids end so. */
const FAST_MODE = /^(.*\b(?:claude|gpt)-.+)-fast$/;
const BUILT_IN_AGENTS = ['general', 'explore'];

export interface SessionFacts {
  /** The id of the session that the person started. A subagent has its parent's. */
  rootId: string;
  isSubagent: boolean;
  directory: unknown;
  version: unknown;
}

export interface Message {
  data: JsonObject;
  parts(): JsonObject[];
}

export function callOf({ tokens: logged, time, providerID, modelID, finish }: JsonObject): Call | undefined {
  const { cache, total, ...counts } = objectOf(logged);
  const { read, write } = objectOf(cache);
  const [output, reasoning] = [tokenCount(counts.output), tokenCount(counts.reasoning)];
  const [cacheRead, cacheWrite5m] = [tokenCount(read), tokenCount(write)];
  const input = uncachedInput(counts.input, cacheRead + cacheWrite5m);
  const counted = input + output + cacheRead + cacheWrite5m;
  if (counted === 0) return undefined;
  // Older versions count reasoning within the output, and their total shows it.
  const tokens = {
    input,
    cacheRead,
    cacheWrite5m,
    cacheWrite1h: 0,
    output: total === counted - input + Number(counts.input ?? 0) ? output : output + reasoning,
  };
  const { created, completed } = objectOf(time);
  // A fork copies calls under new ids.
  const id = hashId(`${created} ${completed} ${modelID} ${Object.values(tokens)}`);
  const model = stringOf(modelID) ?? UNKNOWN_MODEL;
  const inFastMode = FAST_MODE.exec(model)?.[1];
  const billedModel = hostedModel(stringOf(providerID), inFastMode ?? model);
  const call = newCall(billedModel, tokens, epochSeconds(Number(created)), id);
  if (inFastMode) call.terms = termsOf('fast', undefined, undefined);
  call.isTtlUnstated = cacheWrite5m > 0;
  if (finish === 'stop') call.flags |= ENDS_TURN;
  return call;
}

/** An MCP server's tool is named `server_tool`. */
export function sourceOf(tool: string): string {
  if (tool === 'skill') return 'skills';
  const server = BUILT_IN_TOOLS.has(tool) ? undefined : /^(.+?)_/.exec(tool)?.[1];
  return sourceOfTool(server ? `mcp__${server}` : tool);
}

function addParts(conversation: Conversation, { data, parts }: Message): void {
  for (const { type, tool, state, text, synthetic } of parts()) {
    const { output, error } = objectOf(state);
    if (type === 'tool') conversation.addInput(sourceOf(stringOf(tool) ?? ''), stringOf(output ?? error)?.length ?? 1);
    else if (data.role === 'user') conversation.addInput(synthetic ? 'other' : 'prompts', stringOf(text)?.length ?? 0);
  }
}

const isSummary = ({ data }: Message): boolean => data.role === 'assistant' && data.summary === true;

function addCompaction(conversation: Conversation, summary: Message, asked: Message | undefined, request: Call): void {
  const { created, completed } = objectOf(summary.data.time);
  const manual = asked?.parts().some(({ type, auto }) => type === 'compaction' && auto === false) === true;
  const durationSeconds = durationOf(Number(completed) - Number(created));
  const summaryCharacters =
    sum(summary.parts(), ({ type, text }) => (type === 'text' ? stringOf(text)?.length : 0)) || undefined;
  const { version } = conversation.info;
  const time = request.time + (durationSeconds ?? 0);
  conversation.addCompaction({ id: request.id, time, manual, durationSeconds, summaryCharacters, version }, request);
}

export function newConversation(
  { rootId, isSubagent, directory, version }: SessionFacts,
  log: LogKind,
  agent: unknown,
  { options }: FileContext,
): Conversation {
  const info = {
    ...newThread(isSubagent ? 'subagent' : 'main', log, hashId(rootId)),
    sessionName: rootId,
    project: stringOf(directory),
    version: versionOf(version),
  };
  const conversation = new Conversation(info, options.sources);
  if (isSubagent) conversation.info.agentType = BUILT_IN_AGENTS.find((name) => name === agent);
  return conversation;
}

/** Adds one session of version 1, whose messages are in order, from a database or an export. */
export function addSession(facts: SessionFacts, messages: readonly Message[], context: FileContext): void {
  const { builder, options } = context;
  const conversation = newConversation(facts, OPENCODE_SESSION, messages[0]?.data.agent, context);
  const failed: Call[] = [];
  const { calls, info } = conversation;
  // A model's variants are its levels of effort.
  let lastVariant: unknown;
  for (const [i, message] of messages.entries()) {
    try {
      const { data } = message;
      const call = data.role === 'assistant' ? callOf(data) : undefined;
      if (call && isSummary(message)) {
        if (data.error) failed.push(call);
        else addCompaction(conversation, message, messages[i - 1], call);
        continue;
      }
      if (call) {
        if (calls.length > 0 && data.variant !== lastVariant) addMark(info, calls.length, 'effort');
        lastVariant = data.variant;
        conversation.addCall(call, `${data.providerID}/${data.modelID}`);
      }
      if (data.error) addMark(info, calls.length, 'error');
      if (options.sources || messages.slice(i + 1, i + 1 + MESSAGES_BEFORE_COMPACTION).some(isSummary))
        addParts(conversation, message);
    } catch (error) {
      if (!(error instanceof BadRecord)) throw error;
      builder.skipped.brokenLines++;
    }
  }
  conversation.finish(builder);
  builder.addThread(threadBeside(info, 'side'), failed);
}
