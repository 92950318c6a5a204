import { join } from 'node:path';
import { greatest } from 'd3-array';
import { globSync } from 'tinyglobby';
import type { Recommendation } from '../core/plan/recommendation.js';
import type { Applied } from '../core/verdict/change.js';
import { hashOf, JOURNAL_FOLDER } from '../settings/journal.js';
import type { Transaction } from '../settings/transaction.js';
import { isObject, parseObject } from '../support/json.js';
import { guard, orFault } from '../support/output-guard.js';
import { readText } from '../support/read-text.js';

const FORMAT = 'compactsim-applied';
const VERSION = 1;
const SUFFIX = '.applied';
const OWNER_ONLY = 0o600;

/** It lies beside the undo record of the settings file. */
function pathFor(clientFolder: string, settingsPath: string): string {
  return join(clientFolder, JOURNAL_FOLDER, `plan-${hashOf(settingsPath).slice(0, 8)}${SUFFIX}`);
}

/** A record that can't be read costs only its verdict, so it stops nothing. */
function readRecord(path: string): Applied | undefined {
  guard(path);
  const text = orFault(() => readText(path, 1));
  const record = typeof text === 'string' ? parseObject(text) : undefined;
  const isWhole = typeof record?.epochSeconds === 'number' && Array.isArray(record.settings) && isObject(record.pace);
  return isWhole && record.format === FORMAT && record.version === VERSION ? (record as unknown as Applied) : undefined;
}

function writeRecord(path: string, applied: Applied, { write }: Transaction): void {
  write(path, `${JSON.stringify({ format: FORMAT, version: VERSION, ...applied }, null, 2)}\n`, OWNER_ONLY);
}

/** The plan that was applied or undone last, in any scope. */
export function lastApplied(clientFolder: string): Applied | undefined {
  const records = globSync(`*${SUFFIX}`, { cwd: join(clientFolder, JOURNAL_FOLDER), absolute: true }).flatMap(
    (path) => readRecord(path) ?? [],
  );
  return greatest(records, ({ epochSeconds, undoneSeconds }) => undoneSeconds ?? epochSeconds);
}

export function recordApplied(
  place: { clientFolder: string; settingsPath: string; folder?: string },
  { changes, limits, savingPercent, evidence, period }: Recommendation,
  transaction: Transaction,
): void {
  if (!evidence) return;
  const applied = {
    epochSeconds: Math.floor(Date.now() / 1000),
    settings: changes.map(({ lever, model, from = '', to }) => ({ lever, model, from, to })),
    folder: place.folder,
    promisedPercent: limits?.savingPercent ?? savingPercent,
    isInLimits: limits !== undefined,
    pace: evidence.pace,
    sessionsPerDay: evidence.differingSessions / (period?.days ?? Infinity),
  };
  writeRecord(pathFor(place.clientFolder, place.settingsPath), applied, transaction);
}

/** The record stays, so that the logs of the days between are not taken for a change that still holds. */
export function recordUndone(clientFolder: string, settingsPath: string, transaction: Transaction): void {
  const path = pathFor(clientFolder, settingsPath);
  const applied = readRecord(path);
  if (applied) writeRecord(path, { ...applied, undoneSeconds: Math.floor(Date.now() / 1000) }, transaction);
}
