import { expect, it } from 'vitest';
import { assistant } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';

it('names a file in no known format, and the formats that are known', () => {
  const box = sandbox({ 'notes.jsonl': [{ hello: 1 }], 's.jsonl': [assistant('a', { input: 1 })] });
  expect(box.refusal('audit notes.jsonl')).toMatch(
    /notes\.jsonl is in no format that compactsim reads.*Codex CLI rollouts.*CSV/,
  );
  const { status, stderr, stdout } = box.run('audit . --names');
  expect([status, stderr.includes('notes.jsonl'), stdout.includes('1 unrecognised file')]).toEqual([0, true, true]);
});
