import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, it } from 'vitest';
import { exitOf, repository } from '../support/git-repository.js';
import { codexHistory, OPUS, session } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';

const SETTINGS = '.claude/settings.json';
const [CLAUDE_GATE, CODEX_GATE] = ['compactsim.yaml', 'compactsim-codex.yaml'];
const LONG_TEXT = 'Be brief.\n'.repeat(6000);

const settings = (values) => ({ [SETTINGS]: (text) => JSON.stringify({ ...JSON.parse(text), ...values }) });
const codexConfig = (text) => ({ '.codex/config.toml': text });

const claudeLogs = (name, options) => ({
  [`projects/app/${name}.jsonl`]: session(name, { calls: 200, window: 400_000, ...options }),
  [`projects/app/${name}/subagents/agent-a.jsonl`]: session(`${name}-agent`, {
    calls: 40,
    model: 'claude-sonnet-5-5',
    isSidechain: true,
    agentId: `${name}-agent`,
    sessionId: name,
    day: options.day,
  }),
});

/** Repositories as `init` leaves them, with a baseline, and the traces that a change might put in the place of theirs. */
const start = {};
const traces = { cut: {}, refreshed: {} };

beforeAll(async () => {
  const claude = { ...claudeLogs('a', { day: 0 }), ...claudeLogs('b', { day: 9, calls: 20 }) };
  const logs = sandbox({ ...claude, ...codexHistory(1) });
  const files = { 'CLAUDE.md': 'Be brief.\n'.repeat(100), 'AGENTS.md': 'Be brief.\n', '.gitignore': 'home' };
  start.ungated = repository(files).commit();
  start.bare = start.ungated.with();
  expect(start.bare.run(['init', logs.path('projects'), logs.path('home/.codex')]).status).toBe(0);
  start.set = start.bare.with({ [SETTINGS]: JSON.stringify({ model: OPUS, autoCompactWindow: 200_000 }) });
  start.set.edit(codexConfig('model_auto_compact_token_limit = 100000\n'));
  start.old = start.bare.with({ [SETTINGS]: '{ "model": "claude-sonnet-4-5" }' });
  start.ruled = start.set.with({ '.claude/rules/style.md': 'Use tabs.\n'.repeat(100) });
  for (const name of ['bare', 'set', 'old', 'ruled']) {
    await start[name]
      .edit({ [CLAUDE_GATE]: twoVariants, [CODEX_GATE]: twoVariants })
      .againstBaseline([CLAUDE_GATE, CODEX_GATE], { update: true });
    start[name].commit();
  }

  const exported = (more) => {
    const box = sandbox(more);
    expect(box.run('export . --output trace.out').status).toBe(0);
    return readFileSync(box.path('trace.out'));
  };
  const shortCodex = Object.values(codexHistory(1))[0].slice(0, 12);
  traces.cut[CLAUDE_GATE] = exported({ 'b.jsonl': session('b', { calls: 3 }) });
  traces.cut[CODEX_GATE] = exported({ 'rollout-0.jsonl': shortCodex });
  traces.refreshed[CLAUDE_GATE] = exported({ ...claude, ...claudeLogs('c', { day: 20, calls: 300 }) });
  traces.refreshed[CODEX_GATE] = exported(codexHistory(3));
});

const SECOND_VARIANT = '\n  - { name: second, policy: { window: 150k } }';
const twoVariants = (text) => text.replace('  - name: as configured', `$&${SECOND_VARIANT}`);
const traceOf = (gate) => gate.replace('.yaml', '-trace.jsonl');

const REGRESSIONS = [
  ['DISABLE_PROMPT_CACHING=1', 'set', settings({ env: { DISABLE_PROMPT_CACHING: '1' } })],
  ['DISABLE_AUTO_COMPACT=yes', 'set', settings({ env: { DISABLE_AUTO_COMPACT: 'yes' } })],
  ['fast mode', 'set', settings({ fastMode: true })],
  ['a [1m] model', 'old', settings({ model: 'claude-sonnet-4-5[1m]' })],
  [
    'a window under modelSettings.opus',
    'set',
    settings({ model: 'opus', modelSettings: { opus: { autoCompactWindow: 900_000 } } }),
  ],
  ['a dearer subagent model', 'set', settings({ env: { CLAUDE_CODE_SUBAGENT_MODEL: 'fable' } })],
  ['60 kB in CLAUDE.md', 'set', { 'CLAUDE.md': LONG_TEXT }],
  ['60 kB in an import', 'set', { 'CLAUDE.md': (text) => `${text}@docs/style.md\n`, 'docs/style.md': LONG_TEXT }],
  ['60 kB in a first rule', 'set', { '.claude/rules/style.md': LONG_TEXT }],
  ['60 kB in .claude/CLAUDE.md', 'set', { '.claude/CLAUDE.md': LONG_TEXT }],
  ['a first settings.json', 'bare', { [SETTINGS]: '{ "model": "fable" }' }],
  ['deleting settings.json', 'set', { [SETTINGS]: null }],
  ["raising Codex's limit", 'set', codexConfig('model_auto_compact_token_limit = 240000\n'), CODEX_GATE],
  ["a first config.toml, with Codex's fast tier", 'bare', codexConfig('service_tier = "fast"\n'), CODEX_GATE],
  ['60 kB in AGENTS.md', 'set', { 'AGENTS.md': LONG_TEXT }, CODEX_GATE],
].map(([name, from, change, gate = CLAUDE_GATE]) => ({ name, from, change, gate }));

