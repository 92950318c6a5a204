import { describe, expect, it } from 'vitest';
import { checked, FLAT_GATE, repository, SETTINGS, started } from '../support/git-repository.js';
import { OPUS, session } from '../support/logs.js';

const strict = (yaml) => yaml.replace(/budget:\s+\{? ?increase: 5%( \})?/, 'budget: { increase: 5%, unpriced: fail }');
const settings = (values) => ({ [SETTINGS]: (text) => JSON.stringify({ ...JSON.parse(text), ...values }) });
const replacing = (path, from, to) => ({ [path]: (text) => text.replace(from, to) });
const hook = (command) => [{ hooks: [{ type: 'command', command }] }];
const servers = (mcpServers) => ({ '.mcp.json': JSON.stringify({ mcpServers }) });
const [AGENT, SKILL] = ['.claude/agents/reviewer.md', '.claude/skills/ship/SKILL.md'];

const start = repository({
  'compactsim.yaml': strict(FLAT_GATE),
  [SETTINGS]: JSON.stringify({
    effortLevel: 'high',
    hooks: { SessionStart: hook('"$CLAUDE_PROJECT_DIR"/scripts/start.sh'), Stop: hook('sh .claude/hooks/stop.sh') },
    statusLine: { type: 'command', command: '.claude/status.sh' },
  }),
  ...servers({ docs: { command: 'node', args: ['tools/docs.js'] } }),
  [AGENT]: '---\nname: reviewer\ndescription: Reviews.\ntools: Read\n---\nReview it.\n',
  [SKILL]: '---\ndescription: Ships.\n---\nShip it.\n',
  ...Object.fromEntries(
    ['scripts/start.sh', 'scripts/other.sh', '.claude/hooks/stop.sh', '.claude/status.sh', 'tools/docs.js'].map(
      (path) => [path, 'true'],
    ),
  ),
}).commit();

