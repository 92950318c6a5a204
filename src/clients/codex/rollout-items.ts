import { sum } from 'd3-array';
import { addInput, sourceOfTool } from '../../core/trace/draft.js';
import { PART_OF, type ThreadInfo } from '../../core/trace/trace.js';
import { arrayOf, type JsonObject, objectOf, stringOf } from '../../support/json.js';

const INSTRUCTIONS = /^(# AGENTS\.md instructions|<user_instructions>)/;
const FROM_CLIENT = /^<[a-z_ ]+>/;
/** Current models call every tool from a script in `exec`, and `wait` collects what a slow script prints later. */
const SCRIPT_SOURCES = ['exec', 'wait'].map(PART_OF.tool);

const textsOf = (content: unknown): string[] =>
  typeof content === 'string' ? [content] : arrayOf(content).map((part) => stringOf(objectOf(part).text) ?? '');

/** Records the source of each item in a conversation. */
export class RolloutItems {
  private readonly toolUses = new Map<unknown, { source: string; position: number }>();
  /** What tools have returned to a script since it last printed. Only an MCP server's results have a source. */
  private readonly scriptResults: { source?: string; characters: number }[] = [];

  constructor(private readonly info: ThreadInfo) {}

  /** Takes note of an event that ends a tool call made by a script. Older versions log these under other names. */
  addEvent(event: JsonObject): void {
    const item = event.type === 'item_completed' ? objectOf(event.item) : event;
    if (this.toolUses.has(item.call_id ?? item.id ?? null)) return;
    if (item.type === 'McpToolCall' || item.type === 'mcp_tool_call_end') {
      const server = stringOf(item.server ?? objectOf(item.invocation).server);
      const characters = JSON.stringify(item.result ?? item.error ?? '').length;
      this.scriptResults.push({ source: server && sourceOfTool(`mcp__${server}`), characters });
    } else if (item.type === 'CommandExecution' || item.type === 'exec_command_end')
      this.scriptResults.push({ characters: stringOf(item.aggregated_output)?.length ?? 0 });
  }

  /** `position` is that of the next call to be counted. A call's count can come after the results of its tools. */
  add({ type, role, content, name, namespace, call_id: id, output }: JsonObject, position: number): void {
    if (typeof name === 'string') {
      const whole = stringOf(namespace)?.startsWith('mcp__')
        ? `${String(namespace).replace(/__$/, '')}__${name}`
        : name;
      this.toolUses.set(id, { source: sourceOfTool(whole), position: position + 1 });
    } else if (output !== undefined) {
      const use = this.toolUses.get(id) ?? { source: 'other', position };
      const characters = sum(textsOf(output), (text) => text.length);
      const fromServers = SCRIPT_SOURCES.includes(use.source) ? this.addServerResults(use.position, characters) : 0;
      addInput(this.info, use.position, use.source, characters - fromServers);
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

  /** Gives each MCP result its share of what a script printed, up to its own size. Returns the sum of the shares. */
  private addServerResults(position: number, printedCharacters: number): number {
    const results = this.scriptResults.splice(0);
    const share = Math.min(1, printedCharacters / sum(results, ({ characters }) => characters));
    let added = 0;
    for (const { source, characters } of results) {
      if (!source) continue;
      const printed = Math.floor(characters * share);
      addInput(this.info, position, source, printed);
      added += printed;
    }
    return added;
  }
}
