import { readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join, posix } from 'node:path';
import { describe, expect, it } from 'vitest';
import { PROFILE_NAMES } from '../../src/clients/index.js';
import { PROJECT } from '../support/sandbox.js';

/** A folder may import only those on the rows above it. The entry points, at the top of `src`, may import any. */
const LAYERS = [
  ['support'],
  ['pricing'],
  ['core'],
  ['ingest', 'settings'],
  ['clients'],
  ['history'],
  ['scenario'],
  ['check'],
  ['report'],
  ['cli', 'action'],
];

const filesIn = (folder) =>
  readdirSync(join(PROJECT, folder), { recursive: true })
    .map((path) => path.replaceAll('\\', '/'))
    .filter((path) => path.endsWith('.ts'));

function moduleAt(path) {
  const code = readFileSync(join(PROJECT, 'src', path), 'utf8').replace(/\/\*\*.*?\*\/|^\s*\/\/[^\n]*/gms, '');
  const found = code.matchAll(/^(?:import|export) (type )?[^;']*?from '([^']+)'|\bimport\('([^']+)'\)/gm);
  const imports = Array.from(found, ([, isType, fixed, lazy]) => {
    const name = fixed ?? lazy;
    const isOwn = name.startsWith('.');
    return { isType, isOwn, to: isOwn ? posix.join(posix.dirname(path), name).replace(/\.js$/, '.ts') : name };
  });
  return { path, code, imports };
}

const modules = new Map(filesIn('src').map((path) => [path, moduleAt(path)]));
const edges = [...modules.values()].flatMap(({ path, imports }) =>
  imports.filter(({ isOwn }) => isOwn).map(({ to }) => [path, to]),
);
const topOf = (path) => path.split('/')[0];
const layerOf = (path) => (path.includes('/') ? LAYERS.findIndex((row) => row.includes(topOf(path))) : LAYERS.length);
const clientOf = (path) => /^clients\/([^/]+)\//.exec(path)?.[1];
const runtimeImports = (path) => modules.get(path)?.imports.filter(({ isType }) => !isType) ?? [];

describe('the source', () => {
  it('has every file in a layer, and every import found', () => {
    expect([...modules.keys()].filter((path) => layerOf(path) < 0)).toEqual([]);
    expect(edges.filter(([, to]) => !modules.has(to))).toEqual([]);
    expect(edges.length).toBeGreaterThan(modules.size);
  });

  it('imports one way', () =>
    expect(edges.filter(([from, to]) => topOf(from) !== topOf(to) && layerOf(to) >= layerOf(from))).toEqual([]));

  it('has no import cycle', () => {
    const [cycles, done] = [[], new Set()];
    const visit = (path, trail) => {
      if (trail.includes(path)) cycles.push([...trail.slice(trail.indexOf(path)), path].join(' > '));
      else if (!done.has(path)) {
        for (const { to } of runtimeImports(path)) visit(to, [...trail, path]);
        done.add(path);
      }
    };
    for (const path of modules.keys()) visit(path, []);
    expect(cycles).toEqual([]);
  });

  it('keeps I/O and the price catalogue out of all that core loads', () => {
    const loaded = new Set([...modules.keys()].filter((path) => topOf(path) === 'core'));
    for (const path of loaded) for (const { to } of runtimeImports(path)) loaded.add(to);
    const usesHost = (path) => /\b(process|console|Buffer)\.\w|\bfetch\(/.test(modules.get(path)?.code ?? '');
    expect([...loaded].filter((name) => isBuiltin(name) || name.includes('genai-prices') || usesHost(name))).toEqual(
      [],
    );
  });

  it('uses the network only in the action, which nothing else imports', () => {
    const usesNetwork = ({ code, imports }) =>
      /\b(fetch|WebSocket)\(/.test(code) ||
      imports.some(({ to }) => /^(node:)?(http[s2]?|net|tls|dns|dgram)\b/.test(to));
    expect([...modules.values()].filter(usesNetwork).map(({ path }) => path)).toEqual(['action/github.ts']);
    expect(edges.filter(([from, to]) => topOf(to) === 'action' && topOf(from) !== 'action')).toEqual([]);
  });

  it("keeps clients' names inside clients/", () => {
    const named = new RegExp(`['"\`](${PROFILE_NAMES.join('|')})['"\`]`);
    const outside = [...modules.values()].filter(({ path }) => topOf(path) !== 'clients');
    expect(outside.filter(({ code }) => named.test(code)).map(({ path }) => path)).toEqual([]);
  });

  it("reaches into a client's folder only from the list of clients, a command or an entry point", () => {
    const mayReach = (path) => !clientOf(path) && (topOf(path) === 'clients' || layerOf(path) >= layerOf('cli/'));
    expect(edges.filter(([from, to]) => clientOf(to) && clientOf(to) !== clientOf(from) && !mayReach(from))).toEqual(
      [],
    );
  });
});
