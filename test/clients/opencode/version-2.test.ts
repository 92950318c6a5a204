import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { describe, expect, it } from 'vitest';
import { opencodeSettings } from '../../../src/clients/opencode/settings.js';
import { tailAt } from '../../../src/core/replay/summary.js';
import { emptySteps, STARTS_TURN } from '../../../src/core/workload/workload.js';
import { isAtLeast } from '../../../src/support/version.js';
import { at, OPUS } from '../../support/logs.js';
import { machine } from '../../support/machine.js';
import { answered, FAMILY, longSession } from '../../support/opencode-sessions.js';
import { sandbox } from '../../support/sandbox.js';

const DATA = 'home/.local/share/opencode';
const LOG = `${DATA}/log/opencode.log`;
const CONFIG = 'home/.config/opencode/opencode.json';
const started = (version) =>
  `timestamp=2027-01-03T09:00:15.202Z level=INFO run=44376d02 message="cli starting" version=${version} channel=latest\n`;

/** A message of version 1 as version 2 copies it: without a total, with another end time, and a compaction without usage. */
function copied({ info: { role, summary, time, tokens, modelID, providerID, finish } }, i) {
  const id = `msg_${i}`;
  if (role === 'user') return { id, type: 'user', time, text: 'Go on.' };
  if (summary)
    return { id, type: 'compaction', status: 'completed', reason: 'auto', time: { created: time.created - 30 } };
  const [model, times] = [
    { id: modelID, providerID },
    { created: time.created, completed: time.completed + 1 },
  ];
  return { id, type: 'assistant', model, finish, time: times, tokens: { ...tokens, total: undefined }, content: [] };
}
const upgraded = ({ info: { id, parentID }, messages }, more = []) => ({
  info: { id, parentID, location: { directory: '/work/app' } },
  messages: [...messages.map(copied), ...more],
});
const call = (seconds, tokens, more) => ({ ...copied(answered(seconds, tokens), seconds), ...more });
const compaction = (seconds, tokens, status) => call(seconds, tokens, { type: 'compaction', status, reason: 'auto' });
/** $0.10, then a failed summary of $0.004, a summary of $0.024, and $0.05. */
const LATER = [
  call(100, { write: 20_000 }),
  compaction(110, { read: 20_000 }, 'failed'),
  compaction(120, { read: 20_000, output: 1000 }, 'completed'),
  call(130, { write: 10_000 }),
];
const UPGRADED = FAMILY.map((session, i) => upgraded(session, i === 0 ? LATER : []));
const filesOf = (folder, sessions) => Object.fromEntries(sessions.map((one, i) => [`${folder}/${i}.json`, [one]]));

function expectBoth({ recorded }) {
  expect(recorded.usd).toBeCloseTo(0.2142 + 0.178, 6);
  expect(recorded).toMatchObject({ calls: 10, compactions: 2 });
}

function writeDatabase(box, { old = [], sessions = [], sql = '' }) {
  const insert = (table, values) =>
    `INSERT INTO ${table} VALUES (${values.map((value) => (value === undefined ? 'NULL' : `'${value}'`))});`;
  const oldTables = `CREATE TABLE session (id, parent_id, directory, version); CREATE TABLE part (id, message_id, data);
    CREATE TABLE message (id, session_id, time_created INTEGER, data);`;
  const statements = [
    old.length > 0 ? oldTables : '',
    'CREATE TABLE session_v2 (id, parent_id, directory, version, agent);',
    'CREATE TABLE session_message (session_id, type, seq INTEGER, time_created INTEGER, data);',
    ...old.flatMap(({ info: { id, parentID }, messages }) => [
      insert('session', [id, parentID, '/work/app', '1.19.5']),
      ...messages.map(({ info }, i) => insert('message', [id + i, id, info.time.created, JSON.stringify(info)])),
    ]),
    ...sessions.flatMap(({ info: { id, parentID }, messages }) => [
      insert('session_v2', [id, parentID, '/work/app', '2.2.5', undefined]),
      ...messages.map(({ type, ...data }, i) =>
        insert('session_message', [id, type, i, data.time.created, JSON.stringify(data)]),
      ),
    ]),
    sql,
  ];
  const path = box.path(`${DATA}/opencode.db`);
  mkdirSync(dirname(path), { recursive: true });
  const script = `new (require('node:sqlite').DatabaseSync)(process.argv[1]).exec(require('node:fs').readFileSync(0, 'utf8'))`;
  execFileSync(process.execPath, ['--no-warnings', '-e', script, path], {
    input: `BEGIN; ${statements.join('\n')} COMMIT;`,
  });
  return box;
}

