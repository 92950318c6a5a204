import { describe, expect, it } from 'vitest';
import { audit } from '../../../src/index.js';
import { traceOf } from '../../support/logs.js';
import { answered, asked, exported, FAMILY } from '../../support/opencode-sessions.js';
import { sandbox } from '../../support/sandbox.js';

const filesOf = (sessions) =>
  Object.fromEntries(sessions.map((one, i) => [`logs/${i}.json`, JSON.stringify(one, null, 2)]));
const auditOf = async (sessions) => audit(await traceOf(filesOf(sessions)));

describe("OpenCode's exports", () => {
  it('count subagents, the summary and reasoning, and a fork once', async () => {
    const { recorded, estimated, byThread, history } = await auditOf(FAMILY);
    expect(recorded).toMatchObject({ calls: 6, compactions: 1, usd: expect.closeTo(0.2142, 9) });
    expect(Object.fromEntries(byThread.map(({ kind, usd }) => [kind, usd]))).toEqual({
      main: expect.closeTo(0.1142, 9),
      subagent: expect.closeTo(0.06, 9),
      summary: expect.closeTo(0.04, 9),
    });
    expect([estimated.usd, history.hasFlatRate]).toEqual([0, false]);
  });

  it("tell a person's compaction from the client's, and bill one that failed as no compaction", async () => {
    const messages = [
      answered(0, { write: 10_000, output: 1000 }),
      asked(10, [{ type: 'compaction', auto: true }]),
      answered(11, { write: 2000 }, { summary: true, error: { name: 'MessageAbortedError' } }),
      asked(20, [{ type: 'compaction', auto: false }]),
      answered(21, { write: 2000, output: 500 }, { summary: true }),
      answered(30, { write: 4000 }),
    ];
    const { recorded, compactions } = await auditOf([exported('ses_a', messages)]);
    expect(recorded.usd).toBeCloseTo(0.07 + 0.01 + 0.02 + 0.02, 9);
    expect(compactions.map(({ startedBy }) => startedBy)).toEqual(['manual']);
  });

  it('keep sessions apart when their ids are struck out', async () => {
    const sessions = [0, 9000].map((seconds) =>
      exported('REDACTED', [answered(seconds, { write: 10_000 })], { time: { created: seconds } }),
    );
    expect((await auditOf(sessions)).history.sessions).toBe(2);
  });

  it("price a flat-rate provider as the model's maker, and say so", async () => {
    const copilot = { providerID: 'github-copilot', modelID: 'claude-opus-5.5' };
    const { recorded, history } = await auditOf([exported('ses_a', [answered(0, { write: 10_000 }, copilot)])]);
    expect([recorded.usd, history.hasFlatRate]).toEqual([expect.closeTo(0.05, 9), true]);
  });

  it('skip and count a message with impossible usage', async () => {
    const messages = [answered(0, { write: -5 }), answered(10, { write: 10_000 })];
    const { recorded, history } = await auditOf([exported('ses_a', messages)]);
    expect([recorded.calls, history.skipped.brokenLines]).toEqual([1, 1]);
  });

  it("group an MCP server's tools, and name it only when asked", () => {
    const parts = ['acme_search', 'acme_get_page', 'apply_patch'].map((tool) => ({
      type: 'tool',
      tool,
      state: { output: 'x'.repeat(3000) },
    }));
    const messages = [{ ...answered(0, { write: 10_000 }), parts }, answered(10, { read: 10_000, write: 3000 })];
    const box = sandbox(filesOf([exported('ses_a', messages)]));
    const sources = box.json('audit logs --by source --names').bySource.map(({ source }) => source);
    expect(sources.filter((source) => source.includes(':'))).toEqual(['mcp:acme', 'tool:apply_patch']);
    expect(box.run('audit logs --by source').stdout).not.toContain('acme');
  });

  it('give the same bill and replay from a trace', () => {
    const box = sandbox(filesOf(FAMILY));
    box.run('export logs --output t.jsonl');
    expect(box.json('audit t.jsonl').recorded).toEqual(box.json('audit logs').recorded);
    expect(box.json('sweep t.jsonl').windows).toEqual(box.json('sweep logs').windows);
  });
});
