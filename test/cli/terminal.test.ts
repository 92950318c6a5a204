import { pathToFileURL } from 'node:url';
import { describe, expect, it } from 'vitest';
import { history } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';

/** Progress is reported every 16 MB, and shown after a second. This clock makes any read that slow. */
const SLOW_CLOCK = 'let now = 0; performance.now = () => (now += 2000);';
const PADDING = `${JSON.stringify({ type: 'user', message: { content: 'x'.repeat(1e6) } })}\n`.repeat(17);

describe.runIf(process.platform === 'linux')('on a terminal', () => {
  const box = sandbox({
    ...history(4),
    'home/.claude/projects/app/long.jsonl': PADDING,
    'slow-clock.mjs': SLOW_CLOCK,
  });
  const slowly = (args) =>
    box.terminal(args, { nodeArgs: ['--import', pathToFileURL(box.path('slow-clock.mjs')).href] });

  it.each([
    ['', /\/autocompact \d+k/],
    ['sweep', /Window/],
    ['audit', /Output/],
    ['audit --by source', /Source/],
    ['run cache-ttl --on', /Variant/],
    ['export --output trace.jsonl', /trace\.jsonl/],
    ['init', /Wrote compactsim\.yaml/],
    ['--apply', /autoCompactWindow/],
  ])('compactsim %s shows progress, and then its answer', (args, answer) => {
    const { status, screen } = slowly(`${args} --no-cache`);
    expect(screen).toMatch(/Reading logs .* \d+%/);
    expect(screen).toMatch(answer);
    expect(status, screen).toBe(0);
  });

  it.each([
    ['--undo', /settings\.json/],
    ['settings', /Claude Code/],
    ['check compactsim.yaml --update', /baseline/],
    ['statusline --install', /statusLine/],
    ['statusline --uninstall', /settings\.json/],
    ['--help', /Commands/],
  ])('compactsim %s, which reads no history, gives its answer', (args, answer) => {
    const { status, screen } = slowly(args);
    expect(screen).toMatch(answer);
    expect(status, screen).toBe(0);
  });
});
