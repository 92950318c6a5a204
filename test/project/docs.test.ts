import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { scenarioJsonSchema } from '../../src/scenario/language/schema.js';
import { assistant, history, OPUS } from '../support/logs.js';
import { PROJECT, sandbox } from '../support/sandbox.js';

const pages = [
  'README.md',
  'CONTRIBUTING.md',
  'CHANGELOG.md',
  ...readdirSync(join(PROJECT, 'docs'), { recursive: true })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const read = (page) => readFileSync(join(PROJECT, page), 'utf8');
const blocks = (page, language) =>
  [...read(page).matchAll(new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, 'gs'))].map(([, code]) => code);
const anchorsIn = (page) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

describe('the docs', () => {
  const box = sandbox({ ...history(2), 'CLAUDE.md': 'x', '.claude/rules/a.md': 'x', '.claude/settings.json': '{}' });
  const scenarios = pages.flatMap((page) =>
    blocks(page, 'yaml')
      .filter((code) => code.startsWith('version:'))
      .map((code) => [page, code]),
  );

  it.each(scenarios)('have a scenario that runs, in %s', (_, code) => {
    box.run('export --output compactsim-trace.jsonl');
    box.write('s.yaml', code);
    const [{ variants }] = box.json('run s.yaml', { input: JSON.stringify(assistant('a', { input: 9 })) }).scenarios;
    expect(variants.every(({ usd }) => usd > 0)).toBe(true);
  });

  it('have a worked example that adds up', () => {
    box.write('s.yaml', blocks('docs/model.md', 'yaml')[0]);
    expect(box.json('run s.yaml').scenarios[0].variants[0].usd).toBeCloseTo(1.151, 9);
    expect(box.json('run s.yaml --set policy=keep').scenarios[0].variants[0].usd).toBeCloseTo(0.76, 9);
  });

  it('have tables and a price file that are read', () => {
    box.write('calls.csv', blocks('docs/sources.md', 'csv')[0]);
    box.write('calls.jsonl', blocks('docs/sources.md', 'jsonl')[0]);
    box.write('prices.yaml', blocks('docs/sources.md', 'yaml')[0]);
    expect(box.json('audit calls.csv calls.jsonl').recorded.tokens).toMatchObject({ input: 1524, cacheRead: 40_000 });
    box.write('a.jsonl', [
      assistant('a', { read: 1e6 }, { model: 'acme-coder' }),
      assistant('b', { input: 1e6 }, { model: OPUS }),
    ]);
    expect(box.json('audit a.jsonl --prices prices.yaml').recorded.usd).toBeCloseTo(0.8 * 1.05 * 4.3, 9);
  });

  it('name every scenario key', () => {
    const text = ['docs/scenarios.md', 'docs/ci.md', 'docs/sources.md'].map(read).join();
    const keys = [];
    JSON.stringify(scenarioJsonSchema(), (key, value) =>
      key === 'properties' ? keys.push(...Object.keys(value)) && value : value,
    );
    expect(keys.filter((key) => !new RegExp(`[\`. ]${key}[\`.,: ]`).test(text))).toEqual([]);
  });

  it.each(pages)('%s links to files and headings that exist', (page) => {
    const broken = [...read(page).matchAll(/\]\((?!http)([^)#]*)(?:#([^)]+))?\)/g)].filter(([, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return !existsSync(join(PROJECT, target)) || (anchor && !anchorsIn(target).includes(anchor));
    });
    expect(broken.map(([link]) => link)).toEqual([]);
  });
});
