import { join } from 'node:path';
import type { Trace } from '../core/trace/trace.js';
import { exportedTrace } from '../ingest/export/read.js';
import type { Source } from '../ingest/source.js';
import { otlpLogs } from '../ingest/usage/otlp.js';
import { thisMachine } from '../settings/surroundings.js';
import { api } from './api/index.js';
import { claudeFolder } from './claude-code/folders.js';
import { claudeCode } from './claude-code/index.js';
import type { Client, ClientProfile } from './client.js';
import { codex } from './codex/index.js';
import { opencode } from './opencode/index.js';
import { pi } from './pi/index.js';
import { profileAmong } from './profiles.js';

/** The first whose source recognises a record reads it, so the one that takes any usage comes last. */
export const CLIENTS: readonly Client[] = [claudeCode, codex, pi, opencode, api];

const PROFILES: readonly ClientProfile[] = CLIENTS.flatMap(({ profiles }) => profiles);
export const PROFILE_NAMES: string[] = PROFILES.map(({ name }) => name);

export const SOURCES: readonly Source[] = [
  exportedTrace(CLIENTS.flatMap(({ logs }) => logs)),
  otlpLogs(CLIENTS.flatMap(({ telemetry }) => telemetry ?? [])),
  ...CLIENTS.flatMap(({ sources }) => sources),
];

export function profileNamed(name: string): ClientProfile {
  return profileAmong(PROFILES, name);
}

/** The client that a profile belongs to. */
export function clientWith(profile: string): Client {
  return CLIENTS.find(({ profiles }) => profiles.includes(profileNamed(profile))) ?? api;
}

/** The client that wrote a history. Work with no logs is an agent's own. */
export function clientOf(trace: Trace | undefined): Client {
  return CLIENTS.find(({ name }) => name === trace?.threads[0]?.log.client) ?? api;
}

export function profileFor(client: Client, model: string): ClientProfile {
  return client.assumedProfile ? profileNamed(client.assumedProfile(model)) : client.profiles[0];
}

/** A model's full id, where it was named by an alias. */
export function modelNamed(name: string): string {
  const [, alias = '', suffix = ''] = /^(.*?)(\[1m\])?$/s.exec(name.trim().toLowerCase()) ?? [];
  const owner = CLIENTS.find(({ modelAliases }) => Object.hasOwn(modelAliases, alias));
  return owner ? owner.modelAliases[alias] + suffix : name;
}

/** Where compactsim keeps what it has to remember, apart from a client's own undo records. */
export function ownFolder(): string {
  return join(claudeFolder(thisMachine()), 'compactsim');
}
