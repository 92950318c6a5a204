import { appendFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { transcript } from './claude-code.mjs';
import { codexRollout, openCodeExport, piSession, tableRows } from './other-sources.mjs';
import { sessions } from './work.mjs';

const jsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
const csvLines = (rows) => rows.map((row) => `${row.join(',')}\n`).join('');

/** For each source: the file that a session goes into, and what it adds there. */
export const SOURCES = {
  'Claude Code': (session) => [`projects/${session.cwd.slice(6)}/${session.id}.jsonl`, jsonLines(transcript(session))],
  Codex: (session) => [`rollout-${session.id}.jsonl`, jsonLines(codexRollout(session))],
  pi: (session) => [`${session.id}.jsonl`, jsonLines(piSession(session))],
  'OpenCode exports': (session) => [`${session.id}.json`, JSON.stringify(openCodeExport(session), null, 2)],
  CSV(session, isFirst) {
    const rows = tableRows(session);
    return ['calls.csv', csvLines([...(isFirst ? [Object.keys(rows[0])] : []), ...rows.map(Object.values)])];
  },
  'JSON Lines of calls': (session) => ['calls.jsonl', jsonLines(tableRows(session))],
};

/** A folder of logs of about this size. It is kept between runs, since a large one takes a while to write. */
export function history(megabytes, source = 'Claude Code') {
  const folder = join(tmpdir(), 'compactsim-bench', `${source.replaceAll(' ', '-')}-${megabytes}`);
  if (existsSync(join(folder, 'complete'))) return folder;
  rmSync(folder, { recursive: true, force: true });
  let bytes = 0;
  for (const session of sessions(source === 'Codex' ? 240_000 : undefined)) {
    const [name, content] = SOURCES[source](session, bytes === 0);
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    appendFileSync(join(folder, name), content);
    bytes += Buffer.byteLength(content);
    if (bytes >= megabytes * 1e6) break;
  }
  writeFileSync(join(folder, 'complete'), '');
  return folder;
}
