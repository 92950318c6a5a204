import { defineConfig } from 'vitest/config';

export default defineConfig({ test: { include: ['test/core/{plan,calibrate}/*.test.ts'], isolate: false } });
