import { sum } from 'd3-array';
import { addInput, sourceOfTool } from '../../core/trace/draft.js';
import type { ThreadInfo } from '../../core/trace/trace.js';
import { arrayOf, type JsonObject, objectOf, stringOf } from '../../support/json.js';

const INSTRUCTIONS = /^(# AGENTS\.md instructions|<user_instructions>)/;
const FROM_CLIENT = /^<[a-z_ ]+>/;

const textsOf = (content: unknown): string[] =>
  typeof content === 'string' ? [content] : arrayOf(content).map((part) => stringOf(objectOf(part).text) ?? '');

/** Puts the items of a conversation down to sources. */
export class RolloutItems {
  private readonly info: ThreadInfo;
  private readonly toolUses = new Map<unknown, { source: string; position: number }>();

  constructor(info: ThreadInfo) {
    this.info = info;
  }

  /** `position` is that of the next call to be counted. A call's count can come after the results of its tools. */
  add({ type, role, content, name, namespace, call_id: id, output }: JsonObject, position: number): void {
    if (typeof name === 'string') {
      const whole = stringOf(namespace)?.startsWith('mcp__')
        ? `${String(namespace).replace(/__$/, '')}__${name}`
        : name;
      this.toolUses.set(id, { source: sourceOfTool(whole), position: position + 1 });
    } else if (output !== undefined) {
      const use = this.toolUses.get(id);
      addInput(
        this.info,
        use?.position ?? position,
        use?.source ?? 'other',
        sum(textsOf(output), (text) => text.length),
      );
    } else if (type === 'message' && role !== 'assistant') {
      for (const text of textsOf(content)) {
        const source = INSTRUCTIONS.test(text)
          ? 'instructions'
          : role === 'user' && !FROM_CLIENT.test(text)
            ? 'prompts'
            : 'other';
        addInput(this.info, position, text.startsWith('<skill') ? 'skills' : source, text.length);
      }
    }
  }
}
