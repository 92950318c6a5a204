import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { inProject, output, SCRATCH_ENV, scratch } from '../scratch.mjs';

/** An empty home and a project. Nothing that runs there sees the machine's own history, settings or sockets. */
export function newUser() {
  const root = mkdtempSync(join(scratch, 'u'));
  const [home, cwd, temporary] = ['home', 'project', 'tmp'].map((name) => join(root, name));
  const env = {
    ...SCRATCH_ENV,
    HOME: home,
    CLAUDE_CONFIG_DIR: join(home, '.claude'),
    CODEX_HOME: join(home, '.codex'),
    TMPDIR: temporary,
    CLAUDE_CODE_TMPDIR: temporary,
    XDG_RUNTIME_DIR: temporary,
    PWD: cwd,
  };
  for (const folder of [home, cwd, temporary]) mkdirSync(folder);
  output('git', ['init', '-q'], { cwd, env });
  const compactsim = (...args) => output(process.execPath, [inProject('dist/cli.js'), ...args], { cwd, env });
  return {
    cwd,
    env,
    compactsim,
    json: (...args) => JSON.parse(compactsim(...args, '--format', 'json')),
    /** The path is from the home folder. */
    write(path, content) {
      mkdirSync(dirname(join(home, path)), { recursive: true });
      writeFileSync(join(home, path), typeof content === 'string' ? content : JSON.stringify(content));
    },
    async run(command, args, variables) {
      const running = promisify(execFile)(command, args, {
        cwd,
        env: { ...env, ...variables },
        timeout: 300_000,
        maxBuffer: 2 ** 28,
      });
      running.child.stdin.end();
      return (await running).stdout;
    },
  };
}
