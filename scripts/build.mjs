import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { build } from 'rolldown';
import license from 'rollup-plugin-license';
import { globSync } from 'tinyglobby';
import { claudePrices, priceData } from './build-prices.mjs';

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
const code = globSync(['src/**', 'package.json'])
  .sort()
  .reduce((hash, path) => hash.update(readFileSync(path)), createHash('sha256'))
  .digest('hex');

// Node takes time for every file that it loads, so what a plan needs goes into a few. Each takes all that it
// imports and that no earlier one holds.
const SHARED_FILES = {
  reading: /src[\\/](ingest[\\/](batch|file-queue)|clients[\\/]index)\.ts$/,
  plan: /src[\\/]history[\\/](recommend|machine-settings|reading[\\/]read-history)\.ts$/,
  screen: /src[\\/](cli[\\/](failure|commands[\\/]recommend)|report[\\/]writers[\\/]terminal)\.ts$/,
};
const groups = Object.entries(SHARED_FILES).map(([name, test]) => ({ name, test }));
const STATUS_LINE = './commands/statusline.js';
// One character beyond ASCII would make Node hold a whole file at two bytes a character.
const COMPACT = { minify: true, charset: 'ascii' };

// Dependencies are bundled because loading them file by file takes longer than a small job does.
await build({
  input: { cli: 'src/cli/main.ts', index: 'src/index.ts', 'read-worker': 'src/history/reading/read-worker.ts' },
  platform: 'node',
  external: ['canvas', STATUS_LINE],
  makeAbsoluteExternalsRelative: false,
  checks: { ineffectiveDynamicImport: false },
  resolve: { mainFields: ['module', 'main'] },
  transform: {
    define: { COMPACTSIM_VERSION: JSON.stringify(version), COMPACTSIM_BUILD: JSON.stringify(`${version} ${code}`) },
  },
  // The bundles for the browser hold no package that these don't.
  plugins: [
    priceData,
    claudePrices,
    license({ thirdParty: { multipleVersions: true, output: 'dist/THIRD-PARTY-NOTICES.txt' } }),
  ],
  output: { dir: 'dist', cleanDir: true, ...COMPACT, codeSplitting: { groups } },
});

await build([
  // The status line runs all day, so it has a file that holds nothing else.
  {
    input: 'src/cli/commands/statusline.ts',
    platform: 'node',
    resolve: { mainFields: ['module', 'main'] },
    plugins: [priceData, claudePrices],
    output: { dir: 'dist/commands', ...COMPACT, codeSplitting: { groups: [{ name: 'status', tags: ['$initial'] }] } },
  },
  // The GitHub action is bundled apart, since it alone uses the network. The package leaves it out.
  { input: 'src/action/main.ts', platform: 'node', output: { file: 'dist/action.js', codeSplitting: false } },
  { input: 'src/browser.ts', platform: 'browser', output: { file: 'dist/core.js', minify: true } },
  {
    input: 'src/report/page/script.ts',
    platform: 'browser',
    output: {
      file: 'dist/page.js',
      format: 'iife',
      minify: true,
      postBanner:
        '/* Includes Observable Plot and D3, copyright Observable, Inc. and Mike Bostock, under the ISC licence. */',
    },
  },
  {
    input: 'src/report/page/copy-script.ts',
    platform: 'browser',
    output: { file: 'dist/page-copy.js', format: 'iife', minify: true },
  },
]);