describe("OpenCode 2's exports", () => {
  it('count each call once beside those of version 1, and beside a trace of either', () => {
    const box = sandbox({ ...filesOf('old', FAMILY), ...filesOf('new', UPGRADED) });
    expectBoth(box.json('audit old new'));
    for (const name of ['old', 'new']) box.write(`${name}.jsonl`, box.run(`export ${name}`).stdout);
    for (const paths of ['old.jsonl new', 'old new.jsonl', 'old.jsonl new.jsonl new'])
      expectBoth(box.json(`audit ${paths}`));
  });

  it("are replayed by version 2's rules, which the client's name doesn't override", () => {
    const box = sandbox(filesOf('new', [upgraded(longSession())]));
    expect(box.json('sweep new --profile opencode').profile).toBe('opencode2');
  });

  it("keep version 2's default where a context has passed 200k", () => {
    const box = sandbox(filesOf('new', [upgraded(longSession(), [call(9000, { write: 300_000 })])]));
    expect(box.json('new').recommendations[0].current).toBe(850_000);
  });

  it("get no limit in the user's file that another project's buffer would take most of", () => {
    const box = sandbox({ ...filesOf('new', [upgraded(longSession())]), [LOG]: started('2.2.5') });
    box.write('other/opencode.json', '{"compaction":{"buffer":100000}}');
    const there = { info: { id: 'ses_other', location: { directory: box.path('other') } }, messages: LATER };
    box.write('new/other.json', JSON.stringify(there));
    expect(box.refusal('new --apply --scope user')).toContain(`in ${box.path('other')}, and not`);
  });

  it("get no limit in the user's file that is only right under this project's buffer", () => {
    const box = sandbox({
      ...filesOf('new', [upgraded(longSession())]),
      [LOG]: started('2.2.5'),
      'opencode.json': '{"compaction":{"buffer":"50%"}}',
    });
    expect(box.refusal('new --apply --scope user')).toContain('outside this project');
    expect(box.run('new --apply --scope project').status).toBe(0);
  });
});

describe.runIf(isAtLeast(process.versions.node, '22.15'))("OpenCode 2's database", () => {
  it('counts each call once after an upgrade', () => {
    expectBoth(writeDatabase(sandbox(), { old: FAMILY, sessions: UPGRADED }).json('audit'));
  });

  it('shows the version where there is no log, and gets settings that work and come out again', () => {
    const before = JSON.stringify({ provider: { anthropic: { options: { timeout: 5 } } } });
    const box = writeDatabase(sandbox({ [CONFIG]: before }), { sessions: [upgraded(longSession())] });
    const [{ profile, window }] = box.json('--apply').recommendations;
    expect(profile).toBe('opencode2');
    expect(box.json('settings --profile opencode').clients[0].trigger).toBe(window);
    expect(box.run('settings --profile opencode').stdout).toContain('OpenCode 2 is assumed, since that version wrote');
    expect(Object.keys(JSON.parse(box.read(CONFIG)))).toEqual(['provider']);
    box.run('--undo');
    expect(JSON.parse(box.read(CONFIG))).toEqual(JSON.parse(before));
  });

  const unknown = { type: 'step', time: { created: Date.parse(at(9000)) }, usage: { in: 5 } };
  it.each([
    ['newer tables', {}, [], 'CREATE TABLE session_v3 (id);'],
    ['a latest call of an unknown kind', {}, [unknown], ''],
    ['a newer version in the log', { [LOG]: started('3.0.0') }, [], ''],
  ])('gets no settings with %s', (_, files, more, sql) => {
    const box = writeDatabase(sandbox(files), { sessions: [upgraded(longSession(), more)], sql });
    expect(box.refusal('--apply')).toContain('OpenCode is newer than compactsim knows');
  });
});

