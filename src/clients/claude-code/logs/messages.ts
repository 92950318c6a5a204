import type { TraceBuilder } from '../../../core/trace/builder.js';
import { addRead, newCall, sourceOfTool, threadBeside } from '../../../core/trace/draft.js';
import { hashId } from '../../../core/trace/hash.js';
import {
  type Call,
  EDITS,
  ENDS_TURN,
  PART_OF,
  PLACEHOLDER_OUTPUT,
  type ThreadInfo,
} from '../../../core/trace/trace.js';
import { timeOf } from '../../../ingest/source.js';
import { splitParts } from '../../../ingest/usage/iterations.js';
import { tokensIn } from '../../../pricing/text-size.js';
import { promptTokens } from '../../../pricing/tokens.js';
import { detached } from '../../../support/collections.js';
import type { JsonObject } from '../../../support/json.js';
import type { Block, MessageRecord } from './message-record.js';

const MAX_TOOLS_PER_CALL = 255;
const EDIT_TOOLS = ['Edit', 'Write', 'MultiEdit', 'NotebookEdit'];

interface Message {
  call: Call;
  position: number;
  usageWithParts: JsonObject | undefined;
  complete: boolean;
  contentBytes: number;
  toolIds: number[];
}

/**
 * Some gateways reuse ids, and then only the size of the prompt tells their calls apart. One call's
 * records differ in it only while its usage is still arriving.
 */
function isSameCall({ call, complete }: Message, record: MessageRecord): boolean {
  const known = promptTokens(call);
  const given = promptTokens(record.tokens);
  return known === given || known === 0 || given === 0 || (!complete && record.complete);
}

/** Gathers one thread's messages from their records. */
export class MessageThread {
  // A string cut from a line keeps the whole line in memory, so only hashes and one model name are held.
  private readonly messages: Message[] = [];
  private readonly latestById = new Map<number, Message>();
  private readonly files = new Map<number, number>();
  private readonly used = new Set<string>();
  private model = '';

  constructor(readonly info: ThreadInfo) {}

  get length(): number {
    return this.messages.length;
  }

  get lastCall(): Call | undefined {
    return this.messages.at(-1)?.call;
  }

  /** Returns the call if this record is its first. */
  add(record: MessageRecord): Call | undefined {
    const { tokens } = record;
    const latest = this.latestById.get(record.id);
    const known = latest && isSameCall(latest, record) ? latest : undefined;
    const message = known ?? this.start(record);
    const { call } = message;
    const excess = tokens.output - call.output || promptTokens(tokens) - promptTokens(call);
    if (excess > 0) Object.assign(call, tokens);
    if (excess >= 0) {
      call.terms = record.terms;
      message.usageWithParts = record.usageWithParts ?? message.usageWithParts;
    }
    message.complete ||= record.complete;
    call.missReason ||= record.missReason;
    call.webSearches = Math.max(call.webSearches, record.webSearches);
    for (const block of record.blocks) this.addBlock(message, block);
    return known ? undefined : call;
  }

  finish(builder: TraceBuilder): void {
    const calls: Call[] = [];
    const parts = { summary: [] as Call[], side: [] as Call[] };
    for (const { call, usageWithParts, complete, contentBytes, toolIds } of this.messages) {
      call.tools = toolIds.length;
      if (call.tools === 0) call.flags |= ENDS_TURN;
      if (!complete) {
        call.flags |= PLACEHOLDER_OUTPUT;
        call.unloggedOutput = Math.max(0, tokensIn(contentBytes, 'answer', call.model) - call.output);
      }
      if (usageWithParts) for (const part of splitParts(call, usageWithParts)) parts[part.kind].push(part.call);
      calls.push(call);
    }
    if (this.used.size > 0) this.info.used = [...this.used];
    builder.addThread(this.info, calls);
    for (const kind of ['summary', 'side'] as const) {
      if (parts[kind].length > 0) builder.addThread(threadBeside(this.info, kind), parts[kind]);
    }
  }

  private start({ id, isUnique, model, tokens, timestamp, requestId }: MessageRecord): Message {
    if (model !== this.model) this.model = model;
    const time = timeOf(timestamp);
    const call = newCall(this.model, tokens, time, isUnique ? id : hashId(`${id} ${time}`), hashId(requestId));
    const message = {
      call,
      position: this.length,
      usageWithParts: undefined,
      complete: false,
      contentBytes: 0,
      toolIds: [],
    };
    this.messages.push(message);
    this.latestById.set(id, message);
    return message;
  }

  private addBlock(message: Message, { tool, skill, id, fileRead, bytes }: Block): void {
    if (id !== 0 && message.toolIds.includes(id)) return;
    if (tool !== undefined && message.toolIds.length < MAX_TOOLS_PER_CALL) message.toolIds.push(id);
    if (tool && EDIT_TOOLS.includes(tool)) message.call.flags |= EDITS;
    if (tool?.startsWith('mcp__')) this.used.add(detached(sourceOfTool(tool)));
    if (skill) this.used.add(PART_OF.skill(skill));
    if (fileRead !== 0) addRead(this.info, message.position, this.files, fileRead);
    message.contentBytes += bytes;
  }
}
