import { expect, it } from 'vitest';
import { audit } from '../../../src/index.js';
import { traceOf } from '../../support/logs.js';
import { answered, exported } from '../../support/opencode-sessions.js';

it('keeps a call whose input was logged below zero, and gives back what was taken from it', async () => {
  const trace = await traceOf({
    's.json': [exported('ses_a', [answered(0, { input: -9000, read: 10_000, output: 100 })])],
  });
  expect(audit(trace).recorded).toMatchObject({ calls: 1, tokens: { input: 1000, cacheRead: 10_000, output: 100 } });
});