describe("OpenCode 2's settings", () => {
  const limited = (block, limit) => ({ [block]: { anthropic: { models: { [OPUS]: { limit } } } } });
  const old = limited('provider', { context: 1_000_000, input: 180_000, output: 128_000 });
  const under = (config, files, options) =>
    machine(opencodeSettings, { [LOG]: started('2.2.5'), [CONFIG]: config, ...files }, options);

  it.each([
    [{}, 850_000],
    [{ compaction: { buffer: '70%' } }, 300_000],
    [{ compaction: { reserved: 750_000 } }, 250_000],
    [{ compaction: { buffer: 1_000_000 } }, 850_000],
    [{ compaction: { auto: false } }, null],
    [old, 153_000],
    [limited('providers', { input: 80_000 }), 64_000],
    [{ ...old, providers: { anthropic: {} } }, 850_000],
  ])('give %j the trigger %s', (config, trigger) => {
    expect(under(config).resolve().trigger).toBe(trigger);
  });

  it('come from above the repository, and from the folder that replaces the usual one', () => {
    expect(under({}, { 'opencode.json': old }).resolve().trigger).toBe(153_000);
    expect(under(old, {}, { env: { OPENCODE_CONFIG_DIR: '$ROOT/other' } }).resolve().trigger).toBe(850_000);
  });

  it('follow the version that ran last, and not one in a prompt', () => {
    const prompt =
      'timestamp=2027-01-04T09:00:00Z level=INFO run=1 message=prompt text="message=created version=2.0.0"\n';
    expect(under({}, { [LOG]: started('2.2.5') + started('1.19.5') + prompt }).resolve().trigger).toBe(968_000);
  });

  it.each([
    [{}, 'provider', 200_000],
    [{ providers: { anthropic: {} } }, 'providers', 200_000],
    [{ compaction: { buffer: 30_000 } }, 'provider', 200_000],
    [{ compaction: { buffer: '50%' } }, 'provider', 340_000],
  ])("set only the model's limit in %j", (config, block, input) => {
    const keys = opencodeSettings.keysFor({ window: 170_000 }, `anthropic/${OPUS}`, under(config).where);
    expect(keys.find(({ key }) => key.at(-1) === 'input').value).toBe(input);
    for (const { key } of keys) expect(key.slice(0, -1)).toEqual([block, 'anthropic', 'models', OPUS, 'limit']);
  });

  it('refuse a window that the shared buffer puts out of reach', () => {
    const { where } = under({ compaction: { buffer: 900_000 } });
    expect(() => opencodeSettings.keysFor({ window: 170_000 }, OPUS, where)).toThrow('applies to every model');
  });
});

describe('a tail of whole turns with cut results', () => {
  // Turns start at steps 0, 2 and 5. With two results cut to 300, the steps after the first keep 700, 50, 700, 700, 50, 700.
  const steps = emptySteps(7);
  steps.growth.set([9000, 5000, 50, 5000, 5000, 50, 5000]);
  steps.output.fill(100);
  steps.tools.fill(2);
  for (const step of [0, 2, 5]) steps.flags[step] = STARTS_TURN;

  it.each([
    ['reaches back to the start of a turn', 1000, 1, 2200],
    ['is the latest turn if the one before began before the last compaction', 1000, 3, 750],
    ['is empty if no turn began since then', 1000, 6, 0],
  ])('%s', (_, tokens, firstStep, kept) => {
    const position = { workload: { steps }, thread: { start: 0, end: 7 }, step: 6, firstStep };
    expect(tailAt(position, { tokens, resultTokens: 300 })).toBe(kept);
  });
});
