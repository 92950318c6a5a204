import { sum } from 'd3-array';
import { sourceOfTool } from '../../../core/trace/draft.js';
import { PART_OF, splitPart, type ThreadInfo } from '../../../core/trace/trace.js';
import { addTo } from '../../../support/collections.js';
import { arrayOf, type JsonObject, objectOf, stringOf } from '../../../support/json.js';

export const FIXED_ATTACHMENTS = [
  'instructions',
  'skill_listing',
  'deferred_tools_delta',
  'mcp_instructions_delta',
  'prompt_snapshot',
];

const lengthOf = (text: unknown): number => stringOf(text)?.length ?? 0;
const namesIn = (list: unknown): string[] => arrayOf(list).map((name) => stringOf(name)?.slice(0, 200) ?? '');
/** A server's name as it is spelt within its tools' names. */
export const serverPart = (name: string): string => PART_OF.server(name.replace(/[^\w-]/g, '_'));

/** Each skill's share of the listing, which has an entry "- name: description" for it. */
function skillSizes({ names, content }: JsonObject): [string, number][] {
  const text = `\n${stringOf(content) ?? ''}`;
  const skills = namesIn(names);
  let from = 0;
  const starts = skills.map((name) => {
    if (from >= 0) from = text.indexOf(`\n- ${name}`, from);
    return from < 0 ? from : from++;
  });
  const sizeAt = (i: number): number =>
    from < 0 ? Math.round(text.length / skills.length) : (starts[i + 1] ?? text.length) - starts[i];
  return skills.map((name, i) => [PART_OF.skill(name), sizeAt(i)]);
}

function toolSizes({ systemPrompt, tools }: JsonObject): [string, number][] {
  if (!Array.isArray(tools)) return [];
  const sent = tools.map(objectOf).filter(({ schema }) => objectOf(schema).defer_loading !== true);
  return [
    [PART_OF.system, sum(arrayOf(systemPrompt), lengthOf)],
    ...sent.map((tool): [string, number] => {
      const [kind, server = ''] = splitPart(sourceOfTool(stringOf(tool.name) ?? ''));
      return [
        kind === 'mcp' ? PART_OF.serverTools(server) : PART_OF.system,
        JSON.stringify(tool.schema ?? tool).length,
      ];
    }),
  ];
}

function partsOf(attachment: JsonObject): [string, number][] {
  const { type, files, addedNames, addedBlocks } = attachment;
  if (type === 'instructions')
    return arrayOf(files).map((file) => [PART_OF.instructions, lengthOf(objectOf(file).content)]);
  if (type === 'skill_listing') return skillSizes(attachment);
  if (type === 'prompt_snapshot') return toolSizes(attachment);
  if (type === 'mcp_instructions_delta')
    return namesIn(addedNames).map((name, i) => [serverPart(name), lengthOf(arrayOf(addedBlocks)[i])]);
  return namesIn(addedNames).flatMap((name): [string, number][] =>
    name.startsWith('mcp__') ? [[sourceOfTool(name), name.length + 1]] : [],
  );
}

/** Gathers a thread's fixed context. The client sends it again after each compaction, so only the first of each kind counts. */
export class FixedContext {
  private readonly seen = new Set<unknown>();
  private readonly sizes = new Map<string, number>();

  add(attachment: JsonObject): void {
    if (!FIXED_ATTACHMENTS.some((type) => type === attachment.type) || this.seen.has(attachment.type)) return;
    const parts = partsOf(attachment);
    for (const [part, size] of parts) addTo(this.sizes, part, size);
    if (parts.length > 0) this.seen.add(attachment.type);
  }

  get loaded(): ThreadInfo['loaded'] {
    return this.sizes.size > 0 ? Object.fromEntries(this.sizes) : undefined;
  }
}
