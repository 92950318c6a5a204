import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const scratch = mkdtempSync(join(tmpdir(), 'compactsim-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

export const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** Runs a job with a scratch home folder. A job is `{ command, args, env, input }`. */
export function run({ command = process.execPath, args, env, input }, extraArgs = []) {
  const homes = {
    HOME: scratch,
    USERPROFILE: scratch,
    CLAUDE_CONFIG_DIR: scratch,
    CODEX_HOME: scratch,
    COMPACTSIM_MANAGED_DIR: scratch,
  };
  const options = { env: { PATH: process.env.PATH, ...homes, ...env }, input, cwd: scratch, maxBuffer: 2 ** 30 };
  const started = performance.now();
  const result = spawnSync(command, [...extraArgs, ...args], { ...options, stdio: ['pipe', 'pipe', 'pipe', 'pipe'] });
  if (result.status !== 0) throw new Error(`${args.join(' ')} failed: ${result.error ?? result.stderr}`);
  return {
    seconds: (performance.now() - started) / 1000,
    stdout: String(result.stdout),
    extra: String(result.output[3]),
  };
}

/** The median seconds of each job. They take turns, so that all meet the same load. */
export function race(jobs, rounds) {
  const times = jobs.map(() => []);
  for (let round = 0; round < rounds; round++) for (const [i, job] of jobs.entries()) times[i].push(run(job).seconds);
  return times.map((own) => own.sort((a, b) => a - b)[rounds >> 1]);
}

export function measureOnce(job) {
  const { seconds, extra } = run(job, ['--require', inProject('bench/peak-memory.cjs')]);
  return { seconds, megabytes: Math.round((Number(extra) * 1024) / 1e6) };
}
