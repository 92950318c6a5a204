import type { LogKind } from '../../../core/trace/trace.js';

const client = 'claude-code';

export const TRANSCRIPT: LogKind = {
  client,
  name: 'transcript',
  rank: 0,
  keepsCacheSince: { resume: '2.1.358', 'tool loaded': '2.1.220' },
};
export const TELEMETRY: LogKind = { client, name: 'otel', rank: 1, isCut: true };
export const STREAM: LogKind = { client, name: 'stream-json', rank: 2, isUsuallyHeadless: true };
