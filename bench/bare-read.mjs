// The yardstick for a source: parses every record of a folder's files on one thread, and does nothing with them.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const folder = process.argv[2];
for (const name of readdirSync(folder, { recursive: true }).filter((file) => /\.(jsonl?|csv)$/.test(file))) {
  const text = readFileSync(join(folder, name), 'utf8');
  const parse = name.endsWith('.csv') ? (line) => line.split(',').map(Number) : JSON.parse;
  for (const record of name.endsWith('.json') ? [text] : text.trimEnd().split('\n')) parse(record);
}
