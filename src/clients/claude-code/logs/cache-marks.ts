import { sourceOfTool } from '../../../core/trace/draft.js';
import { addMark, type MarkKind } from '../../../core/trace/marks.js';
import { splitPart } from '../../../core/trace/trace.js';
import type { Line } from '../../../ingest/source.js';
import { canonicalModel, isClaude, modelVersion } from '../../../pricing/model-id.js';
import { arrayOf, type JsonObject, objectOf, stringOf } from '../../../support/json.js';
import { serverPart } from './fixed-context.js';
import { type MessageRecord, SYNTHETIC_MODEL } from './message-record.js';
import type { MessageThread } from './messages.js';

/** What the records of a call say beside its message. */
export interface CallSetting {
  sessionId: string | undefined;
  version: string | undefined;
  effort: string | undefined;
}

const RESUME_HOOK = 'SessionStart:resume';
const INTERRUPTED = '[Request interrupted';
/** A command that prompts the model starts with its message, and one that the client carries out with its name. */
const TYPED_COMMAND = /^<command-message>[^<]*<\/command-message>\s*<command-name>\/?([^<]*)</;
const MODEL_COMMAND = '<command-name>/model<';
const TOOL_SEARCHES = ['ToolSearch', 'MCPSearch'];
/** Claude models from this version on keep the cache when the effort changes. */
const KEEPS_CACHE_ON_EFFORT = 5.5;

/** Whether a line of a kind that is usually passed over may hold a mark, judging by its start. */
export function mayHoldMark(type: string, head: string): boolean {
  if (type === 'user') return head.includes('<command-') || head.includes(INTERRUPTED);
  return (type === 'progress' || type === 'hook_success') && head.includes(RESUME_HOOK);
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
  /** A search for tools has not come back yet. Its result names the tools that it loaded. */
  isSearching = false;
  private last: CallSetting | undefined;
  private awaitsCommandName = false;
  private invokedSkill: string | undefined;

  constructor(private readonly thread: MessageThread) {}

  add(kind: MarkKind, name?: string, position = this.thread.length): void {
    if (position > 0 || kind.startsWith('command')) addMark(this.thread.info, position, kind, name);
  }

  /** Takes the first record of the call that the thread has just added. */
  addCall({ model }: MessageRecord, setting: CallSetting, line: Line): void {
    const { last = setting } = this;
    const position = this.thread.length - 1;
    if (this.awaitsCommandName) {
      const name = stringOf(line.whole().attributionSkill) ?? this.invokedSkill;
      this.add('command with model', name && `/${name}`, position);
    }
    if (differs(last.effort, setting.effort) && effortBreaksCache(model)) this.add('effort', undefined, position);
    if (differs(last.version, setting.version)) this.add('upgrade', undefined, position);
    if (differs(last.sessionId, setting.sessionId)) this.add('resume', undefined, position);
    this.last = setting;
    this.awaitsCommandName = this.isSearching = false;
    this.invokedSkill = undefined;
  }

  noteToolUses({ blocks }: MessageRecord): void {
    for (const { tool, skill } of blocks) {
      this.invokedSkill = skill ?? this.invokedSkill;
      if (tool === undefined || !TOOL_SEARCHES.includes(tool)) continue;
      this.isSearching = true;
      this.add('tool loaded');
    }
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

  private addUser(content: unknown): void {
    const blocks = arrayOf(content).map(objectOf);
    const text = stringOf(content) ?? stringOf(blocks[0]?.text) ?? '';
    const command = TYPED_COMMAND.exec(text)?.[1];
    if (command) this.add('command', `/${command}`);
    else if (text.startsWith(MODEL_COMMAND)) this.add('model');
    else if (text.startsWith(INTERRUPTED)) this.add('error');
    if (!this.isSearching) return;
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

function differs(before: string | undefined, after: string | undefined): boolean {
  return before !== after && before !== undefined && after !== undefined;
}