describe('with unpriced: fail', () => {
  it('calls a change failed, and not over budget, where no figure is over its limit', () => {
    const { stdout } = start.with(settings({ bashOutputMaxChars: 128_000 })).run('check --base main');
    expect(stdout).toMatch(/^Failed: 1 of 1 variant.* 0% +failed$/ms);
  });

  it.each([
    ['bashOutputMaxChars (added)', settings({ bashOutputMaxChars: 128_000 })],
    ['aKeyFromALaterRelease (added)', settings({ aKeyFromALaterRelease: true })],
    ['USE_BIGGER_TOOLS (added)', settings({ env: { USE_BIGGER_TOOLS: '1' } })],
    ['effortLevel (changed)', settings({ effortLevel: 'max' })],
    ['effortLevel (removed)', settings({ effortLevel: undefined })],
    ['script scripts/start.sh of hook SessionStart (changed)', { 'scripts/start.sh': 'cat docs/*' }],
    ['.claude/hooks/stop.sh (changed)', { '.claude/hooks/stop.sh': 'exit 2' }],
    ['script tools/docs.js of MCP server docs (changed)', { 'tools/docs.js': 'more()' }],
    ['.claude/output-styles/long.md (added)', { '.claude/output-styles/long.md': 'Explain.' }],
    ['model of skill ship (added)', replacing(SKILL, 'description', 'model: fable\ndescription')],
    ['model of subagent reviewer (added)', replacing(AGENT, 'tools', 'model: fable\ntools')],
    ['tools of subagent reviewer (changed)', replacing(AGENT, 'Read', 'Read, Bash')],
    ['subagent new (added)', { '.claude/agents/new.md': '---\nmodel: opus\n---\nWork.' }],
    ['settings for Codex in .codex/config.toml (added)', { '.codex/config.toml': 'service_tier = "fast"' }],
    ['invalid JSON in .mcp.json (added)', { '.mcp.json': '{' }],
  ])('fails %s', (said, change) => {
    const { status, unpriced, allowedUnpriced } = checked(start.with(change));
    expect([status, unpriced.filter((one) => !allowedUnpriced.includes(one))]).toEqual([1, [said]]);
  });

  it.each([
    ['MCP server docs (removed)', servers({})],
    ['MCP server docs (removed)', settings({ disabledMcpjsonServers: ['docs'] })],
    ['effortLevel (changed)', settings({ effortLevel: 'medium' })],
    ['bashOutputMaxChars (added)', settings({ bashOutputMaxChars: 10_000 })],
    ['prose of subagent reviewer (changed)', replacing(AGENT, 'Review it.', 'Review it with care.')],
  ])('lists and passes %s', (said, change) => {
    expect(checked(start.with(change))).toMatchObject({ status: 0, unpriced: [said], allowedUnpriced: [said] });
  });

  it('passes what is known to be harmless in silence', () => {
    const repo = start.with(
      settings({ permissions: { allow: ['Bash(ls)'] }, cleanupPeriodDays: 90, env: { OTEL_LOGS_EXPORTER: 'otlp' } }),
      replacing(SKILL, 'Ship it.', 'Ship it today.'),
      {
        '.claude/status.sh': 'date',
        '.claude/README.md': 'Ours.',
        'scripts/other.sh': 'ls',
        'scripts/start.sh': 'true',
      },
      { 'CLAUDE.md': '@.claude/docs/style.md', '.claude/docs/style.md': 'Be brief.' },
    );
    expect(checked(repo)).toMatchObject({ status: 0, unpriced: [] });
  });

  it('says how to accept a change, and then passes it', () => {
    const repo = start.with(settings({ effortLevel: 'max' }));
    expect(repo.run('check --base main').stdout).toMatch(/--accept[\s\S]*compactsim-accept/);
    const { status, stdout } = repo.run('check --base main --accept lead');
    expect(status).toBe(0);
    expect(stdout).toMatch(/Accepted by lead: It makes a change that cannot be priced[\s\S]*effortLevel \(changed\)/);
  });

  it('judges the same against a baseline', () => {
    const repo = start.with();
    repo.run('check compactsim.yaml --update');
    const changes = [{}, settings({ effortLevel: 'low' }), servers({}), { 'scripts/start.sh': 'ls' }];
    expect(changes.map((change) => checked(repo.with(change), 'compactsim.yaml').status)).toEqual([0, 0, 0, 1]);
  });

  it("leaves another client's settings to its own gate", () => {
    const repo = start.with().commit({ 'compactsim-codex.yaml': `${strict(FLAT_GATE)}profile: codex\n` });
    repo.edit({ '.codex/config.toml': 'model_auto_compact_token_limit = 200000' });
    expect(checked(repo).status).toBe(0);
  });

  it.each([
    ['codex', '.codex/hooks.json', '{}', '.codex/hooks.json (added)'],
    ['pi', '.pi/extensions/more.ts', 'more()', '.pi/extensions/more.ts (added)'],
    ['opencode', '.opencode/agents/a.md', 'Work.', '.opencode/agents/a.md (added)'],
    [
      'opencode',
      'opencode.json',
      '{"provider":{"a":{"options":{"effort":"max"}}}}',
      'provider.a.options.effort (added)',
    ],
  ])('fails a first file for %s: %s', (profile, path, content, said) => {
    const repo = repository({ 'compactsim.yaml': `${strict(FLAT_GATE)}profile: ${profile}\n` }).commit();
    expect(checked(repo.edit({ [path]: content }))).toMatchObject({ status: 1, unpriced: [said] });
  });
});

