import { expect, it } from 'vitest';
import { recommend } from '../../../src/index.js';
import { OPUS, session, traceOf } from '../../support/logs.js';

it('gives the saving for 1k tokens of instructions, though a larger cut is what it replays', async () => {
  const trace = await traceOf({ 's.jsonl': session('s', { calls: 60, growth: () => 200 }) });
  const [{ options }] = recommend(trace, { levers: ['instructions'], model: OPUS });
  // 1k fewer tokens are written once at $8 a million, and read by the other 59 calls at $0.20.
  expect(options).toMatchObject([{ lever: 'instructions', savingUsd: expect.closeTo(0.008 + 59 * 0.0002, 9) }]);
});
