import { describe, expect, it } from 'vitest';
import { OUTPUT_FORMATS } from '../../src/report/write.js';
import { asOtelEvents, assistant, otelBatch, session } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';
import { attachment, oneCall, toolResult, toolUse, user } from '../support/turns.js';

const ID = 'secret-session';
const own = { sessionId: ID, cwd: '/work/secret-project' };
const box = sandbox({
  'home/.claude/projects/p/a.jsonl': [
    user('prompt', 'transcript text', own),
    attachment(
      1,
      { type: 'skill_listing', names: ['secret-skill'], content: '- secret-skill: '.padEnd(9000, 'x') },
      own,
    ),
    attachment(
      2,
      { type: 'mcp_instructions_delta', addedNames: ['secret-idle'], addedBlocks: ['x'.repeat(9000)] },
      own,
    ),
    assistant('first', { write1h: 5000 }, { ...own, content: [toolUse('a', 'mcp__secret-server__list')] }),
    toolResult('a', 45_000, own),
    ...session(ID, own),
  ],
  'home/.claude/projects/q/b.jsonl': oneCall('secret-other', 9000, {
    model: 'ft:gpt-4o:secret-model',
    seconds: 86_400,
  }),
  'team.jsonl': [otelBatch(asOtelEvents(session('secret-run'), { 'user.id': 'secret-person' }))],
});

const REPORTS = {
  recommend: ['secret-skill', 'secret-idle', 'secret-model'],
  audit: ['secret-project', ID, 'secret-model'],
  'audit --by source': ['secret-server', 'secret-idle'],
  'audit --session secret-s': [ID, 'secret-project', 'secret-server'],
  'audit team.jsonl --by person': ['secret-person'],
};

describe('names that can identify someone', () => {
  it.each(Object.entries(REPORTS))('show in %s only with --names', (args, names) => {
    const named = box.run(`${args} --names --format html`).stdout;
    for (const name of names) expect(named).toContain(name);
    expect(named).not.toContain('transcript text');
    for (const format of OUTPUT_FORMATS) {
      const { status, stdout, stderr } = box.run(`${args} --format ${format}`);
      expect(status, stderr).toBe(0);
      expect(stdout + stderr, format).not.toContain('secret');
    }
  });

  it.runIf(process.platform === 'linux')('show on a terminal, but not in a file written from one', () => {
    expect(box.terminal('audit --by project').screen).toContain('secret-project');
    box.terminal('audit --by project --output projects.csv');
    expect(box.read('projects.csv')).toMatch(/^project,.*\nproject 1,/);
  });
});
