import { cacheMakerOf } from '../../core/replay/cache.js';
import { TABLE } from '../../core/trace/table-session.js';
import type { FileSource } from '../../ingest/source.js';
import type { Client } from '../client.js';
import { callRecords } from './call-records.js';
import { findHeader } from './csv-header.js';
import { API_PROFILES } from './profiles.js';

const csvTable: FileSource = {
  title: 'CSV with one row per call',
  claims: (head, { options }) => findHeader(head, options.columns) !== undefined,
  read: async (chunks, context) => (await import('./csv.js')).readCsv(chunks, context),
};

/** A custom agent that logs a table of calls. */
export const api: Client = {
  name: TABLE.client,
  profiles: API_PROFILES,
  assumedProfile: (model) => (cacheMakerOf(model) === 'openai' ? 'openai-responses' : 'claude-code'),
  runs: () => true,
  modelAliases: {},
  logs: [TABLE],
  sources: [callRecords, csvTable],
  logPaths: () => [],
  settings: null,
};
