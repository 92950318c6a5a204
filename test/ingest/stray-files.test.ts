import { describe, expect, it } from 'vitest';
import { assistant } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';

const FOLDER = 'home/.claude/projects/app';
/** $0.05. */
const GOOD = { [`${FOLDER}/good.jsonl`]: [assistant('a', { write5m: 10_000 })] };
const HEADER = 'session,time,model,input_tokens,output_tokens\n';
const STRAYS = {
  'time.csv': `${HEADER}s,PRIVATE,claude-opus-5-5,1,1\n`,
  'newer.jsonl': [{ format: 'compactsim-trace', version: 99 }],
  'cut.json': '[{"session":"s","time":1800000000,"model":"m","input_tokens":1,"output_tokens":1},{"a',
  // Its first session is added before the fault shows, and has to be taken back.
  'joined.jsonl': [
    { type: 'session', id: 'a', cwd: '/', timestamp: '' },
    { type: 'message', message: { role: 'assistant', model: 'claude-opus-5-5', usage: { input: 50_000 } } },
    { type: 'session', id: 'b', cwd: '/', timestamp: '' },
    '[{"a":1}]',
  ],
};

describe('a file that cannot be read', () => {
  it.each(Object.entries(STRAYS))('is skipped whole when found, and stops the run when named: %s', (name, content) => {
    const box = sandbox({ ...GOOD, [`${FOLDER}/${name}`]: content });
    const { stdout, stderr } = box.run('audit --format json');
    expect(stderr).toBe('Skipped 1 file that could not be read. Add --names to see which.\n');
    expect(JSON.parse(stdout)).toMatchObject({
      recorded: { calls: 1, usd: expect.closeTo(0.05, 9) },
      history: { skipped: { unreadableFiles: 1 } },
    });
    expect(box.refusal(['audit', `${FOLDER}/good.jsonl`, `${FOLDER}/${name}`])).toContain(name);
  });

  it('is named, with its fault, on a terminal or with --names', () => {
    const box = sandbox({ ...GOOD, [`${FOLDER}/time.csv`]: STRAYS['time.csv'] });
    const line = `Skipped ${box.path(FOLDER)}/time.csv (line 2: "PRIVATE"`;
    expect(box.run(['audit', FOLDER, '--names']).stderr).toContain(line);
    expect(box.terminal('audit').screen).toContain(line);
  });

  it('gives its fault when the folder holds nothing else', () => {
    const message = sandbox({ 'logs/newer.jsonl': STRAYS['newer.jsonl'] }).refusal('audit logs');
    expect(message).toContain('Upgrade compactsim');
    expect(message).not.toContain('newer.jsonl');
  });

  it('is not blamed for a fault in the options', () => {
    expect(sandbox(GOOD).refusal('audit --columns bogus=x')).toMatch(/^[^\n]*"bogus" is not a field/);
  });
});
