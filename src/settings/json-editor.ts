import { applyEdits, findNodeAtLocation, modify, type Node, type ParseError, parseTree } from 'jsonc-parser';
import { InputError } from '../support/errors.js';
import { type JsonObject, parseObject } from '../support/json.js';
import type { Editor } from './editor.js';

const lineBreakOf = (text: string): string => (text.includes('\r\n') ? '\r\n' : '\n');
const indentAt = (text: string, offset: number): string =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset) + 1))?.[0] ?? '';

function written(text: string, value: unknown, indent: string | undefined): string {
  if (indent === undefined) return JSON.stringify(value);
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  return JSON.stringify(value, null, unit).replaceAll('\n', lineBreakOf(text) + indent);
}

/** The library would reformat the line before the new key, so the key is placed here. */
function insert(text: string, parent: Node, name: string, value: unknown): string {
  const last = parent.children?.at(-1);
  if (!last) {
    const fresh = written(text, { [name]: value }, indentAt(text, parent.offset));
    return applyEdits(text, [{ offset: parent.offset, length: parent.length, content: fresh }]);
  }
  const indent = text.slice(parent.offset, last.offset).includes('\n') ? indentAt(text, last.offset) : undefined;
  const content = `,${indent === undefined ? ' ' : lineBreakOf(text) + indent}${JSON.stringify(name)}: ${written(text, value, indent)}`;
  return applyEdits(text, [{ offset: last.offset + last.length, length: 0, content }]);
}

function set(text: string, key: readonly string[], value: unknown): string {
  if (value === undefined) return applyEdits(text, modify(text, [...key], undefined, {}));
  const root = parseTree(text);
  const node = root && findNodeAtLocation(root, [...key]);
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

function parse(text: string, path: string): JsonObject {
  const values = parseObject(text);
  if (values) return values;
  const errors: ParseError[] = [];
  parseTree(text, errors, { disallowComments: true });
  const line = text.slice(0, errors[0]?.offset ?? 0).split('\n').length;
  throw new InputError(
    `${path}:${line}: this is not a valid JSON object, so the file was left as it is. Fix it and run again.`,
  );
}

export const jsonEditor: Editor = { empty: '{}\n', parse, set };
