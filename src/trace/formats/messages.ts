import { promptTokens } from '../../pricing/tokens.js';
import { entryOf } from '../../support/collections.js';
import { arrayOf, type JsonObject, objectOf, stringOf } from '../../support/json.js';
import type { TraceBuilder } from '../builder.js';
import { hashId } from '../hash.js';
import { keys, type Shape, TEXT_BYTES } from '../shape.js';
import { type Call, ENDS_TURN, MISS_REASONS, PLACEHOLDER_OUTPUT, type ThreadInfo } from '../trace.js';
import { BadRecord, type Line, newCall, timeOf } from './format.js';
import { hasParts, splitParts } from './iterations.js';
import { anthropicTokens, billingFlags } from './usage.js';

/** Bytes of logged text per output token, on public calls whose count is known. */
const BYTES_PER_OUTPUT_TOKEN = 3.1;
const MAX_TOOLS_PER_CALL = 255;

/** What `MessageThread` reads of a record's `message`. */
export const MESSAGE_SHAPE: Shape = {
  ...keys('model', 'id', 'stop_reason'),
  content: { ...keys('type', 'id', 'name'), input: keys('file_path'), textBytes: TEXT_BYTES },
  usage: {
    ...keys('input_tokens', 'output_tokens', 'cache_read_input_tokens', 'cache_creation_input_tokens'),
    ...keys('speed', 'inference_geo'),
    cache_creation: keys('ephemeral_5m_input_tokens', 'ephemeral_1h_input_tokens'),
    iterations: keys('type'),
  },
  diagnostics: { cache_miss_reason: keys('type') },
};

interface Message {
  call: Call;
  position: number;
  /** Kept only where it has iterations to split. */
  usage?: JsonObject;
  complete: boolean;
  contentBytes: number;
  toolIds: unknown[];
}

/** Gathers one thread's Anthropic messages, each of which may be logged over several records. */
export class MessageThread {
  readonly info: ThreadInfo;
  private readonly messages = new Map<string, Message>();
  private readonly files = new Map<string, number>();

  constructor(info: ThreadInfo) {
    this.info = info;
  }

  get length(): number {
    return this.messages.size;
  }

  /** Returns the call if this record is its first. */
  add(record: JsonObject, requestId: string | undefined, line: Line): Call | undefined {
    const message = objectOf(record.message);
    const model = stringOf(message.model);
    if (model === '<synthetic>') return undefined;
    const id = stringOf(message.id) ?? requestId ?? stringOf(line.whole().uuid);
    if (!model || !id) throw new BadRecord();
    const usage = objectOf(message.usage);
    const tokens = anthropicTokens(usage);

    let known = this.messages.get(id);
    const isNew = known === undefined;
    if (known === undefined) {
      const call = newCall(model, tokens, timeOf(record.timestamp), hashId(id), hashId(requestId));
      known = { call, position: this.length, complete: false, contentBytes: 0, toolIds: [] };
      this.messages.set(id, known);
    }
    const { call } = known;
    if (tokens.output > call.output || (tokens.output === call.output && promptTokens(tokens) >= promptTokens(call))) {
      if (!isNew) Object.assign(call, tokens);
      call.flags = billingFlags(usage);
      if (hasParts(usage)) {
        const whole = objectOf(objectOf(line.whole().message).usage);
        splitParts({ ...call }, whole); // A bad iteration must fail on its own line.
        known.usage = whole;
      }
    }
    known.complete ||= message.stop_reason !== null;
    const reason = objectOf(objectOf(message.diagnostics).cache_miss_reason).type;
    if (reason) call.missReason = Math.max(0, (MISS_REASONS as readonly unknown[]).indexOf(reason));
    for (const block of arrayOf(message.content)) this.addBlock(known, objectOf(block));
    return isNew ? call : undefined;
  }

  finish(builder: TraceBuilder): void {
    const calls: Call[] = [];
    const parts = { summary: [] as Call[], side: [] as Call[] };
    for (const { call, usage, complete, contentBytes, toolIds } of this.messages.values()) {
      call.tools = toolIds.length;
      if (call.tools === 0) call.flags |= ENDS_TURN;
      if (!complete) {
        call.flags |= PLACEHOLDER_OUTPUT;
        call.unloggedOutput = Math.max(0, Math.round(contentBytes / BYTES_PER_OUTPUT_TOKEN) - call.output);
      }
      for (const part of usage ? splitParts(call, usage) : []) parts[part.kind].push(part.call);
      calls.push(call);
    }
    builder.addThread(this.info, calls);
    for (const kind of ['summary', 'side'] as const) {
      builder.addThread({ ...this.info, kind, compactions: [], reads: [] }, parts[kind]);
    }
  }

  private addBlock(message: Message, block: JsonObject): void {
    if (block.type === 'tool_use') {
      if (block.id !== undefined && message.toolIds.includes(block.id)) return;
      if (message.toolIds.length < MAX_TOOLS_PER_CALL) message.toolIds.push(block.id);
      const path = block.name === 'Read' ? stringOf(objectOf(block.input).file_path) : undefined;
      if (path) {
        this.info.reads.push(
          message.position,
          entryOf(this.files, path, () => this.files.size),
        );
      }
    }
    if (!message.complete) message.contentBytes += Number(block.textBytes);
  }
}
