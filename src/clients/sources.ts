import { TABLE } from '../core/trace/table-session.js';
import { exportedTrace } from '../ingest/export/read.js';
import type { Source } from '../ingest/source.js';
import { callRecords } from './api/call-records.js';
import { csvTable } from './api/csv-header.js';
import { STREAM, TELEMETRY, TRANSCRIPT } from './claude-code/logs/kinds.js';
import { openTelemetry } from './claude-code/logs/open-telemetry.js';
import { streamJson } from './claude-code/logs/stream-json.js';
import { claudeTranscript } from './claude-code/logs/transcript.js';
import { codexRollout } from './codex/rollout.js';
import { ROLLOUT } from './codex/rollout-thread.js';

/** The first source that recognises a record reads it. */
export const SOURCES: Source[] = [
  exportedTrace([TRANSCRIPT, TELEMETRY, STREAM, ROLLOUT, TABLE]),
  openTelemetry,
  codexRollout,
  streamJson,
  claudeTranscript,
  callRecords,
  csvTable,
];
