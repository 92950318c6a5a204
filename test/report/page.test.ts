import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { assistant } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';

const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
  ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)),
);
// Setting CHROMIUM, as `.ci/run` does, makes a missing browser a failure.
const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));

describe.skipIf(!executablePath)('an HTML report in Chromium', () => {
  const name = '</title></text><img src=x onerror=alert(1)><script>alert(1)</script>"\'&';
  const box = sandbox({
    'a.jsonl': [assistant('a', { input: 1 }, { model: name })],
    's.yaml': JSON.stringify({
      version: 1,
      name,
      description: name,
      model: 'claude-opus-5-6',
      workload: { calls: 9 },
      variants: [{ name }, { name: '<b>b' }],
    }),
  });
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({
      executablePath,
      args: ['--disable-background-networking', '--disable-component-update', '--disable-quic'],
    });
  });
  afterAll(() => browser?.close());

  async function open(args, options = {}) {
    expect(box.run(`${args} --output report.html`).status).toBe(0);
    const page = await browser.newPage(options);
    const faults = [];
    page.on('console', (message) => faults.push(message.text()));
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('dialog', (dialog) => faults.push(dialog.message()));
    page.on('request', (request) => request.isNavigationRequest() || faults.push(request.url()));
    await page.goto(pathToFileURL(box.path('report.html')).href, { waitUntil: 'networkidle' });
    expect(faults).toEqual([]);
    return page;
  }

  it.each([
    ['recommend --demo', 3, ({ recommendations: [{ evidence }] }) => [evidence.before.usd, evidence.after.usd]],
    ['sweep --demo', 3, ({ windows }) => windows.map(({ usd }) => usd)],
    [
      'audit --demo',
      2,
      ({ byModel, byCause, dearestSessions }) => [byModel[0].usd, byCause.reads, dearestSessions[0].usd],
    ],
    ['run strategies', 2, ({ scenarios }) => scenarios[0].variants.map(({ usd }) => usd)],
  ])('%s shows the figures of its JSON, offline, and fits a phone', async (args, charts, figuresOf) => {
    const page = await open(args, { viewport: { width: 360, height: 700 } });
    const cells = await page.$$eval('td[data-key="usd"]', (all) =>
      all.map((cell) => [Number(cell.dataset.value), cell.textContent]),
    );
    for (const usd of figuresOf(box.json(args))) {
      const digits = usd < 1000 ? 2 : 0;
      expect(cells).toContainEqual([
        usd,
        usd.toLocaleString('en-US', {
          style: 'currency',
          currency: 'USD',
          minimumFractionDigits: digits,
          maximumFractionDigits: digits,
        }),
      ]);
    }
    expect(await page.locator('figure svg:visible').count()).toBe(charts);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  });

  it('follows the colour scheme, and opens its figures from the keyboard', async () => {
    const page = await open('--demo', { colorScheme: 'dark' });
    expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe('rgb(17, 21, 27)');
    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    expect(await page.locator('details[open] table').isVisible()).toBe(true);
  });

  it.each(['audit a.jsonl', 'run s.yaml'])('%s keeps names as text', async (args) => {
    const page = await open(args);
    expect(await page.locator('img, script, b').count()).toBe(0);
    expect(await page.locator('td').allTextContents()).toContain(name);
  });
});
