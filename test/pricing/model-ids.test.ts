import { readFileSync } from 'node:fs';
import { findProvider } from '@pydantic/genai-prices';
import { describe, expect, it } from 'vitest';
import { uncachedInput } from '../../src/ingest/usage/usage.js';
import { canonicalModel, isPrivateModel } from '../../src/pricing/model-id.js';
import { PriceList } from '../../src/pricing/price-list.js';
import { assistant } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';

it.each([
  ['openai.gpt-5.5', 'gpt-5.5', 5.5],
  ['bedrock/us.openai.gpt-6-sol', 'gpt-6-sol', 2.2],
  ['global.openai.gpt-6-sol', 'gpt-6-sol', 2],
  ['openai.gpt-6.2-sol', 'gpt-6.2-sol', 2.2],
  ['openai.gpt-oss-120b-1:0', 'gpt-oss-120b-1:0', 0.15],
  ['bedrock/us.deepseek.r1-v1:0', 'deepseek.r1-v1:0', 1.35],
  ['us.amazon.nova-pro-v1:0', 'amazon.nova-pro-v1:0', 0.8],
  ['bedrock/arn:aws:bedrock:us-east-1:123:inference-profile/us.openai.gpt-6-sol', 'gpt-6-sol', 2.2],
  ['bedrock/arn:aws:bedrock:us-east-1:123:inference-profile/us.anthropic.claude-opus-5-6', 'claude-opus-5-6', 4.4],
  ['vertex_ai/projects/acme/locations/us/publishers/google/models/gemini-2.5-pro', 'gemini-2.5-pro', 1.25],
  ['kimi-for-coding/k3', 'kimi-k3', 3],
  ['k3[1m]', 'kimi-k3', 3],
  ['kimi-coding/k3-256k', 'kimi-k3', 3],
  ['kimi-for-coding/k2p5', 'kimi-k2.5', 0.6],
  ['kimi-for-coding/k2p7', 'kimi-k2.7-code', 0.95],
])('%s is %s, at $%d for a million tokens of input', (id, model, usd) => {
  expect(canonicalModel(id)).toBe(model);
  expect(new PriceList().priceOf({ model: id }).tiers[0].rates.input).toBeCloseTo(usd, 9);
});

describe('a private model id', () => {
  const ids = [
    'arn:aws:bedrock:us-east-1:123:application-inference-profile/acme',
    'arn%3Aaws%3Abedrock%3Aus-east-1%3A123%3Aprovisioned-model%2Facme',
    'ft:gpt-4.1:acme::abc',
    'curie:ft-acme-2023-01-01',
    'gpt-4.1.ft-0123-acme',
    'projects/acme/locations/us/endpoints/1',
    'tunedModels/acme',
    'accounts/acme/models/one',
    '@preset/acme',
    '/home/acme/gpt-oss-20b',
    '/srv/claude-acme',
    '~/acme/one.gguf',
    './acme/one.gguf',
    'C:\\acme\\one.gguf',
    'https://acme.example/one',
    'models/Acme-secret/m.gguf',
    'models/gpt-acme.gguf',
    'acme/one',
    'acme.safetensors',
    'azure/Acme-secret-prod',
    'azure_ai/gpt-5.5-acme',
    'azure/claude-acme',
    'azure/claude-sonnet-4-5-acme',
  ].flatMap((id) =>
    ['', 'bedrock/', 'openai:', 'litellm_proxy/vertex_ai/', 'openrouter/'].map((prefix) => prefix + id),
  );

  it("reaches no pipe, page or export, with or without a gateway's prefix", () => {
    const calls = ids.map((model, i) => assistant(`m${i}`, { input: 1000, output: 1 }, { model }));
    const box = sandbox({ 'log.jsonl': [assistant('a', { input: 1e6 }), ...calls] });
    for (const command of ['', 'audit', 'audit --format json', 'audit --format html']) {
      const { stdout, stderr } = box.run(`${command} log.jsonl`.trim());
      expect(stdout).toMatch(/opus/i);
      expect(stdout + stderr).not.toMatch(/acme/i);
    }
    box.run('export log.jsonl --output trace.jsonl');
    expect(readFileSync(box.path('trace.jsonl'), 'utf8')).not.toMatch(/acme/i);
    expect(box.run('audit log.jsonl --names --format json').stdout).toContain('bedrock/ft:gpt-4.1:acme::abc');
  });

  it.each([
    'accounts/fireworks/models/kimi-k2p5',
    'fireworks_ai/accounts/fireworks/models/x',
    'qwen/qwen3:free',
    'microsoft:phi-4',
  ])('is not %s', (id) => expect(isPrivateModel(id)).toBe(false));

  it.each([
    ['openrouter/z-ai/glm-5', 'glm-5'],
    ['azure/gpt-5.5', 'gpt-5.5'],
    ['azure/Phi-4', 'phi-4'],
    ['azure/claude-opus-4-6', 'claude-opus-4-6'],
    ['acme-coder', 'acme-coder'],
    ['ollama/qwen3:8b', 'ollama/qwen3:8b'],
  ])('is not %s, which shows as %s', (id, shown) => {
    expect([canonicalModel(id), isPrivateModel(canonicalModel(id))]).toEqual([shown, false]);
  });

  it.each(['openrouter', 'together', 'groq', 'cerebras', 'azure'])('is none that %s has a price for', (providerId) => {
    const ids = findProvider({ providerId }).models.map(({ id }) => canonicalModel(`${providerId}/${id}`));
    // OpenRouter's aliases, such as ~openai/gpt-latest, can't be told from a path in someone's home.
    expect(ids.filter((id) => !id.startsWith('~') && isPrivateModel(id))).toEqual([]);
  });

  it.each(['acme-prod', 'azure/acme-prod'])('at Azure takes the rates given for %s', (name) => {
    const prices = new PriceList({ models: { [name]: { input: 3, output: 9 } } });
    expect(prices.priceOf({ model: canonicalModel('azure/acme-prod') }).tiers[0].rates.input).toBe(3);
  });
});

it('adds back cached tokens that a client took from an input that had none', () => {
  expect([uncachedInput(-12_400, 13_952), uncachedInput(900, 16_000)]).toEqual([1552, 900]);
  expect(() => uncachedInput(-5, 4)).toThrow();
});
