import assert from 'node:assert/strict';
import { withMockApi } from './mock-api.mjs';

const MARGIN_TOKENS = 500;
const GROWTH_TOKENS = 3000;
/** Enough text that a client which keeps recent messages has older ones to summarise. */
const CALLS_BEFORE_PROBE = 12;

export const growing = (calls) =>
  Array.from({ length: calls }, (_, i) => ({ context: 10_000 + i * GROWTH_TOKENS, prints: 4 * GROWTH_TOKENS }));

/**
 * Runs one turn of a real client, whose calls each reach a given context, and gives the contexts that it compacted.
 * A driver has `start(url, progress)`, `shell(command)` for a tool call, and `isSummary(body)`. It has a `summary`
 * if the client refuses the usual one.
 */
export async function compactedAt(driver, steps) {
  const compacted = [];
  let taken = 0;
  const answer = (body) => {
    const previous = steps[taken - 1]?.context;
    if (driver.isSummary(body)) {
      compacted.push(previous);
      return { text: driver.summary ?? '<summary>Some numbers were printed.</summary>' };
    }
    if (!body.tools?.length || taken === steps.length) return undefined;
    const { context, prints = 1, endsTurn } = steps[taken++];
    return { context, previous, tool: !endsTurn && driver.shell(`printf %0${prints}d ${taken}`) };
  };
  const progress = { isOver: () => taken === steps.length, hasCompacted: () => compacted.length > 0 };
  await withMockApi(answer, (url) => driver.start(url, progress));
  assert.equal(taken, steps.length, 'The client stopped early.');
  return [...new Set(compacted)];
}

/** Has the real client write a history of its own: one session that stays below any default trigger. */
export async function recordHistory(user, driver) {
  const steps = growing(75);
  assert.deepEqual(await compactedAt(driver, steps), []);
  assert.equal(user.json('audit').recorded.calls, steps.length + 1);
}

/** The client must go on just below the trigger that compactsim finds in force, and compact just above it. */
async function confirmTrigger(user, driver, label) {
  const [{ trigger }] = user.json('settings', '--profile', driver.profile).clients;
  const [below, above] = [trigger - MARGIN_TOKENS, trigger + MARGIN_TOKENS];
  const steps = [...growing(CALLS_BEFORE_PROBE), ...[below, above, 30_000].map((context) => ({ context }))];
  assert.deepEqual(await compactedAt(driver, steps), [above]);
  console.log(`  ${label}: goes on at ${below} tokens, compacts at ${above}`);
  return trigger;
}

/** Applies the advice in each scope, and takes it back. `--until` keeps the probes out of the history. */
export async function confirmWindow(user, driver, scopes) {
  const history = ['--until', new Date().toISOString(), '--levers', 'window'];
  const [before] = user.json('settings', '--profile', driver.profile).clients;
  for (const scope of scopes) {
    const [{ action, window }] = user.json('--apply', '--scope', scope, ...history).recommendations;
    assert.equal(action, 'set');
    const trigger = await confirmTrigger(user, driver, `window ${window}, --scope ${scope}`);
    assert.equal(trigger, window - (driver.reserveTokens ?? 0));
    user.compactsim('--undo', '--scope', scope);
  }
  assert.equal(await confirmTrigger(user, driver, 'after --undo'), before.trigger);
}
