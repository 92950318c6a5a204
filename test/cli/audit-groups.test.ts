import { describe, expect, it } from 'vitest';
import { otelBatch } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';

const call = (person, department, output) => ({
  'session.id': `of ${person}`,
  'user.id': person,
  request_id: person,
  input_tokens: 1000,
  output_tokens: output,
  ...(department && { department }),
});
const logs = () =>
  sandbox({
    'otel.jsonl': [
      otelBatch([call('a', 'Sales', 1e4), call('b', 'Sales', 2e4), call('c', 'Legal', 5e4), call('d', '', 9e3)]),
    ],
  });

describe('audit --group-by', () => {
  it('adds up the people who share an attribute', () => {
    const { byGroup, byPerson } = logs().json('audit otel.jsonl --group-by department --names');
    const usdOf = (name) => byPerson.find(({ person }) => person === name).usd;
    expect(byGroup).toEqual([
      { group: 'Legal', people: 1, sessions: 1, calls: 1, usd: usdOf('c') },
      { group: 'Sales', people: 2, sessions: 2, calls: 2, usd: expect.closeTo(usdOf('a') + usdOf('b'), 6) },
      { group: null, people: 1, sessions: 1, calls: 1, usd: usdOf('d') },
    ]);
  });

  it.each(['table', 'csv', 'json', 'html'])('numbers the groups in %s unless names are asked for', (format) => {
    const { stdout } = logs().run(`audit otel.jsonl --group-by department --format ${format}`);
    expect([stdout.includes('group 2'), stdout.includes('Sales')]).toEqual([true, false]);
  });

  it.each([
    ['--group-by team', 'has the attribute "team"'],
    ['--by group', '--group-by department'],
  ])('says what is wrong with %s', (options, message) => {
    expect(logs().run(`audit otel.jsonl ${options}`)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(message),
    });
  });
});
