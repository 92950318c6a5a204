import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { globSync } from 'tinyglobby';
import { withMockApi } from './mock-api.mjs';
import { newUser } from './user.mjs';

const MOST_WAIT_SECONDS = 60;

async function until(isDone, what) {
  for (let waited = 0; !isDone(); waited += 0.25) {
    assert.ok(waited < MOST_WAIT_SECONDS, `Gave up waiting for ${what}.`);
    await setTimeout(250);
  }
}

/** How the API tells a subscriber's client where the meters stand. */
function meterHeaders(fiveHourShare, nowSeconds) {
  const values = {
    status: 'allowed',
    'representative-claim': 'five_hour',
    reset: nowSeconds + 7200,
    '5h-utilization': fiveHourShare,
    '5h-reset': nowSeconds + 7200,
    '7d-utilization': 0.41,
    '7d-reset': nowSeconds + 200_000,
  };
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, value]),
  );
}

/** A subscriber takes two turns in a terminal and leaves. compactsim doesn't run again until the transcript is gone. */
export async function checkTrack(command, variablesFor) {
  const user = newUser();
  const projects = { [user.cwd]: { hasTrustDialogAccepted: true } };
  user.write('.claude/.claude.json', { hasCompletedOnboarding: true, projects });
  user.compactsim('track');
  const [mark] = globSync('**/history-*/tracking', { cwd: user.env.HOME, dot: true, absolute: true });
  const meters = join(mark, '..', 'meters-1.jsonl');
  const hasRead = (percent) => existsSync(meters) && readFileSync(meters, 'utf8').includes(`,300,${percent},`);

  const nowSeconds = Math.floor(Date.now() / 1000);
  let turns = 0;
  const answer = ({ tools }) => {
    if (tools?.length) turns++;
    return { context: 20_000 + 1000 * turns, headers: meterHeaders(turns < 2 ? 0.12 : 0.15, nowSeconds) };
  };
  await withMockApi(answer, async (url) => {
    const { ANTHROPIC_AUTH_TOKEN: token, ...variables } = variablesFor(url);
    const terminal = spawn('script', ['-qc', '"$CLIENT" Hello.', '/dev/null'], {
      cwd: user.cwd,
      env: { ...user.env, ...variables, CLAUDE_CODE_OAUTH_TOKEN: token, TERM: 'xterm', CLIENT: command },
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    const closed = once(terminal, 'close');
    const type = async (text) => {
      terminal.stdin.write(text);
      await setTimeout(1000);
      terminal.stdin.write('\r');
    };
    try {
      await until(() => hasRead(12), 'the first reading');
      await type('Again.');
      await until(() => hasRead(15), 'the second reading');
      await type('/exit');
      await until(() => terminal.exitCode !== null, 'the client to exit');
    } finally {
      terminal.kill();
      await closed;
    }
  });
  await until(() => globSync('logs/*.kept', { cwd: join(mark, '..') }).length > 0, 'the hook');

  const live = user.json('audit', join(user.env.CLAUDE_CONFIG_DIR, 'projects')).recorded;
  rmSync(join(user.env.CLAUDE_CONFIG_DIR, 'projects'), { recursive: true });
  const kept = user.json('audit', '--by', 'limit');
  assert.ok(live.calls >= 2);
  assert.deepEqual(kept.recorded, live);
  const peaks = [...JSON.stringify(kept).matchAll(/"peakPercent":(\d+)/g)].map(([, peak]) => Number(peak));
  assert.deepEqual([...new Set(peaks)].sort(), [15, 41]);
  console.log(`  track: with the transcript deleted, audit has its ${live.calls} calls, and meters at 15% and 41%`);
}
