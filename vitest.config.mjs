import { defineConfig } from 'vitest/config';

export default defineConfig({
  define: { COMPACTSIM_BUILD: '"test"' },
  test: {
    include: ['test/**/*.test.ts'],
    setupFiles: ['test/support/scratch-home.ts'],
    maxWorkers: '100%',
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
