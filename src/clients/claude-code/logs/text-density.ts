import { sum } from 'd3-array';
import type { Call, Compaction } from '../../../core/trace/trace.js';
import { DensityMeter } from '../../../ingest/density-meter.js';
import { arrayOf, type JsonObject, objectOf } from '../../../support/json.js';

const ROUNDS = 8;

/** The length of a message's text and tool results, however their blocks are nested. */
export function textLength(record: JsonObject): number {
  const lengthOf = (content: unknown, depth: number): number =>
    typeof content === 'string'
      ? content.length
      : depth > 1
        ? 0
        : sum(arrayOf(content).map(objectOf), (block) => lengthOf(block.text ?? block.content, depth + 1));
  return lengthOf(objectOf(record.message).content, 0);
}

/**
 * Measures characters per token in the tool results that follow a compaction. The client counts unsent
 * content by its length, so this decides on which call it compacts. A few rounds are enough, which
 * spares parsing all the other results.
 */
export class DensitySample {
  private rounds = 0;
  private last: Call | undefined;
  private readonly meter = new DensityMeter();

  constructor(private readonly compaction: Compaction) {}

  get isOpen(): boolean {
    return this.rounds <= ROUNDS;
  }

  addResults(record: JsonObject): void {
    this.meter.pendingCharacters += textLength(record);
  }

  addCall(call: Call): void {
    this.meter.addCall(call, this.last);
    this.compaction.charactersPerToken = this.meter.charactersPerToken;
    this.rounds++;
    this.last = call;
  }
}
