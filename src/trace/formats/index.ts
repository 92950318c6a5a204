import { callLines } from './call-lines.js';
import { claudeTranscript } from './claude-transcript.js';
import { codexRollout } from './codex-rollout.js';
import { exportedTrace } from './exported-trace.js';
import type { Format } from './format.js';
import { openTelemetry } from './open-telemetry.js';
import { streamJson } from './stream-json.js';

/** The first format that recognises a record reads its file. */
export const JSON_FORMATS: Format[] = [
  exportedTrace,
  openTelemetry,
  codexRollout,
  streamJson,
  claudeTranscript,
  callLines,
];

export const KNOWN_FORMATS = [...JSON_FORMATS.map((format) => format.name), 'CSV with one row per call'].join('; ');
