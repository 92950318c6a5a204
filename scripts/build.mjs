import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { build } from 'rolldown';
import license from 'rollup-plugin-license';
import { globSync } from 'tinyglobby';

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
const code = globSync(['src/**', 'package.json'])
  .sort()
  .reduce((hash, path) => hash.update(readFileSync(path)), createHash('sha256'))
  .digest('hex');

// Dependencies are bundled because loading them file by file takes longer than a small job does.
await build({
  input: { cli: 'src/cli/main.ts', index: 'src/index.ts', 'read-worker': 'src/history/reading/read-worker.ts' },
  platform: 'node',
  external: ['canvas'],
  resolve: { mainFields: ['module', 'main'] },
  transform: {
    define: { COMPACTSIM_VERSION: JSON.stringify(version), COMPACTSIM_BUILD: JSON.stringify(`${version} ${code}`) },
  },
  // The bundles for the browser hold no package that these don't.
  plugins: [license({ thirdParty: { multipleVersions: true, output: 'dist/THIRD-PARTY-NOTICES.txt' } })],
  output: { dir: 'dist', cleanDir: true, minify: true },
});

await build([
  // The GitHub action is bundled apart, since it alone uses the network. The package leaves it out.
  { input: 'src/action/main.ts', platform: 'node', output: { file: 'dist/action.js', codeSplitting: false } },
  { input: 'src/browser.ts', platform: 'browser', output: { file: 'dist/core.js', minify: true } },
  {
    input: 'src/report/page/script.ts',
    platform: 'browser',
    output: { file: 'dist/page.js', format: 'iife', minify: true },
  },
]);
