import { readFileSync } from 'node:fs';
import { runInNewContext } from 'node:vm';
import { build } from 'rolldown';

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));

const PROSE_KEYS = ['description', 'price_comments'];
const LARGE_LITERAL_CHARACTERS = 100_000;

/** V8 reads a large table several times faster as JSON than as code, and the status line loads one each time. */
const tablesAsJson = {
  name: 'tables-as-json',
  transform: {
    filter: { id: /genai-prices/ },
    handler(code) {
      const table = this.parse(code)
        .body.flatMap((statement) => statement.declarations ?? [])
        .find(({ init }) => init?.type === 'ArrayExpression' && init.end - init.start > LARGE_LITERAL_CHARACTERS)?.init;
      if (!table) return undefined;
      // With nothing in scope, this throws unless the table is plain data.
      const data = runInNewContext(code.slice(table.start, table.end));
      const json = JSON.stringify(data, (key, value) => (PROSE_KEYS.includes(key) ? undefined : value));
      return `${code.slice(0, table.start)}JSON.parse(${JSON.stringify(json)})${code.slice(table.end)}`;
    },
  },
};

// Dependencies are bundled because loading them file by file takes longer than a small job does.
await build({
  input: { cli: 'src/cli/main.ts', index: 'src/index.ts', 'read-worker': 'src/history/read-worker.ts' },
  platform: 'node',
  plugins: [tablesAsJson],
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