describe('what the trace shows is priced', () => {
  const HAIKU = 'claude-haiku-5-5';
  const subagent = (type, model) =>
    session(type, { calls: 40, model, isSidechain: true, agentId: type, sessionId: 's', attributionAgent: type });
  const serverText = {
    type: 'attachment',
    sessionId: 's',
    attachment: { type: 'mcp_instructions_delta', addedNames: ['my.docs'], addedBlocks: ['x'.repeat(11_000)] },
  };
  const logs = (exploreModel) => ({
    'logs/s.jsonl': [serverText, ...session('s', { calls: 60 })],
    'logs/s/subagents/agent-a.jsonl': subagent('Explore', exploreModel),
    'logs/s/subagents/agent-b.jsonl': subagent('Plan', HAIKU),
  });
  const explore = (model) => ({ '.claude/agents/search.md': `---\nname: Explore\n${model}\n---\nSearch.` });
  const shown = started({
    ...logs(HAIKU),
    ...explore('model: haiku'),
    ...servers({ 'my.docs': { command: 'serve' } }),
  });
  shown.run('check compactsim.yaml --update');
  shown.commit({ 'compactsim.yaml': strict });

  it.each([OPUS, 'inherit'])("a subagent's model: %s moves its type alone", (model) => {
    const [before, after] = [HAIKU, OPUS].map((one) => repository(logs(one)).json('audit logs').recorded.usd);
    for (const args of ['--base main', 'compactsim.yaml'])
      expect(checked(shown.with(explore(`model: ${model}`)), args)).toMatchObject({
        status: 1,
        increasePercent: expect.closeTo(100 * (after / before - 1), 2),
        unpriced: [],
      });
  });

  it("the model of a project's own subagent is priced through its pseudonym", () => {
    const logsOn = (model) => ({ ...logs(HAIKU), 'logs/s/subagents/agent-c.jsonl': subagent('reviewer', model) });
    const [before, after] = [HAIKU, OPUS].map((one) => repository(logsOn(one)).json('audit logs').recorded.usd);
    const repo = started({ ...logsOn(HAIKU), [AGENT]: '---\nmodel: haiku\n---\nReview.' });
    expect(repo.read('compactsim-trace.jsonl')).not.toContain('reviewer');
    expect(checked(repo.edit(replacing(AGENT, 'haiku', OPUS)))).toMatchObject({
      increasePercent: expect.closeTo(100 * (after / before - 1), 2),
      unpriced: [],
    });
  });

  it("a subagent's model that is no longer set is listed", () => {
    expect(checked(shown.with(explore('color: red'))).unpriced).toEqual(['model of subagent Explore (removed)']);
  });

  it('removing a server saves its text, in an export and in logs', () => {
    // 5,000 tokens are written once for an hour, at $8 a million, and read 59 times, at $0.20.
    const byFile = [{ path: '.mcp.json', usd: expect.closeTo(-(5000 * (8 + 59 * 0.2)) / 1e6, 6) }];
    const onLogs = shown.with().commit({
      'compactsim.yaml': 'version: 1\nworkload: { traces: [logs] }\nrepository: .\nbudget: { unpriced: fail }',
    });
    for (const repo of [shown.with(), onLogs])
      expect(checked(repo.edit(servers({})))).toMatchObject({ status: 0, unpriced: [], byFile });
    expect(shown.read('compactsim-trace.jsonl')).not.toContain('docs');
  });
});

describe('a model with no price', () => {
  const gate = FLAT_GATE.replace(/^prices:.*\n/m, '');
  const rates = (model, input) => ({
    'compactsim.yaml': (yaml) => `${yaml}prices: { models: { ${model}: { input: ${input}, output: 1 } } }\n`,
  });
  const moved = { [SETTINGS]: '{ "model": "acme-1" }' };

  it.each([
    [gate, 0],
    [strict(gate), 1],
  ])('takes rates from the same change, which is unpriced: %#', (yaml, status) => {
    const repo = repository({ 'compactsim.yaml': yaml });
    repo.run('check compactsim.yaml --update');
    expect(repo.commit().edit(moved).refusal('check --base main')).toContain('prices.models');
    for (const args of ['--base main', 'compactsim.yaml'])
      expect(checked(repo.with(rates('acme-1', 0.01)), args)).toMatchObject({
        status,
        unpriced: ['the rates of acme-1 (given in this change)'],
      });
    expect(checked(repo.with(rates('acme-1', 50))).increasePercent).toBeGreaterThan(100);
  });

  it('is the only kind that does', () => {
    const repo = repository({ 'compactsim.yaml': gate }).commit();
    repo.edit({ [SETTINGS]: '{ "model": "fable" }' }, rates('fable', 0.01));
    expect(checked(repo)).toMatchObject({ status: 1, unpriced: [] });
  });
});
