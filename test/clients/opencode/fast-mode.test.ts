import { expect, it } from 'vitest';
import { audit } from '../../../src/index.js';
import { OPUS, traceOf } from '../../support/logs.js';
import { answered, exported } from '../../support/opencode-sessions.js';

const traceOn = (...models) => {
  const messages = models.map((modelID, i) => answered(i, { write: 10_000 }, { modelID }));
  return traceOf({ 's.json': [exported('ses_a', messages)] });
};

it('bills an id that ends in -fast as its model in fast mode, and keeps the id for settings', async () => {
  const trace = await traceOn(OPUS, `${OPUS}-fast`);
  expect(audit(trace).recorded.usd).toBeCloseTo(0.05 + 0.1, 9);
  expect(trace.threads[0].settingNames).toEqual({ [OPUS]: `anthropic/${OPUS}-fast` });
});

it('leaves alone a model whose real name ends in -fast', async () => {
  expect((await traceOn('grok-4-fast', 'gpt-5.5-fast')).models).toEqual(['grok-4-fast', 'gpt-5.5']);
});
