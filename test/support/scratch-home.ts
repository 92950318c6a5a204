import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll } from 'vitest';

// No test may see the machine's own agent history or settings.
const root = realpathSync(mkdtempSync(join(tmpdir(), 'compactsim-test-')));
for (const name of Object.keys(process.env))
  if (/CLAUDE|ANTHROPIC|COMPACT|CACHING|OPENCODE|^PI_|^XDG_|APPDATA/.test(name)) delete process.env[name];
for (const name of ['HOME', 'USERPROFILE', 'CLAUDE_CONFIG_DIR', 'CODEX_HOME', 'COMPACTSIM_MANAGED_DIR', 'TEST_ROOT'])
  process.env[name] = root;
// Days are local, so a test that needs another zone sets it.
process.env.TZ = 'UTC';
afterAll(() => rmSync(root, { recursive: true, force: true }));

fc.configureGlobal({ seed: Number(process.env.SEED ?? 2027) });
