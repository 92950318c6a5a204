import { describe, expect, it } from 'vitest';
import { CLAUDE_CODE } from '../../../src/clients/claude-code/profile.js';
import { profileNamed } from '../../../src/clients/index.js';
import { idleFloor } from '../../../src/core/plan/levers/idle.js';
import { LEVER_NAMES, leverNamesFor, OPTION_LEVERS, PLAN_LEVERS } from '../../../src/core/plan/levers/index.js';
import { choosePolicy } from '../../../src/core/replay/policies/kind.js';
import { offload } from '../../../src/core/replay/policies/offload.js';
import { adviceFor, basisOf, HAIKU, OPUS, personFrom, SONNET, sessions, thread } from '../../support/work.js';

const loading = (loaded, more = {}) => thread({ calls: 60, ...more, info: { loaded, used: more.used } });

/** What a lever proposes, with its text. Text is 2.2 characters a token on this model. */
const proposalsOf = (name, threads, more) =>
  OPTION_LEVERS.find((one) => one.name === name).propose(personFrom(threads, more));

describe('the levers', () => {
  it('have the names that --levers takes', () => {
    expect(leverNamesFor(CLAUDE_CODE)).toEqual(LEVER_NAMES);
    expect(leverNamesFor(profileNamed('codex'))).toEqual(['window', 'instructions', 'model']);
    expect(leverNamesFor(profileNamed('anthropic-api'))).toEqual(['window', 'ttl']);
  });

  it('say what they set', () => {
    const [ttl] = PLAN_LEVERS;
    expect([ttl.show('1h'), idleFloor.show(150_000), idleFloor.show('off')]).toEqual(['1h', '150k', 'off']);
    expect(idleFloor.describe('off')).toBe('Stop compacting idle sessions');
  });

  it("offer idle floors that the client takes, below the model's limit", () => {
    const floors = (more) => idleFloor.values(basisOf(personFrom([thread({ calls: 9 })], more)));
    expect(floors({ config: { limitTokens: 200_000 } })).toEqual([100_000, 150_000, 'off']);
    const idle = { ...CLAUDE_CODE.idle, leastTokens: 200_000 };
    expect(floors({ profile: { ...CLAUDE_CODE, idle } })).toEqual([200_000, 300_000, 'off']);
    expect(floors({ profile: { ...CLAUDE_CODE, idle: undefined } })).toEqual(['off']);
  });

  it.each([
    [{ gap: (step) => (step === 3 ? 3300 : 10) }, true],
    [{ info: { openSeconds: 3300 } }, true],
    [{ gap: 3270, info: { openSeconds: 3270 } }, false],
    [{ gap: 3300, info: { headless: true } }, false],
  ])('replay for the idle floor only threads with a pause that it acts in: %j', (options, reaches) => {
    const { work } = personFrom([thread({ calls: 9, ...options }), thread({ day: 1, calls: 9, gap: 7200 })]);
    expect(idleFloor.reaches(work.workload.threads[0], work)).toBe(reaches);
  });
});

