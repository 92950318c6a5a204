import assert from 'node:assert/strict';
import { withMockApi } from './mock-api.mjs';
import { leaveOpen } from './terminal.mjs';
import { checkTrack } from './track.mjs';
import { compactedAt, confirmWindow, growing } from './trigger.mjs';
import { newUser } from './user.mjs';

const MODEL = 'claude-opus-5-6';
const PROMPT = 'Print some numbers.';
const variablesFor = (url) => ({
  ANTHROPIC_BASE_URL: url,
  ANTHROPIC_AUTH_TOKEN: 'dummy',
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
  DISABLE_AUTOUPDATER: '1',
});
const DRIVER = {
  profile: 'claude-code',
  reserveTokens: 33_000,
  shell: (line) => ({ name: 'Bash', input: { command: line } }),
  isSummary: ({ messages }) => JSON.stringify(messages.slice(-2)).includes('create a detailed summary'),
};

/** One thread's transcript, on the 5m cache. Real pauses would take hours, so it is made up. */
function thread(user, name, { calls, growth, pauseAfter, isSidechain = false }) {
  let [seconds, isWarm] = [Date.now() / 1000 - 20 * 86_400, false];
  return Array.from({ length: calls }, (_, i) => {
    const context = 30_000 + i * growth;
    const read = isWarm ? context - growth : 0;
    const usage = {
      input_tokens: 1,
      cache_read_input_tokens: read,
      cache_creation_input_tokens: context - read,
      output_tokens: 100,
    };
    const message = { id: `msg_${name}_${i}`, model: MODEL, stop_reason: 'end_turn', usage };
    const timestamp = new Date(seconds * 1000);
    seconds += pauseAfter(i);
    isWarm = pauseAfter(i) < 300;
    return JSON.stringify({ type: 'assistant', sessionId: 's', cwd: user.cwd, isSidechain, timestamp, message });
  }).join('\n');
}

function userWith(main, settings = {}) {
  const user = newUser();
  user.write('.claude/projects/p/s.jsonl', thread(user, 'main', main));
  user.write('.claude/settings.json', { permissions: { allow: ['Bash(printf:*)'] }, ...settings });
  return user;
}

function applied(user, levers) {
  const [{ changes }] = user.json('--apply', '--billing', 'api', '--levers', levers).recommendations;
  return changes.map(({ to }) => to);
}

function checkWindow(command) {
  const user = userWith({ calls: 400, growth: 1500, pauseAfter: () => 10 });
  const start = (url) => user.run(command, ['-p', PROMPT], variablesFor(url));
  return confirmWindow(user, { ...DRIVER, start }, ['user', 'project', 'local']);
}

/** The lifetimes that the main thread and a subagent ask for. */
async function ttlsSent(user, command) {
  const task = { description: 'Count', prompt: 'Count to three.', subagent_type: 'general-purpose' };
  const sent = {};
  const answer = (body) => {
    if (!body.tools?.length) return undefined;
    const kind = JSON.stringify(body.messages[0]).includes(task.prompt) ? 'subagent' : 'main';
    const isFirst = !sent.main;
    sent[kind] ??= JSON.stringify(body).includes('"ttl":"1h"') ? '1h' : '5m';
    return isFirst ? { tool: { name: 'Agent', input: task } } : undefined;
  };
  const args = ['-p', PROMPT, '--no-session-persistence'];
  await withMockApi(answer, (url) => user.run(command, args, variablesFor(url)));
  return sent;
}

async function checkTtls(command) {
  const slow = { calls: 100, growth: 1000, pauseAfter: () => 600 };
  const user = userWith(slow);
  user.write('.claude/projects/p/s/subagents/agent-a.jsonl', thread(user, 'agent', { ...slow, isSidechain: true }));
  for (const [lever, expected] of [
    ['ttl', { main: '1h', subagent: '5m' }],
    ['subagent-ttl', { main: '5m', subagent: '1h' }],
  ]) {
    assert.deepEqual(applied(user, lever), ['1h']);
    assert.deepEqual(await ttlsSent(user, command), expected);
    console.log(`  ${lever} 1h: the main thread asks for ${expected.main}, a subagent for ${expected.subagent}`);
    user.compactsim('--undo');
  }
}

async function compactsWhenIdle(user, command, context) {
  const projects = { [user.cwd]: { hasTrustDialogAccepted: true } };
  user.write('.claude/.claude.json', { hasCompletedOnboarding: true, projects });
  const start = (url, progress) => leaveOpen(user, [command, PROMPT], variablesFor(url), progress);
  const compacted = await compactedAt({ ...DRIVER, start }, [...growing(20), { context, endsTurn: true }]);
  return compacted.includes(context);
}

async function checkIdle(command) {
  const longBreaks = { calls: 200, growth: 800, pauseAfter: (i) => (i % 10 === 9 ? 7200 : 10) };
  // The one pause ends before the cache expires, and too near the end for a compaction to pay back.
  const backInTime = { calls: 200, growth: 1500, pauseAfter: (i) => (i === 197 ? 3400 : 10) };
  for (const [history, settings, advised, context] of [
    [longBreaks, { idleCompaction: false }, 100_000, 120_000],
    [backInTime, {}, 'off', 250_000],
  ]) {
    const user = userWith(history, { promptCacheTtl: '1h', ...settings });
    assert.deepEqual(applied(user, 'idle'), [advised]);
    const compacts = await compactsWhenIdle(user, command, context);
    user.compactsim('--undo');
    const compactsAfterUndo = await compactsWhenIdle(user, command, context);
    assert.deepEqual([compacts, compactsAfterUndo], [advised !== 'off', advised === 'off']);
    console.log(`  idle ${advised}: compacts ${context} idle tokens: ${compacts}; after --undo: ${compactsAfterUndo}`);
  }
}

/** Scenarios resolve these from a table, which has to follow the client. */
async function checkAliases(command) {
  const user = newUser();
  for (const alias of ['opus', 'sonnet', 'haiku', 'fable']) {
    user.write('.claude/settings.json', { model: alias });
    const sent = new Set();
    const answer = ({ tools, model }) => void (tools?.length && sent.add(model));
    await withMockApi(answer, (url) => user.run(command, ['-p', PROMPT], variablesFor(url)));
    assert.deepEqual([...sent], [user.json('settings').clients[0].model]);
    console.log(`  ${alias} is ${[...sent]}`);
  }
}

async function check(command) {
  await checkTrack(command, variablesFor);
  for (const part of [checkWindow, checkTtls, checkIdle, checkAliases]) await part(command);
}

export const claudeCode = { package: '@anthropic-ai/claude-code', version: '2.1.358', command: 'claude', check };
