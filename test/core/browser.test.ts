import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, it } from 'vitest';
import { PROFILE_NAMES } from '../../src/clients/index.js';
import { audit, PriceList, readTraces, sweep } from '../../src/index.js';
import { PROJECT, sandbox } from '../support/sandbox.js';

const bundle = join(PROJECT, 'dist/core.js');
const core = await import(pathToFileURL(bundle).href);
const models = { 'acme-coder': { input: 4, output: 20, limit: 1e6 } };
const rows = Array.from({ length: 120 }, (_, i) => ({
  session: 'a',
  model: 'acme-coder',
  time: new Date(Date.UTC(2026, 11, 1, 0, i)),
  cacheRead: i * 3000,
  cacheWrite5m: 3000,
  output: 500,
}));

describe('compactsim/core', () => {
  it('imports nothing, and holds no catalogue of prices', () => {
    expect(readFileSync(bundle, 'utf8')).not.toMatch(
      /\bimport\s*[({"'*]|\brequire\(|\bBuffer\b|\bprocess\.|input_mtok/,
    );
  });

  it('has the profile of every client', () => expect(Object.keys(core.profiles)).toEqual(PROFILE_NAMES));

  it('prices rows as the library prices the same table', async () => {
    const lines = rows.map((row) => `a,acme-coder,${row.time.toISOString()},0,${row.cacheRead},3000,500`);
    const box = sandbox({ 'a.csv': ['session,model,time,input,cache_read,write_5m,output', ...lines].join('\n') });
    const windows = [100_000, 1e6];
    const inputs = { profile: core.profiles['anthropic-api'], prices: core.pricesFromRates(models) };
    const bills = core.sweep(core.traceFromRows(rows), { ...inputs, windows }).windows.map(({ usd }) => usd);
    const table = await readTraces([box.path('a.csv')]);
    const prices = new PriceList({ models });
    expect(bills).toEqual(sweep(table, { prices, windows, profile: 'anthropic-api' }).windows.map(({ usd }) => usd));
    // 21.42M read at $0.40, 360k written at $5 and 60k output at $20.
    expect(bills[1]).toBeCloseTo(8.568 + 1.8 + 1.2, 9);
    expect(audit(core.traceFromRows(rows), { prices }).recorded.usd).toBeCloseTo(11.568, 9);
    const work = core.calibrateWork(core.traceFromRows(rows), inputs);
    expect(core.evaluate(work, { window: 100_000 }).bills[0].usd).toBeCloseTo(bills[0], 9);
  });

  it.each([
    [{ input: -1 }, /rows\[0\]\.input is -1/],
    [{ output: '5' }, /rows\[0\]\.output/],
    [{ cached: 5 }, /rows\[0\]\.cached is not known/],
    [{ time: '2027-01-01' }, /must be a Date/],
    [{ model: undefined }, /rows\[0\]\.model is missing/],
  ])('refuses a row with %j', (fault, message) => {
    expect(() => core.traceFromRows([{ ...rows[0], ...fault }])).toThrow(message);
  });
});
