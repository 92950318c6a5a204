import { describe, expect, it } from 'vitest';
import { runScenario, sweep } from '../../src/index.js';
import { codexHistory, history, traceOf } from '../support/logs.js';

const SCENARIO = { version: 1, workload: { calls: 5 } };

describe("a scenario on one's own logs", async () => {
  const claude = await traceOf(history(1));
  const both = await traceOf({ ...history(1), ...codexHistory(3) });
  const callsOn = async (keys, options) => {
    const scenario = { ...SCENARIO, policy: 'keep', ...keys };
    const { variants, otherClients } = await runScenario(scenario, { on: both, ...options });
    return [variants.map(({ calls }) => calls), otherClients];
  };

  it('costs what sweep says, whatever its own workload', async () => {
    const { variants, synthetic } = await runScenario({ ...SCENARIO, policy: { window: '150k' } }, { on: claude });
    expect(variants[0].usd).toBeCloseTo(sweep(claude, { windows: [150_000] }).windows[0].usd, 9);
    expect(synthetic).toBe(false);
  });

  it('takes the client with the most calls, unless it names one', async () => {
    expect(await callsOn({})).toEqual([[330], ['claude-code']]);
    expect(await callsOn({ profile: 'claude-code' })).toEqual([[220], []]);
    expect(await callsOn({}, { set: ['profile=claude-code'] })).toEqual([[220], []]);
  });

  it('compares profiles on the same work', async () =>
    expect(await callsOn({ matrix: { profile: ['claude-code', 'codex'] } })).toEqual([[330, 330], ['claude-code']]));

  it('leaves out a break-even on the workload', async () => {
    const { variants, breakEven } = await runScenario('cache-ttl', { on: claude });
    expect([variants.map(({ ttl }) => ttl), breakEven]).toEqual([['5 min', '60 min'], undefined]);
  });

  it('refuses variants that differ in their work', () =>
    expect(runScenario('large-context', { on: claude })).rejects.toThrow('varies its workload'));
});
