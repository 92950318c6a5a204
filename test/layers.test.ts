import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { expect, it } from 'vitest';
import { PROJECT } from './support/sandbox.js';

/** A folder may import only from itself and from those before it. */
const LAYERS = ['support', 'pricing', 'trace', 'replay', 'advice', 'settings', 'scenario', 'report', 'cli', 'index.ts'];
const SOURCE = join(PROJECT, 'src');

const imports = readdirSync(SOURCE, { recursive: true })
  .filter((file) => file.endsWith('.ts'))
  .flatMap((file) =>
    [...readFileSync(join(SOURCE, file), 'utf8').matchAll(/(?:from |import\()'([^']+)'/g)].map(([, name]) => ({
      file,
      from: file.split(sep)[0],
      name,
      to: name.startsWith('.') ? relative(SOURCE, join(SOURCE, dirname(file), name)).split(sep)[0] : undefined,
    })),
  );

it('imports point one way', () => {
  expect(imports.length).toBeGreaterThan(100);
  expect(
    imports.filter(({ from, to }) => to && !(LAYERS.includes(to) && LAYERS.indexOf(to) <= LAYERS.indexOf(from))),
  ).toEqual([]);
});

it('pricing, replay and advice do no I/O', () => {
  const pure = imports.filter(({ from }) => ['pricing', 'replay', 'advice'].includes(from));
  expect(pure.filter(({ name }) => /^node:|read-text|write-file|\/read\.js|discover\.js/.test(name))).toEqual([]);
});

it('nothing imports a network module', () => {
  expect(imports.filter(({ name }) => /^(node:)?(https?2?|net|dns|dgram|tls)$/.test(name))).toEqual([]);
});
