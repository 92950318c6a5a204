import { waitForUpdate } from '@pydantic/genai-prices';
import { describe, expect, it } from 'vitest';
import { canonicalModel, tokenMultiple } from '../../src/pricing/model-id.js';
import { ratesAt } from '../../src/pricing/model-price.js';
import { PriceList } from '../../src/pricing/price-list.js';
import { assistant } from '../support/logs.js';
import { PROJECT, sandbox } from '../support/sandbox.js';

const rates = (billing, { size = 1000, date, overrides } = {}) => {
  const price = new PriceList(overrides).priceOf(billing, date && Date.parse(date) / 1000);
  return price && Object.values(ratesAt(price, size)).map((rate) => Number(rate.toFixed(6)));
};

describe('rates, as input, read, 5m write, 1h write and output', () => {
  it.each([
    ['claude-opus-5-6', [4, 0.2, 5, 8, 20]],
    ['claude-opus-5-5[1m]', [4, 0.2, 5, 8, 20]],
    ['claude-sonnet-5-6', [2, 0.1, 2.5, 4, 10]],
    ['claude-fable-5-2', [8, 0.2, 10, 16, 40]],
    ['us.anthropic.claude-haiku-4-5-20251001-v1:0', [1.1, 0.11, 1.375, 2.2, 5.5]],
    ['gpt-5.5', [5, 0.5, 5, 5, 30]],
    ['gpt-6.3-astra', [8, 0.4, 10, 10, 40]],
    ['gpt-6.2-astra', [8, 0.4, 10, 10, 40]],
    ['gpt-6.2-sol', [2, 0.1, 2.5, 2.5, 10]],
    ['gpt-6.1-terra', [1, 0.05, 1.25, 1.25, 5]],
  ])('%s', (model, expected) => expect(rates({ model })).toEqual(expected));

  it('reprices the whole request above a tier, and not at it', () => {
    expect(rates({ model: 'claude-haiku-5-5' }, { size: 100_000 })).toEqual([0.1, 0.01, 0.125, 0.2, 0.5]);
    expect(rates({ model: 'claude-haiku-5-5' }, { size: 100_001 })).toEqual([0.5, 0.05, 0.625, 1, 2.5]);
  });

  it('follows the date', () => {
    expect(rates({ model: 'claude-opus-4-6' }, { size: 300_000, date: '2026-03-01' })[0]).toBe(10);
    expect(rates({ model: 'claude-opus-4-6' }, { size: 300_000, date: '2026-04-01' })[0]).toBe(5);
  });

  it('scales every class for fast mode and region', () => {
    expect(rates({ model: 'claude-opus-5-5', service: 'fast', usOnly: true })).toEqual([8.8, 0.44, 11, 17.6, 44]);
    expect(rates({ model: 'claude-opus-4-7', service: 'fast' })[0]).toBe(30);
  });

  it.each([
    { model: 'acme-1' },
    { model: 'claude-sonnet-4-9' },
    { model: 'gpt-5.9' },
    { model: 'constructor' },
    { model: 'claude-haiku-4-5', service: 'fast' },
  ])('never guesses %o', (billing) => expect(rates(billing)).toBeUndefined());

  it('gives a custom model the usual cache multiples', () => {
    expect(rates({ model: 'acme' }, { overrides: { models: { Acme: { input: 10, output: 30 } } } })).toEqual([
      10, 1, 12.5, 20, 30,
    ]);
  });

  it("keeps a listed model's own multiples when only its input changes", () => {
    const overrides = { discount: 0.5, models: { 'claude-opus-5-5': { input: 8 } } };
    expect(rates({ model: 'claude-opus-5-5' }, { overrides })).toEqual([4, 0.2, 5, 8, 10]);
  });
});

it('knows which way the tokenizer changed', () => {
  expect(tokenMultiple('claude-opus-4-6', 'claude-opus-4-7')).toBe(1.35);
  expect(tokenMultiple('claude-sonnet-5', canonicalModel('claude-haiku-4-5-20251001'))).toBeCloseTo(1 / 1.35);
  expect(tokenMultiple('gpt-5.5', 'claude-opus-5')).toBe(1);
});

it('names an unknown model with its share of tokens, until --prices gives it rates', () => {
  const box = sandbox({
    'log.jsonl': [assistant('a', { input: 3e6 }), assistant('b', { input: 1e6 }, { model: 'acme-1' })],
    'prices.yaml': 'discount: 50%\nmodels:\n  acme-1: { input: $2, output: 4 }\n',
  });
  expect(box.json('audit log.jsonl')).toMatchObject({ recorded: { usd: 12 }, unpriced: ['acme-1'] });
  expect(box.run('audit log.jsonl').stdout).toContain('acme-1 (25% of tokens)');
  expect(box.json('audit log.jsonl --prices prices.yaml')).toMatchObject({ recorded: { usd: 7 }, unpriced: [] });
});

it('gives every listed model the same price once the build has rewritten the data', async () => {
  const built = new (await import(`${PROJECT}/dist/index.js`)).PriceList();
  const billings = (await waitForUpdate()).flatMap(({ id: provider, models }) =>
    models.flatMap(({ id: model }) => [undefined, 'batch'].map((service) => ({ model, provider, service }))),
  );
  const pricesIn = (list) => billings.map((billing) => list.priceOf(billing));
  expect(pricesIn(built).filter(Boolean).length).toBeGreaterThan(500);
  expect(pricesIn(built)).toEqual(pricesIn(new PriceList()));
});
