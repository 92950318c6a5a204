import { at, OPUS } from './logs.js';

export const PI_LOGS = 'home/.pi/agent/sessions/--work-app--';
export const PI_SETTINGS = 'home/.pi/agent/settings.json';

export const header = (id, more = {}) => ({
  type: 'session',
  version: 3,
  id,
  timestamp: at(0),
  cwd: '/work/app',
  ...more,
});
export const entry = (type, id, parentId, seconds, more) => ({ type, id, parentId, timestamp: at(seconds), ...more });
export const prompt = (id, parentId, seconds, text = 'Go on.') =>
  entry('message', id, parentId, seconds, { message: { role: 'user', content: [{ type: 'text', text }] } });

export function answer(id, parentId, seconds, usage, more = {}) {
  const own = { provider: 'anthropic', model: OPUS, content: [], stopReason: 'stop', usage };
  const message = { role: 'assistant', ...own, timestamp: Date.parse(at(seconds)), ...more };
  return entry('message', id, parentId, seconds + 1, { message });
}

/** Sessions that read a 3k file with each call, and never compact. */
export function piHistory({ sessions = 2, calls = 120, cwd = '/work/app', ...model } = {}) {
  const session = (day) => [
    header(`s${day}`, { cwd }),
    ...Array.from({ length: calls }, (_, i) => {
      const seconds = day * 86_400 + i * 10;
      const usage = { cacheRead: i && 7000 + i * 3000, cacheWrite: i ? 3000 : 10_000, output: 100 };
      const content = [{ type: 'toolCall', name: 'read', arguments: { path: `/work/app/${i}.ts` } }];
      const message = { role: 'toolResult', toolName: 'read', content: [{ type: 'text', text: 'x'.repeat(200) }] };
      return [
        answer(`a${i}`, i ? `r${i - 1}` : null, seconds, usage, { content, stopReason: 'toolUse', ...model }),
        entry('message', `r${i}`, `a${i}`, seconds + 2, { message }),
      ];
    }).flat(),
  ];
  return Object.fromEntries(Array.from({ length: sessions }, (_, day) => [`${PI_LOGS}/${day}.jsonl`, session(day)]));
}
