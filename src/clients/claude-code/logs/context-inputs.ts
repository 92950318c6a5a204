import { sum } from 'd3-array';
import { addInput, sourceOfTool } from '../../../core/trace/draft.js';
import { hashId } from '../../../core/trace/hash.js';
import { PART_OF } from '../../../core/trace/trace.js';
import { detached } from '../../../support/collections.js';
import { arrayOf, isObject, type JsonObject, objectOf, stringOf } from '../../../support/json.js';
import { serverPart } from './fixed-context.js';
import type { Block } from './message-record.js';
import type { MessageThread } from './messages.js';

/** A picture is billed by its size in pixels, at about this many characters' worth. */
const IMAGE_CHARACTERS = 4000;
const MAX_DEPTH = 6;

/** The attachments that are sent, for clients that don't log what they made of them: their source, and where their text is. */
const ATTACHMENTS: Record<string, [source: string, ...keys: string[]]> = {
  instructions: ['instructions', 'files'],
  nested_memory: ['instructions', 'content'],
  skill_listing: ['skills', 'content'],
  invoked_skills: ['skills', 'skills'],
  // Its `stdout` is the same text as a `hook_additional_context`.
  hook_success: ['hooks', 'content'],
  hook_additional_context: ['hooks', 'content'],
  hook_blocking_error: ['hooks', 'blockingError'],
  async_hook_response: ['hooks', 'response'],
  queued_command: ['prompts', 'prompt'],
  file: ['other', 'content'],
  edited_text_file: ['other', 'snippet'],
  diagnostics: ['other', 'files'],
  task_reminder: ['other', 'content'],
  todo_reminder: ['other', 'content'],
  deferred_tools_delta: ['other', 'addedLines'],
  agent_listing_delta: ['other', 'addedLines'],
};

function charactersIn(value: unknown, depth = 0): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return 0;
  if (isObject(value) && (value.type === 'image' || value.type === 'document')) return IMAGE_CHARACTERS;
  return sum(Object.entries(value), ([key, inner]) =>
    key === 'type' || key === 'rawContent' ? 0 : charactersIn(inner, depth + 1),
  );
}

/** Records the source of everything that enters a thread between its calls. */
export class ContextInputs {
  private readonly sourcesByToolUse = new Map<number, string>();

  constructor(private readonly thread: MessageThread) {}

  noteToolUses(blocks: readonly Block[]): void {
    for (const { id, tool } of blocks) if (tool) this.sourcesByToolUse.set(id, detached(sourceOfTool(tool)));
  }

  addResult(toolUseId: string | undefined, characters: number): void {
    this.add(this.sourcesByToolUse.get(hashId(toolUseId)) ?? 'other', characters);
  }

  addUser(record: JsonObject): void {
    const { content } = objectOf(record.message);
    const isSkill = this.sourcesByToolUse.get(hashId(stringOf(record.sourceToolUseID))) === PART_OF.tool('Skill');
    const source = record.isCompactSummary ? 'summaries' : isSkill ? 'skills' : 'prompts';
    for (const block of Array.isArray(content) ? content : [content]) {
      const { type, tool_use_id: id, content: result } = objectOf(block);
      if (type === 'tool_result') this.addResult(stringOf(id), Math.max(1, charactersIn(result)));
      else this.add(source, charactersIn(block));
    }
  }

  addAttachment(record: JsonObject): void {
    const attachment = objectOf(record.attachment);
    const type = stringOf(attachment.type) ?? '';
    if (type === 'mcp_instructions_delta') {
      for (const [i, name] of arrayOf(attachment.addedNames).entries())
        this.add(serverPart(String(name)), charactersIn(arrayOf(attachment.addedBlocks)[i]));
      return;
    }
    const [source, ...keys] = Object.hasOwn(ATTACHMENTS, type) ? ATTACHMENTS[type] : ['other'];
    this.add(source, charactersIn(record.rendered ?? keys.map((key) => attachment[key])));
  }

  private add(source: string, characters: number): void {
    addInput(this.thread.info, this.thread.length, source, characters);
  }
}
