// Checks that the real clients do what --apply and track write. They run against a mock API, in a network namespace with
// nothing but loopback. It needs Linux with unshare, ip, script and faketime, root or user namespaces, and Node 22.19.
// Usage: npm run check:client [-- [--from FOLDER] [CLIENT[@VERSION]...]]
// --from names a folder in which npm has already installed the clients.
import { execFileSync, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { claudeCode } from './check-real-client/claude-code.mjs';
import { codex } from './check-real-client/codex.mjs';
import { opencode, opencode2 } from './check-real-client/opencode.mjs';
import { pi } from './check-real-client/pi.mjs';
import { npm, SCRATCH_ENV, scratch } from './scratch.mjs';

const CLIENTS = { 'claude-code': claudeCode, codex, pi, opencode, opencode2 };
const { values, positionals } = parseArgs({
  options: { from: { type: 'string' }, isolated: { type: 'boolean' } },
  allowPositionals: true,
});
const chosen = (positionals.length > 0 ? positionals : Object.keys(CLIENTS)).map((given) => {
  const [name, version] = given.split('@');
  if (!Object.hasOwn(CLIENTS, name)) throw new Error(`There is no client ${name}. Use ${Object.keys(CLIENTS)}.`);
  return { name, ...CLIENTS[name], ...(version && { version }) };
});
const folder = resolve(values.from ?? scratch);

if (values.isolated) {
  if (Object.keys(networkInterfaces()).length > 0) throw new Error('This is not an empty network namespace.');
  execFileSync('ip', ['link', 'set', 'lo', 'up']);
  for (const { name, command, path = join('.bin', command), check } of chosen) {
    console.log(name);
    await check(join(folder, 'node_modules', path));
  }
} else {
  if (values.from === undefined) {
    writeFileSync(join(scratch, 'package.json'), '{}');
    npm(['install', '--no-audit', '--no-fund', ...chosen.map((one) => `${one.package}@${one.version}`)]);
  }
  const again = [process.execPath, fileURLToPath(import.meta.url), '--isolated', '--from', folder, ...positionals];
  const { status, error } = spawnSync('unshare', [process.getuid() === 0 ? '-n' : '-rn', ...again], {
    env: { ...SCRATCH_ENV, PATH: `${process.env.PATH}:/usr/sbin` },
    stdio: 'inherit',
  });
  if (error) throw error;
  process.exitCode = status ?? 1;
}