describe('the options', () => {
  it('hide the skills of the latest listing that no session used', () => {
    const threads = [
      loading({ 'skill:gone': 9000, 'skill:a': 100 }, { used: ['skill:a'] }),
      loading({ 'skill:a': 900, 'skill:b': 2200, 'skill:c': 2200, 'mcp:x': 500 }, { day: 1 }),
      loading({ instructions: 500 }, { day: 2 }),
      loading({ 'skill:sub': 500 }, { day: 3, kind: 'subagent' }),
      thread({ day: 4, calls: 9 }),
    ];
    expect(proposalsOf('skills', threads)).toEqual([
      {
        config: { context: { withoutParts: ['skill:b', 'skill:c'] } },
        share: 1,
        names: ['b', 'c'],
        tokens: 2000,
        text: 'Hide 2 skills that the model never used',
      },
    ]);
    expect(proposalsOf('skills', threads.slice(2))).toEqual([]);
  });

  it('give the room freed in a full listing first to the descriptions that were cut', () => {
    const loaded = { 'skill:cut': 10, 'skill:long': 7990, 'skill:unused': 22_000 };
    expect(proposalsOf('skills', [loading(loaded, { used: ['skill:cut', 'skill:long'] })])).toMatchObject([
      { share: 0.98, tokens: 9800 },
    ]);
    const small = { 'skill:cut': 10, 'skill:long': 7990, 'skill:unused': 2200 };
    expect(proposalsOf('skills', [loading(small, { used: ['skill:cut', 'skill:long'] })])[0].tokens).toBe(1000);
  });

  it('remove servers that were never called', () => {
    expect(proposalsOf('tools', [loading({ 'mcp:a': 2200, 'mcp:b': 4400 }, { used: ['mcp:a'] })])).toEqual([
      {
        config: { context: { withoutParts: ['mcp:b'] } },
        names: ['b'],
        tokens: 2000,
        text: 'Remove 1 MCP server that was never called',
      },
    ]);
  });

  it('turn on tool search where definitions are sent in full', () => {
    const loaded = { 'tools:a': 22_000, 'mcp:b': 2200, 'tools:b': 22_000 };
    expect(proposalsOf('tools', [loading(loaded, { used: ['mcp:a'] })])).toMatchObject([
      { config: { context: { withoutParts: ['mcp:b', 'tools:b'] } }, names: ['b'] },
      { config: { context: { withoutParts: ['tools:a', 'tools:b'] } }, names: [], text: 'Turn on tool search' },
    ]);
  });

  it('price 1k tokens of instructions, unless there are known to be fewer', () => {
    const textsOf = (loaded, instructionTokens) =>
      proposalsOf('instructions', [loading(loaded)], { instructionTokens }).map(({ text }) => text);
    expect(textsOf({ instructions: 11_000 }, 2000)).toEqual(['Cut 1k tokens from CLAUDE.md (now 5k)']);
    expect(textsOf({}, 1000)).toEqual(['Cut 1k tokens from CLAUDE.md (now 1k)']);
    expect(textsOf({})).toEqual(['Cut 1k tokens from CLAUDE.md']);
    expect(textsOf({}, 999)).toEqual([]);
  });

  it('offer the next model down from the same maker, and for subagents only where there are some', () => {
    const modelsOf = (name, model, kind = 'main', profile = CLAUDE_CODE) =>
      proposalsOf(name, [thread({ calls: 9 }), thread({ calls: 9, kind })], { model, profile }).map((one) => one.model);
    expect(modelsOf('model', OPUS)).toEqual([SONNET]);
    expect(modelsOf('model', HAIKU)).toEqual([]);
    expect(modelsOf('model', 'gpt-5.5')).toEqual([]);
    expect(modelsOf('model', OPUS, 'main', { ...CLAUDE_CODE, models: undefined })).toEqual([]);
    expect(modelsOf('subagent-model', OPUS, 'subagent')).toEqual([SONNET]);
    expect(modelsOf('subagent-model', HAIKU, 'subagent')).toEqual([]);
    expect(modelsOf('subagent-model', OPUS)).toEqual([]);
  });

  const threads = () => [
    thread({ calls: 50, growth: 1000, info: { loaded: { 'mcp:tiny': 22 } } }),
    thread({ calls: 50, growth: 1000, ttl: 300, kind: 'subagent' }),
  ];

  it('are priced on top of the plan, largest first, without those that save next to nothing', () => {
    const { options, beforeUsd } = adviceFor(personFrom(threads()), { billing: 'api' });
    // On the advised 5m cache each thread writes 69k, reads 49 contexts that average 44k, and gives 5k of output.
    const threadUsd = 0.8625 + 2.156 + 0.25;
    expect(options).toEqual(
      [
        { lever: 'model', text: 'Sonnet 5.6 for the same work', model: SONNET, savingUsd: threadUsd },
        { lever: 'subagent-model', text: 'Sonnet 5.6 for subagents', model: SONNET, savingUsd: threadUsd / 2 },
        { lever: 'instructions', text: 'Cut 1k tokens from CLAUDE.md', savingUsd: 2 * (0.0125 + 0.049) },
      ].map(({ savingUsd, ...rest }) => ({
        ...rest,
        savingUsd: expect.closeTo(savingUsd, 9),
        savingPercent: expect.closeTo((100 * savingUsd) / beforeUsd, 9),
      })),
    );
  });

  it('keep to the levers asked for and those that the client has', () => {
    const profile = { ...CLAUDE_CODE, settable: [], instructionFiles: 'A.md' };
    const person = personFrom(threads(), { profile, instructionTokens: 3000 });
    expect(adviceFor(person, { levers: ['instructions', 'subagent-model'] }).options).toMatchObject([
      { text: 'Cut 1k tokens from A.md (now 3k)' },
    ]);
  });

  it('see the whole config in force, so that a forced model reaches every subagent', () => {
    const explore = thread({ calls: 50, growth: 1000, ttl: 300, kind: 'subagent', info: { agentType: 'Explore' } });
    const savingsUnder = (config) =>
      adviceFor(personFrom([threads()[0], explore], { config }), { levers: ['subagent-model'] }).options.map(
        ({ savingUsd }) => savingUsd,
      );
    expect(savingsUnder({})).toEqual([]);
    expect(savingsUnder({ forcesSubagentModel: true })).toEqual([expect.closeTo((0.8625 + 2.156 + 0.25) / 2, 9)]);
  });

  it('save no more than a thing cost, in the sessions that loaded it', () => {
    const threads = [...sessions(2, { calls: 50, growth: 1000 }), loading({ 'mcp:a': 2200 }, { day: 9, growth: 1000 })];
    // 1k tokens were written once for an hour, and read 59 times.
    expect(adviceFor(personFrom(threads), { levers: ['tools'] }).options).toMatchObject([
      { savingUsd: expect.closeTo(0.02 + 0.059, 9) },
    ]);
  });

  it('say why a lever that was asked for offers nothing', () => {
    const reasonsOf = (levers, more) =>
      adviceFor(personFrom([thread({ calls: 60, ttl: 300 })], more), { levers }).emptyLevers.map(
        ({ reason }) => reason,
      );
    expect(reasonsOf(['skills', 'idle', 'model'])).toEqual([
      'the logs list no skill that went unused',
      'it works only on the 1-hour cache',
    ]);
    expect(reasonsOf(['ttl'], { profile: profileNamed('pi') })).toEqual(['pi has no such setting']);
  });

  it('can name a policy', () => {
    // The second call brings a result of 30k, which would be written once and then read 48 times.
    const { bills } = adviceFor(personFrom([thread({ calls: 50, growth: (step) => (step ? 1000 : 30_100) })]));
    const policies = [choosePolicy(offload, { preview: 0, readBack: 0 })];
    expect(bills.usd({}) - bills.usd({ policies })).toBeCloseTo(0.6 + 48 * 0.03, 9);
  });
});
