import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import { expect } from 'vitest';

export const PROJECT = fileURLToPath(new URL('../..', import.meta.url));
export const CLI = join(PROJECT, 'dist', 'cli.js');

export const jsonLines = (records) =>
  `${records.map((one) => (typeof one === 'string' ? one : JSON.stringify(one))).join('\n')}\n`;

const argList = (args) => (typeof args === 'string' ? args.split(' ').filter(Boolean) : args);

/** A working folder with a home of its own, in which the built CLI runs. A list is written as JSON Lines. */
export function sandbox(files = {}) {
  const dir = mkdtempSync(join(process.env.TEST_ROOT, 'box-'));
  const path = (name) => join(dir, name);
  const env = {
    PATH: process.env.PATH,
    TZ: 'UTC',
    HOME: path('home'),
    USERPROFILE: path('home'),
    CLAUDE_CONFIG_DIR: path('home/.claude'),
    CODEX_HOME: path('home/.codex'),
    COMPACTSIM_MANAGED_DIR: path('managed'),
  };
  const write = (name, content) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), Array.isArray(content) ? jsonLines(content) : content);
    return path(name);
  };
  const run = (args, options = {}) => {
    const all = {
      cwd: dir,
      encoding: 'utf8',
      timeout: 50_000,
      maxBuffer: 2 ** 28,
      ...options,
      env: { ...env, ...options.env },
    };
    return spawnSync(process.execPath, [...(options.nodeArgs ?? []), CLI, ...argList(args)], all);
  };
  const json = (args, options) => {
    const result = run([...argList(args), '--format', 'json'], options);
    expect(result.status, result.stderr).toBe(0);
    return JSON.parse(result.stdout);
  };
  /** The message of a run that must exit 2, cleanly. */
  const refusal = (args, options) => {
    const { status, stderr } = run(args, options);
    expect(status, stderr).toBe(2);
    expect(stderr).not.toMatch(/unexpectedly|\n\s+at /);
    return stderr;
  };
  /** Runs in a pseudo-terminal, where stdout and stderr share one screen. */
  const terminal = (args, options = {}) => {
    const words = [process.execPath, ...(options.nodeArgs ?? []), CLI, ...argList(args)];
    const command = words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' ');
    const { status, stdout } = spawnSync('script', ['-qec', `stty cols 80 rows 24; ${command}`, '/dev/null'], {
      cwd: dir,
      encoding: 'utf8',
      timeout: 50_000,
      env: { ...env, TERM: 'xterm', ...options.env },
    });
    return { status, raw: stdout, screen: stripVTControlCharacters(stdout).replaceAll('\r', '') };
  };
  for (const [name, content] of Object.entries(files)) write(name, content);
  return { dir, env, path, write, run, json, refusal, terminal, read: (name) => readFileSync(path(name), 'utf8') };
}
