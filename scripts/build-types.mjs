// Writes the declarations, and keeps only those that the entry points lead to. The rest name packages that users don't get.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { globSync } from 'tinyglobby';

const tsc = (...args) =>
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', ...args], { encoding: 'utf8' });

tsc('--noCheck');
const entries = ['dist/types/index.d.ts', 'dist/types/browser.d.ts'];
const listed = tsc('--ignoreConfig', '--listFilesOnly', '--module', 'nodenext', ...entries);
const reached = new Set(listed.split(/\r?\n/).map((path) => resolve(path)));
for (const path of globSync('dist/types/**')) if (!reached.has(resolve(path))) rmSync(path);
