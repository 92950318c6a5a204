import { readFileSync } from 'node:fs';
import { defineConfig } from 'rolldown';

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));

// Dependencies are bundled because loading them file by file takes longer than a small job does.
export default defineConfig({
  input: { cli: 'src/cli/main.ts', index: 'src/index.ts', 'read-worker': 'src/trace/read-worker.ts' },
  platform: 'node',
  external: ['canvas'],
  resolve: { mainFields: ['module', 'main'] },
  transform: { define: { COMPACTSIM_VERSION: JSON.stringify(version) } },
  output: { dir: 'dist', cleanDir: true, minify: true },
});
