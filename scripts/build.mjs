import { readFileSync } from 'node:fs';
import { build } from 'rolldown';

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));

// Dependencies are bundled because loading them file by file takes longer than a small job does.
await build({
  input: { cli: 'src/cli/main.ts', index: 'src/index.ts', 'read-worker': 'src/history/read-worker.ts' },
  platform: 'node',
  external: ['canvas'],
  resolve: { mainFields: ['module', 'main'] },
  transform: { define: { COMPACTSIM_VERSION: JSON.stringify(version) } },
  output: { dir: 'dist', cleanDir: true, minify: true },
});

await build({
  input: 'src/report/page/script.ts',
  platform: 'browser',
  output: { file: 'dist/page.js', format: 'iife', minify: true },
});
