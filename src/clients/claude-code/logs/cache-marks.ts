import { sourceOfTool } from '../../../core/trace/draft.js';
import { addMark, type MarkKind } from '../../../core/trace/marks.js';
import { type Call, splitPart } from '../../../core/trace/trace.js';
import type { Line } from '../../../ingest/source.js';
import { canonicalModel, isClaude, modelVersion } from '../../../pricing/model-id.js';
import { arrayOf, type JsonObject, objectOf, stringOf } from '../../../support/json.js';
import { serverPart } from './fixed-context.js';
import { SYNTHETIC_MODEL } from './message-record.js';
import type { MessageThread } from './messages.js';

/** A call's first record, or the text of its line where that was matched and not parsed. */
export type CallRecord = JsonObject | string;

/** In a matched line, these members come before the message or after the record's type. */
function settingOf(record: CallRecord, key: 'sessionId' | 'version' | 'effort'): string | undefined {
  if (typeof record !== 'string') return stringOf(record[key]);
  const outside =
    record.slice(0, record.indexOf('"message":')) + record.slice(record.lastIndexOf('"type":"assistant"'));
  const start = outside.indexOf(`"${key}":"`) + key.length + 4;
  return start < key.length + 4 ? undefined : outside.slice(start, outside.indexOf('"', start));
}

const RESUME_HOOK = 'SessionStart:resume';
const INTERRUPTED = '[Request interrupted';
/** A command that prompts the model starts with its message, and one that the client carries out with its name. */
const TYPED_COMMAND = /^<command-message>[^<]*<\/command-message>\s*<command-name>\/?([^<]*)</;
const MODEL_COMMAND = '<command-name>/model<';
/** A command, an interruption, or the hook of a resume, as the client lays each out. */
const MARK_START =
  /,"message":\{"role":"user","content":(?:\[\{"type":"text","text":)?"(?:<command-|\[Request interrupted)|(?:,"data":\{"type":"hook_progress","hookEvent":"\w+")?,"hookName":"SessionStart:resume"/y;
/** Claude models from this version on keep the cache when the effort changes. */
const KEEPS_CACHE_ON_EFFORT = 5.5;

/** Whether a line of a kind that is usually passed over may hold a mark, judging by what follows its type. */
export function mayHoldMark(type: string, head: string, afterType: number): boolean {
  if (type !== 'user' && type !== 'progress' && type !== 'hook_success') return false;
  MARK_START.lastIndex = afterType;
  return MARK_START.test(head);
}

export function serverOf(tool: string): string | undefined {
  const [kind, name] = splitPart(sourceOfTool(tool));
  return kind === 'mcp' ? name : undefined;
}

function effortBreaksCache(logged: string): boolean {
  const model = canonicalModel(logged);
  return !isClaude(model) || (modelVersion(model) ?? 0) < KEEPS_CACHE_ON_EFFORT;
}

/** Records what happens between a thread's calls that can explain a cache miss. */
export class CacheMarks {
  private lastRecord: CallRecord = {};
  private lastCachedTokens = 0;
  private awaitsCommandName = false;

  constructor(private readonly thread: MessageThread) {}

  add(kind: MarkKind, name?: string, position = this.thread.length): void {
    if (position > 0 || kind.startsWith('command')) addMark(this.thread.info, position, kind, name);
  }

  /** Takes the first record of the call that the thread has just added. It runs for every call, so it does little. */
  addCall(call: Call, record: CallRecord, line: Line): void {
    // Nearly every call reads all that the last one cached, and then there is nothing to explain.
    if (this.awaitsCommandName || call.cacheRead < this.lastCachedTokens) this.explain(call, record, line);
    this.lastRecord = record;
    this.lastCachedTokens = call.cacheRead + call.cacheWrite5m + call.cacheWrite1h;
  }

  addRecord(record: JsonObject): void {
    const { type, subtype, message, attachment, data } = record;
    if (type === 'user') this.addUser(objectOf(message).content);
    else if (type === 'attachment') this.addAttachment(objectOf(attachment));
    else if (type === 'cost-state' || (type === 'progress' && objectOf(data).hookName === RESUME_HOOK))
      this.add('resume');
    else if (type === 'system' && subtype === 'api_error') this.add('error');
    else if (type === 'system' && subtype === 'local_command') this.addUser(record.content);
    // The client makes up an answer to report an error, or on resuming a conversation that ends without one.
    else if (type === 'assistant' && objectOf(message).model === SYNTHETIC_MODEL)
      this.add(record.isApiErrorMessage === true ? 'error' : 'resume');
  }

  private explain({ model }: Call, record: CallRecord, line: Line): void {
    const position = this.thread.length - 1;
    if (this.awaitsCommandName) {
      const name = stringOf(line.whole().attributionSkill);
      this.add('command with model', name && `/${name}`, position);
      this.awaitsCommandName = false;
    }
    const differs = (key: Parameters<typeof settingOf>[1]): boolean => {
      const [before, after] = [settingOf(this.lastRecord, key), settingOf(record, key)];
      return before !== after && before !== undefined && after !== undefined;
    };
    if (differs('effort') && effortBreaksCache(model)) this.add('effort', undefined, position);
    if (differs('version')) this.add('upgrade', undefined, position);
    if (differs('sessionId')) this.add('resume', undefined, position);
  }

  private addUser(content: unknown): void {
    const blocks = arrayOf(content).map(objectOf);
    const text = stringOf(content) ?? stringOf(blocks[0]?.text) ?? '';
    const command = TYPED_COMMAND.exec(text)?.[1];
    if (command) this.add('command', `/${command}`);
    else if (text.startsWith(MODEL_COMMAND)) this.add('model');
    else if (text.startsWith(INTERRUPTED)) this.add('error');
    // The result of a search for tools names those that it loaded.
    const results = blocks.flatMap((block) => arrayOf(block.content));
    const tool = results.map((result) => stringOf(objectOf(result).tool_name)).find(Boolean);
    if (tool) this.add('tool loaded', serverOf(tool) ?? tool);
  }

  private addAttachment({ type, model, hookName, addedNames, removedNames }: JsonObject): void {
    const names = (): string[] =>
      [...arrayOf(addedNames), ...arrayOf(removedNames)].flatMap((one) => stringOf(one) ?? []);
    if (type === 'command_permissions' && stringOf(model)) this.awaitsCommandName = true;
    else if (type === 'hook_success' && hookName === RESUME_HOOK) this.add('resume');
    else if (type === 'mcp_instructions_delta' || type === 'deferred_tools_delta') {
      const servers = names().map((name) =>
        type === 'deferred_tools_delta' ? serverOf(name) : splitPart(serverPart(name))[1],
      );
      const server = servers.find(Boolean);
      if (server) this.add('server', server);
    }
  }
}
