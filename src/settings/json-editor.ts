import {
  applyEdits,
  type Edit,
  findNodeAtLocation,
  type Node,
  type ParseError,
  parse as parseLoosely,
  parseTree,
  visit,
} from 'jsonc-parser';
import { InputError } from '../support/errors.js';
import { isObject, type JsonObject, parseObject } from '../support/json.js';
import type { Editor } from './editor.js';

const lineBreakOf = (text: string): string => (text.includes('\r\n') ? '\r\n' : '\n');
const indentAt = (text: string, offset: number): string =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset) + 1))?.[0] ?? '';

function written(text: string, value: unknown, indent: string | undefined): string {
  if (indent === undefined) return JSON.stringify(value);
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  return JSON.stringify(value, null, unit).replaceAll('\n', lineBreakOf(text) + indent);
}

const endOf = ({ offset, length }: Node): number => offset + length;

/** The text with its comments replaced by spaces. The library's `stripComments` would shift the offsets. */
function blanked(text: string): string {
  const edits: Edit[] = [];
  visit(text, { onComment: (offset, length) => void edits.push({ offset, length, content: ' '.repeat(length) }) });
  return applyEdits(text, edits);
}

/** The library would reformat the line before the new key, and drop comments, so keys are placed and removed here. */
function insert(text: string, parent: Node, name: string, value: unknown): string {
  const last = parent.children?.at(-1);
  const from = last ? endOf(last) : parent.offset + 1;
  const after = text.slice(from, endOf(parent) - 1).trimEnd();
  if (!last && !after)
    return applyEdits(text, [{ ...parent, content: written(text, { [name]: value }, indentAt(text, parent.offset)) }]);
  const isOneLine = !text.slice(parent.offset, last?.offset).includes('\n') && !after.includes('//');
  const indent = isOneLine ? undefined : last ? indentAt(text, last.offset) : `${indentAt(text, parent.offset)}  `;
  const hasComma = blanked(text).slice(from, endOf(parent)).includes(',');
  const member = `${indent === undefined ? ' ' : lineBreakOf(text) + indent}${JSON.stringify(name)}: ${written(text, value, indent)}`;
  return applyEdits(text, [
    {
      offset: from,
      length: after.length,
      content: `${last && !hasComma ? ',' : ''}${after}${member}${hasComma ? ',' : ''}`,
    },
  ]);
}

function remove(text: string, member: Node): string {
  const bare = blanked(text);
  const [before, after] = [bare.slice(0, member.offset).trimEnd(), bare.slice(endOf(member))];
  const comma = after.trimStart().startsWith(',')
    ? endOf(member) + after.indexOf(',')
    : before.endsWith(',')
      ? before.length - 1
      : undefined;
  const offset = text.slice(0, member.offset).trimEnd().length;
  // A line break after a comment has to stay, if more follows on the member's line.
  const start = offset > before.length && !/^,?[ \t]*\r?\n/.test(text.slice(endOf(member))) ? member.offset : offset;
  return applyEdits(text, [
    { offset: start, length: endOf(member) - start, content: '' },
    ...(comma === undefined ? [] : [{ offset: comma, length: 1, content: '' }]),
  ]);
}

function set(text: string, key: readonly string[], value: unknown): string {
  const root = parseTree(text);
  const node = root && findNodeAtLocation(root, [...key]);
  if (value === undefined) return node?.parent ? remove(text, node.parent) : text;
  if (node) {
    return applyEdits(text, [
      { offset: node.offset, length: node.length, content: written(text, value, indentAt(text, node.offset)) },
    ]);
  }
  const parent = root && findNodeAtLocation(root, key.slice(0, -1));
  const name = key[key.length - 1];
  if (parent && parent.type !== 'object') {
    throw new InputError(`"${key.slice(0, -1).join('.')}" in the settings file is not an object. Fix or remove it.`);
  }
  return parent ? insert(text, parent, name, value) : set(text, key.slice(0, -1), { [name]: value });
}

function editorWith(allowsComments: boolean): Editor {
  const parse = (text: string, path: string): JsonObject => {
    const errors: ParseError[] = [];
    const values: unknown =
      parseObject(text) ??
      parseLoosely(text, errors, { disallowComments: !allowsComments, allowTrailingComma: allowsComments });
    if (isObject(values) && errors.length === 0) return values;
    const line = text.slice(0, errors[0]?.offset ?? 0).split('\n').length;
    throw new InputError(
      `${path}:${line}: this is not a valid JSON object, so the file was left as it is. Fix it and run again.`,
    );
  };
  return { empty: '{}\n', parse, set };
}

export const jsonEditor = editorWith(false);
/** With comments and trailing commas. */
export const jsoncEditor = editorWith(true);
