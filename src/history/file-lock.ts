import { randomBytes } from 'node:crypto';
import { readdirSync, rmSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import lockfile from 'proper-lockfile';
import { hashId, shortHash } from '../core/trace/hash.js';
import { errorCode } from '../support/errors.js';

/** Longer than the largest export blocks for. Only age shows that another machine's process is dead. */
const STALE_MILLISECONDS = 120_000;
const MOST_WAIT_MILLISECONDS = 180_000;
const POLL_MILLISECONDS = 200;
const OWNER = /^(?<machine>[0-9a-f]{8})-(?<pid>\d+)-[0-9a-f]{8}$/;

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) !== 'ESRCH';
  }
}

/** Whether a living process other than `mine` has a lock. Dead ones' locks are removed. */
function isHeld(prefix: string, mine: string, machine: string): boolean {
  return readdirSync(dirname(prefix)).some((name) => {
    const path = join(dirname(prefix), name);
    const owner = name.startsWith(basename(prefix)) && OWNER.exec(name.slice(basename(prefix).length))?.groups;
    if (!owner || name === basename(mine)) return false;
    const age = Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
    if (age < STALE_MILLISECONDS && (owner.machine !== machine || isRunning(Number(owner.pid)))) return true;
    rmSync(path, { recursive: true, force: true });
    return false;
  });
}

/**
 * Waits for a file's lock, and gives the function that releases it, or undefined after three minutes. Each process
 * makes a lock in its own name and keeps it only if there is no other, so removing a dead one's can't race with anything.
 */
export async function lockFile(path: string): Promise<(() => void) | undefined> {
  const [prefix, machine] = [`${path}.lock-`, shortHash(hashId(hostname()))];
  for (const started = Date.now(); Date.now() - started < MOST_WAIT_MILLISECONDS; ) {
    const mine = `${prefix}${machine}-${process.pid}-${randomBytes(4).toString('hex')}`;
    // The library keeps the lock's time fresh, and removes it on Ctrl-C.
    const release = lockfile.lockSync(mine, { lockfilePath: mine, realpath: false, stale: STALE_MILLISECONDS });
    if (!isHeld(prefix, mine, machine)) return release;
    release();
    await setTimeout(Math.random() * POLL_MILLISECONDS);
  }
  return undefined;
}
