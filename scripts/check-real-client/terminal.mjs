import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';

const HOUR_SECONDS = 3600;
const MOST_TURN_SECONDS = 120;
const FOCUS_LOST = '\x1b[O';

/** Runs one turn in a terminal, then winds the client's clock on through an idle hour, or until it compacts. */
export async function leaveOpen(user, [command, prompt], variables, { isOver, hasCompacted }) {
  const clock = join(user.env.TMPDIR, 'clock');
  // The client reads this file all the time, and must never find it half written.
  const setClock = (seconds) => {
    writeFileSync(`${clock}.next`, `+${seconds}`);
    renameSync(`${clock}.next`, clock);
  };
  setClock(0);
  // The command loads the library, which follows the file once FAKETIME is unset.
  const terminal = spawn('script', ['-qc', 'faketime -f +0 env -u FAKETIME "$CLIENT" "$PROMPT"', '/dev/null'], {
    cwd: user.cwd,
    env: {
      ...user.env,
      ...variables,
      TERM: 'xterm',
      CLIENT: command,
      PROMPT: prompt,
      FAKETIME_TIMESTAMP_FILE: clock,
      FAKETIME_NO_CACHE: '1',
      FAKETIME_DONT_FAKE_MONOTONIC: '0',
    },
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const closed = once(terminal, 'close');
  for (let waited = 0; !isOver() && waited < MOST_TURN_SECONDS; waited++) await setTimeout(1000);
  await setTimeout(4000);
  for (let seconds = 0; seconds < HOUR_SECONDS && !hasCompacted(); seconds += seconds < 3000 ? 200 : 15) {
    setClock(seconds);
    // Any input wakes the client, which then looks at its timers.
    terminal.stdin.write(FOCUS_LOST);
    await setTimeout(400);
  }
  terminal.kill();
  await closed;
}
