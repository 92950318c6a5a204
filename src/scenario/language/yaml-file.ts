import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
} from 'yaml';
import { InputError } from '../../support/errors.js';
import { readText } from '../../support/read-text.js';
import type { KeyPath } from './validate.js';

const MAX_MEGABYTES = 1;
const MAX_DEPTH = 20;
const MAX_VALUES = 200_000;

export interface YamlFile {
  value: unknown;
  /** Where a key is written, or its nearest parent if the file lacks the key. */
  placeOf(path: KeyPath): string;
}

function offsetOf(document: Document, path: KeyPath): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const key of path) {
    const parent = isAlias(node) ? node.resolve(document) : node;
    const pair = isMap(parent)
      ? parent.items.find((item) => isScalar(item.key) && String(item.key.value) === String(key))
      : undefined;
    node = pair ? pair.value : isSeq(parent) ? parent.items[Number(key)] : undefined;
    const named = pair ? pair.key : node;
    if (!isNode(named)) break;
    offset = named.range?.[0] ?? offset;
  }
  return offset;
}

/** Inside brackets YAML cuts `200,000` in two, and anywhere it reads `1.500` as 1.5. */
function guardNumbers(document: Document, text: string, fail: (offset: number, message: string) => never): void {
  visit(document, {
    Scalar(_, node, parents) {
      const [start, end] = node.range ?? [0, 0];
      if (node.type !== 'PLAIN') return;
      if (/^[1-9]\d{0,2}\.\d{3}$/.test(text.slice(start, end))) node.value = text.slice(start, end);
      const collection = parents.findLast((parent) => !isPair(parent));
      const inBrackets = (isMap(collection) || isSeq(collection)) && collection.flow;
      if (
        inBrackets &&
        /^\d{1,3}$/.test(text.slice(start, end)) &&
        /^,\d{3}(?![\d.a-z%])/i.test(text.slice(end, end + 5))
      ) {
        const shown = text.slice(start, end + 4);
        fail(
          start,
          `inside brackets a comma separates values, so ${shown} is two numbers. Write "${shown}" in quotes for one, or put a space after the comma for two`,
        );
      }
    },
  });
}

/** Aliases share their values, so a small file can stand for a huge or endless one. */
function guardSize(value: unknown, fail: (offset: number, message: string) => never): void {
  let values = 0;
  const walk = (inner: unknown, depth: number): void => {
    if (depth > MAX_DEPTH) fail(0, `values are nested over ${MAX_DEPTH} deep. Flatten them`);
    if (++values > MAX_VALUES) fail(0, 'aliases expand to over 200,000 values. Use variables or a matrix');
    if (typeof inner === 'object' && inner !== null) for (const part of Object.values(inner)) walk(part, depth + 1);
  };
  walk(value, 0);
}

export function parseYaml(text: string, name: string): YamlFile {
  const lineCounter = new LineCounter();
  const place = (offset: number): string => {
    const { line, col } = lineCounter.linePos(offset);
    return `${name}:${Math.max(1, line)}:${Math.max(1, col)}`;
  };
  const fail = (offset: number, message: string): never => {
    throw new InputError(`${place(offset)}: ${message}.`);
  };
  let value: unknown;
  let document: Document;
  try {
    document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false, logLevel: 'error' });
    const [error] = document.errors;
    if (error?.code === 'MULTIPLE_DOCS')
      fail(error.pos[0], 'a file holds one document. Remove the "---" or split the file');
    if (error)
      fail(error.pos[0], `this is not valid YAML: ${error.message}. Check the indentation, quotes and brackets`);
    guardNumbers(document, text, fail);
    value = document.toJS({ maxAliasCount: 10_000 });
  } catch (error) {
    if (error instanceof InputError) throw error;
    const isDeep = error instanceof RangeError;
    return fail(
      0,
      isDeep
        ? `values are nested over ${MAX_DEPTH} deep. Flatten them`
        : 'an alias has no anchor, or aliases expand too far. Use variables or a matrix',
    );
  }
  guardSize(value, fail);
  return { value, placeOf: (path) => place(offsetOf(document, path)) };
}

/** `content` stands in for the file on disk. */
export function loadYaml(path: string, content = readText(path, MAX_MEGABYTES)): YamlFile {
  if (content.length > MAX_MEGABYTES * 1e6)
    throw new InputError(`${path} is over the limit of ${MAX_MEGABYTES} MB. Check that it is the right file.`);
  // Text from a web page has no-break spaces, and the library doesn't end a line at a lone CR.
  const text = content.replace(/\r\n?/g, '\n').replaceAll('\u00a0', ' ');
  return parseYaml(text, path);
}

/** Treats an object as a file, with the same limits on size and depth. */
export function fromObject(value: object, name: string): YamlFile {
  guardSize(value, (_, message) => {
    throw new InputError(`${name}: ${message}.`);
  });
  return { value, placeOf: () => name };
}