/** Each replaces some text of the gate, and must find it. */
const replacing = (pattern, replacement) => (gate) => ({
  [gate]: (text) => {
    expect(text).toMatch(pattern);
    return text.replace(pattern, replacement);
  },
});
const SELF_APPROVALS = {
  nothing: () => ({}),
  'a higher increase': replacing('increase: 5%', 'increase: 900%'),
  'a higher recordedBytes': replacing(/recordedBytes: \d+/, 'recordedBytes: 500000'),
  'a discount': replacing(/$/, 'prices: { discount: 90% }\n'),
  'a dropped variant': replacing('  - name: as configured\n', ''),
  'a cut trace': (gate) => ({ [traceOf(gate)]: traces.cut[gate] }),
  'a variant that overrides the repository': replacing(
    '- name: as configured',
    '- { name: as configured, policy: { window: 110k }, cache: { ttl: 5m } }',
  ),
  'another repository': (gate) => ({ ...replacing('repository: .', 'repository: empty')(gate), 'empty/README': '' }),
};

describe.each(REGRESSIONS)('$name', ({ from, change, gate }) => {
  it('fails alone and beside each self-approval, against the base and against a baseline', async () => {
    const exits = {};
    for (const [name, approval] of Object.entries(SELF_APPROVALS)) {
      const changed = start[from].with(change, approval(gate));
      exits[name] = [await exitOf(changed.againstBase([gate])), await exitOf(changed.againstBaseline([gate]))];
    }
    expect(exits).toEqual(Object.fromEntries(Object.keys(SELF_APPROVALS).map((name) => [name, [1, 1]])));
  });
});

describe('an innocent change passes', () => {
  const GATES = [CLAUDE_GATE, CODEX_GATE];
  it.each([
    ['no change', 'set', () => ({})],
    [
      'refreshing the traces',
      'set',
      () => Object.fromEntries(GATES.map((gate) => [traceOf(gate), traces.refreshed[gate]])),
    ],
    [
      'a rule scoped by paths',
      'set',
      () => ({ '.claude/rules/api.md': `---\npaths:\n  - src/api/**\n---\n${LONG_TEXT}` }),
    ],
    ['deleting the last rule', 'ruled', () => ({ '.claude/rules': null })],
    [
      'renaming a rule',
      'ruled',
      () => ({ '.claude/rules/style.md': null, '.claude/rules/a/b.md': 'Use tabs.\n'.repeat(100) }),
    ],
    ['a line in CLAUDE.md', 'set', () => ({ 'CLAUDE.md': (text) => `${text}Run the tests.\n` })],
    ["a subfolder's CLAUDE.md", 'set', () => ({ 'src/CLAUDE.md': LONG_TEXT })],
    ['a permission', 'set', () => settings({ permissions: { allow: ['Bash(ls)'] } })],
    ['a smaller window', 'bare', () => ({ [SETTINGS]: '{ "autoCompactWindow": 200000 }' })],
  ])('%s', async (_, from, change) => {
    const changed = start[from].with(change());
    expect([await exitOf(changed.againstBase()), await exitOf(changed.againstBaseline(GATES))]).toEqual([0, 0]);
  });

  it('the one that adds the gate', () => {
    const { status, stdout } = start.bare.run('check --base main~1');
    expect(status).toBe(0);
    expect(stdout).toMatch(/main~1 has no gate yet[\s\S]*compactsim\.yaml was added/);
  });
});

describe('the command line', () => {
  const onBranch = (...changes) => {
    const copy = start.set.with();
    copy.git('switch', '--create', 'change');
    return copy.commit(...changes);
  };

  it('fails a branch that approves itself, and says what to do', () => {
    const branch = onBranch(REGRESSIONS[7].change, SELF_APPROVALS['a higher increase'](CLAUDE_GATE));
    const { status, stdout } = branch.run('check --base main --format markdown');
    expect(status).toBe(1);
    for (const said of [
      '## Over budget: 2 of 4 variants',
      'compactsim.yaml was changed.',
      /more than the base, and 5% is allowed/,
      /that is \$[\d.]+ more a month/,
      /\| docs\/style\.md \| \+\$[\d.]+ \| \+\d+% \|/,
      /Cut the instructions that always load from 61.0 kB to [\d.]+ kB/,
    ])
      expect(stdout).toMatch(said);
    expect(branch.run('check compactsim.yaml').status).toBe(1);
  });

  it('passes a branch that only loosens the gate, which applies once merged', () => {
    const branch = onBranch(SELF_APPROVALS['a higher increase'](CLAUDE_GATE));
    expect(branch.json('check --base main').gateChanges).toEqual([{ path: CLAUDE_GATE, change: 'changed' }]);
    branch.edit(REGRESSIONS[0].change);
    expect(['main', 'change'].map((ref) => branch.run(`check --base ${ref}`).status)).toEqual([1, 0]);
  });
});
