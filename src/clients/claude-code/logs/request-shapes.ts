import { isDeepStrictEqual } from 'node:util';
import type { MarkKind } from '../../../core/trace/marks.js';
import { arrayOf, type JsonObject, objectOf, stringOf } from '../../../support/json.js';
import { serverOf } from './cache-marks.js';

const MOST_SHAPES = 16;
/** The client's requests for a title or a summary have shapes too. */
const CONVERSATION_SOURCE = /^(sdk|repl_main_thread|agent:)/;

/** Deferred tools are not in the cached prefix. */
function toolsOf({ tools }: JsonObject): Map<string, JsonObject> {
  const sent = arrayOf(tools)
    .map(objectOf)
    .filter((tool) => tool.defer_loading !== true);
  return new Map(sent.map((tool) => [stringOf(tool.name) ?? '', tool]));
}

/** Nor is the block that only tells the API which client is calling. */
function systemOf({ system }: JsonObject): unknown[] {
  return arrayOf(system)
    .map((block) => stringOf(objectOf(block).text))
    .filter((text) => !text?.startsWith('x-anthropic-billing-header'));
}

function differences(before: JsonObject, after: JsonObject): [MarkKind, string?][] {
  const [old, now] = [before, after].map(toolsOf);
  const changed = [...now.keys(), ...old.keys()].filter((name) => !isDeepStrictEqual(old.get(name), now.get(name)));
  const found: [MarkKind, string?][] = [];
  if (changed.length > 0)
    found.push([changed.every(serverOf) ? 'server tools' : 'tools', changed.map(serverOf).find(Boolean) ?? changed[0]]);
  if (!isDeepStrictEqual(systemOf(before), systemOf(after))) found.push(['system']);
  return found;
}

/** A shape is a system prompt and its tools. The client logs each once, and every request names its shape by a hash. */
export class RequestShapes {
  private readonly shapes = new Map<unknown, JsonObject>();
  private current: { hash: string; shape: JsonObject } | undefined;

  /** Whether the start of a request's line shows that its shape is that of the last one. */
  isUnchanged(head: string): boolean {
    return this.shapes.size === 0 || (this.current !== undefined && head.includes(this.current.hash));
  }

  addShape({ shapeHash, shape }: JsonObject): void {
    this.shapes.set(shapeHash, objectOf(shape));
    if (this.shapes.size > MOST_SHAPES) this.shapes.delete(this.shapes.keys().next().value);
  }

  /** Returns what has changed since the last request. */
  addRequest({ shapeHash, querySource }: JsonObject): [MarkKind, string?][] {
    if (!CONVERSATION_SOURCE.test(stringOf(querySource) ?? '')) return [];
    const [before, shape] = [this.current?.shape, this.shapes.get(shapeHash)];
    this.current = shape && { hash: String(shapeHash), shape };
    return before && shape && before !== shape ? differences(before, shape) : [];
  }
}
