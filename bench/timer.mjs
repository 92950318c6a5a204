import { spawnSync } from 'node:child_process';
import { inProject, SCRATCH_ENV, scratch } from '../scripts/scratch.mjs';

/** Runs a job with a scratch home folder. A job is `{ command, args, env, input, before }`. */
export function run({ command = process.execPath, args, env, input, before }, extraArgs = []) {
  before?.();
  const options = { env: { ...SCRATCH_ENV, ...env }, input, cwd: scratch, maxBuffer: 2 ** 30 };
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
