import { promptTokens } from '../../pricing/tokens.js';
import { entryOf } from '../../support/collections.js';
import type { JsonObject } from '../../support/json.js';
import type { TraceBuilder } from '../builder.js';
import { hashId } from '../hash.js';
import { type Call, ENDS_TURN, PLACEHOLDER_OUTPUT, type ThreadInfo } from '../trace.js';
import { newCall, timeOf } from './format.js';
import { splitParts } from './iterations.js';
import type { Block, MessageRecord } from './message-record.js';

/** Bytes of logged content per output token: 2.9 to 4.1 by model, on public calls whose count is known. */
const BYTES_PER_OUTPUT_TOKEN = 3.4;
const MAX_TOOLS_PER_CALL = 255;

interface Message {
  call: Call;
  position: number;
  usageWithParts: JsonObject | undefined;
  complete: boolean;
  contentBytes: number;
  toolIds: number[];
}

/** Gathers one thread's messages from their records. */
export class MessageThread {
  readonly info: ThreadInfo;
  // A string cut from a line keeps the whole line in memory, so only hashes and one model name are held.
  private readonly messages = new Map<number, Message>();
  private readonly files = new Map<number, number>();
  private model = '';

  constructor(info: ThreadInfo) {
    this.info = info;
  }

  get length(): number {
    return this.messages.size;
  }

  /** Returns the call if this record is its first. */
  add(record: MessageRecord): Call | undefined {
    const { tokens } = record;
    const known = this.messages.get(record.id);
    const message = known ?? this.start(record);
    const { call } = message;
    const excess = tokens.output - call.output || promptTokens(tokens) - promptTokens(call);
    if (excess > 0) Object.assign(call, tokens);
    if (excess >= 0) {
      call.flags = record.flags;
      message.usageWithParts = record.usageWithParts ?? message.usageWithParts;
    }
    message.complete ||= record.complete;
    call.missReason ||= record.missReason;
    for (const block of record.blocks) this.addBlock(message, block);
    return known ? undefined : call;
  }

  finish(builder: TraceBuilder): void {
    const calls: Call[] = [];
    const parts = { summary: [] as Call[], side: [] as Call[] };
    for (const { call, usageWithParts, complete, contentBytes, toolIds } of this.messages.values()) {
      call.tools = toolIds.length;
      if (call.tools === 0) call.flags |= ENDS_TURN;
      if (!complete) {
        call.flags |= PLACEHOLDER_OUTPUT;
        call.unloggedOutput = Math.max(0, Math.round(contentBytes / BYTES_PER_OUTPUT_TOKEN) - call.output);
      }
      if (usageWithParts) for (const part of splitParts(call, usageWithParts)) parts[part.kind].push(part.call);
      calls.push(call);
    }
    builder.addThread(this.info, calls);
    for (const kind of ['summary', 'side'] as const) {
      if (parts[kind].length > 0) builder.addThread({ ...this.info, kind, compactions: [], reads: [] }, parts[kind]);
    }
  }

  private start({ id, model, tokens, timestamp, requestId }: MessageRecord): Message {
    if (model !== this.model) this.model = model;
    const call = newCall(this.model, tokens, timeOf(timestamp), id, hashId(requestId));
    const message = {
      call,
      position: this.length,
      usageWithParts: undefined,
      complete: false,
      contentBytes: 0,
      toolIds: [],
    };
    this.messages.set(id, message);
    return message;
  }

  private addBlock(message: Message, { isToolUse, id, fileRead, bytes }: Block): void {
    if (id !== 0 && message.toolIds.includes(id)) return;
    if (isToolUse && message.toolIds.length < MAX_TOOLS_PER_CALL) message.toolIds.push(id);
    if (fileRead !== 0)
      this.info.reads.push(
        message.position,
        entryOf(this.files, fileRead, () => this.files.size),
      );
    message.contentBytes += bytes;
  }
}
