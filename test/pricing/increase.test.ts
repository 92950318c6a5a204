import { expect, it } from 'vitest';
import { PriceList } from '../../src/index.js';
import { assistant } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';

// A million tokens of input at $4.
const log = [assistant('a', { input: 1e6, output: 0 })];

it.each([
  ['increase: 20%', 4.8],
  ['increase: 150%', 10],
  ['{ increase: 20%, discount: 50% }', 2.4],
  ['{ increase: 20%, input: 10 }', 12],
])('a price file with %s makes four dollars %d', (prices, usd) => {
  expect(sandbox({ 'a.jsonl': log, 'p.yaml': prices }).json('audit a.jsonl --prices p.yaml').recorded.usd).toBeCloseTo(
    usd,
  );
});

it('raises the price of a web search too, and refuses what is not an increase', () => {
  expect(new PriceList({ increase: 0.2 }).webSearchUsd).toBeCloseTo(0.012, 9);
  expect(() => new PriceList({ increase: -0.2 })).toThrow('increase');
  expect(sandbox({ 'a.jsonl': log, 'p.yaml': 'increase: 20' }).refusal('audit a.jsonl --prices p.yaml')).toContain(
    '5%',
  );
});

it('is kept in a baseline, so that an unchanged scenario costs what it did', () => {
  const gate = 'version: 1\nworkload: { traces: a.jsonl }\nprices: { increase: 20% }\nbudget: { increase: 1% }';
  const box = sandbox({ 'a.jsonl': log, 'gate.yaml': gate });
  expect(box.run('check gate.yaml --update').status).toBe(0);
  const [{ usd, baseline }] = box.json('check gate.yaml').scenarios[0].variants;
  expect(baseline.usd).toBeCloseTo(usd, 6);
});
