import { thisMachine } from '../../../settings/surroundings.js';
import { parseObject, positiveOf, stringOf } from '../../../support/json.js';
import { layersOf } from '../settings/layers.js';

const DEFAULT_CLEANUP_DAYS = 30;

/** The logs of the session that a `SessionEnd` hook is told of: its transcript, and the folder of its subagents'. */
export function endedLogPaths(input: string): string[] {
  const transcript = stringOf(parseObject(input.trim())?.transcript_path);
  return transcript?.endsWith('.jsonl') ? [transcript, transcript.slice(0, -'.jsonl'.length)] : [];
}

/** How long Claude Code keeps a transcript. */
export function cleanupDays(): number {
  const set = layersOf(thisMachine()).layers.map(({ values }) => positiveOf(values.cleanupPeriodDays));
  return set.find(Boolean) ?? DEFAULT_CLEANUP_DAYS;
}
