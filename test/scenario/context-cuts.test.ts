import { describe, expect, it } from 'vitest';
import { runScenario } from '../../src/index.js';
import { assistant, session, traceOf } from '../support/logs.js';
import { attachment } from '../support/turns.js';

describe("a scenario's cut in the fixed context", async () => {
  const text = 'x'.repeat(6000);
  const on = await traceOf({
    's.jsonl': [
      attachment(1, { type: 'instructions', files: [{ content: text }] }),
      attachment(2, { type: 'skill_listing', names: ['ship'], content: `- ship: ${text}` }),
      ...session('s', { calls: 50 }),
    ],
  });

  it.each(['instructionTokens', 'skillTokens'])('takes no more %s than the logs show', async (key) => {
    const variants = [0, -1000, -5000, -15_000].map((tokens) => ({ name: `${tokens}`, context: { [key]: tokens } }));
    const [whole, small, large, larger] = (await runScenario({ version: 1, variants }, { on })).variants;
    // Each token is written once at $8 a million, and read 49 times at $0.20.
    const tokensCut = ({ usd }) => (1e6 * (whole.usd - usd)) / (8 + 49 * 0.2);
    expect(tokensCut(small)).toBeCloseTo(1000, 3);
    // 6,000 characters of prose are 1,400 to 3,000 tokens, in a fixed context of 20k.
    expect(tokensCut(large)).toBeGreaterThan(1400);
    expect(tokensCut(large)).toBeLessThan(3000);
    expect(larger.usd).toBe(large.usd);
    expect(small.assumed[`context.${key}`]).toBeUndefined();
    expect(large.assumed[`context.${key}`]).toContain('all that there is');
  });
});

it("leaves the tools and the system prompt, where the logs don't show the instructions", async () => {
  // The session found 15k of its 20k in the cache, so at most 5k are instructions. They cost $8 a million.
  const on = await traceOf({
    's.jsonl': [assistant('a', { read: 15_000, write1h: 5000 }), assistant('b', { read: 20_000, write1h: 100 })],
  });
  const variants = [0, -1000, -30_000].map((tokens) => ({ name: `${tokens}`, context: { instructionTokens: tokens } }));
  const [whole, small, large] = (await runScenario({ version: 1, variants }, { on })).variants;
  expect(whole.usd - large.usd).toBeCloseTo((5000 * (8 + 0.2)) / 1e6, 9);
  expect([small, large].map(({ assumed }) => assumed['context.instructionTokens'])).toEqual([
    "is there to cut, which these logs don't show",
    '-5k, the most that could be there',
  ]);
});
