import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { Recommendation } from '../../src/index.js';
import { assistant, history, OPUS, session } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';
import { attachment, oneCall } from '../support/turns.js';

const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
  ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)),
);
// Setting CHROMIUM, as `.ci/run` does, makes a missing browser a failure.
const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));

const HOSTILE = '</title></text></script><img src=x onerror=alert(1)><script>alert(1)</script>"\'&';
const PHONE = { viewport: { width: 360, height: 700 } };

describe.skipIf(!executablePath)('a page in Chromium', () => {
  let browser: Browser;
  let faults = [];
  let written = 0;
  beforeAll(async () => {
    browser = await chromium.launch({
      executablePath,
      args: ['--disable-background-networking', '--disable-component-update', '--disable-quic'],
    });
  });
  afterAll(() => browser?.close());

  function write(box, args) {
    const name = `page-${written++}.html`;
    const { status, stderr } = box.run(`${args} --output ${name}`);
    expect(status, stderr).toBe(0);
    return pathToFileURL(box.path(name)).href;
  }

  /** Opens a page for a test, which fails on any console message, dialog or request. */
  async function visit(url, options, look) {
    const page = await browser.newPage(options);
    faults = [];
    page.on('console', (message) => faults.push(message.text()));
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('dialog', (dialog) => faults.push(dialog.message()));
    page.on('request', (request) => request.url() === url || faults.push(request.url()));
    await page.goto(url);
    await look(page);
    await page.close();
    expect(faults).toEqual([]);
  }

  describe('of the plan', () => {
    const subagent = (i) => [
      `home/.claude/projects/app/s${i}/subagents/agent-${i}.jsonl`,
      session(`agent${i}`, {
        ...{ calls: 30, day: i, ttl: 300, gap: (step) => (step % 10 === 9 ? 400 : 10) },
        ...{ sessionId: `s${i}`, isSidechain: true, agentId: `${i}` },
      }),
    ];
    const box = sandbox({
      ...history(8, { gap: (step) => (step === 49 ? 5000 : step % 20 === 19 ? 600 : 10) }),
      ...Object.fromEntries([0, 3].map(subagent)),
    });
    let url: string;
    let plan: Recommendation;
    beforeAll(() => {
      url = write(box, '--billing api');
      [plan] = box.json('--billing api').recommendations;
    });

    const near = (usd) => expect.closeTo(usd, 3);
    const openingOn = (page) => page.locator('.lines').first().textContent();
    const billOn = async (page) => Number(await page.getAttribute('#bill', 'data-value'));
    /** What the CLI says that the work costs with these settings in force. */
    function billWith(args, settings = {}) {
      box.write('home/.claude/settings.json', JSON.stringify(settings));
      const { beforeUsd } = box.json(`--billing api --levers window ${args}`).recommendations[0];
      box.write('home/.claude/settings.json', '{}');
      return near(beforeUsd);
    }
    async function switchAllOff(page) {
      for (const own of await page.locator('input[name=switch]').all()) await own.uncheck();
    }

    it('starts at the plan, and goes back to it', () =>
      visit(url, {}, async (page) => {
        expect(await billOn(page)).toEqual(near(plan.afterUsd));
        expect(await page.textContent('#window-now')).toBe(`${plan.window / 1000}k (advised)`);
        const shown = await page.textContent('#bill');
        const [dollars, dates] = shown.split(' from ');
        expect(await openingOn(page)).toContain(`from ${dates} costs`);
        expect(await openingOn(page)).toContain(`With this plan it costs ${dollars},`);
        await page.fill('#window', '30');
        await page.selectOption('#level', '1');
        expect(await page.textContent('#bill')).not.toBe(shown);
        await page.getByRole('button', { name: 'Back to the plan' }).click();
        await expect.poll(() => billOn(page)).toEqual(near(plan.afterUsd));
      }));

    it("starts at a subscriber's plan, as a share of their limits today", () =>
      visit(write(box, '--billing plan'), {}, async (page) => {
        const [{ limits }] = box.json('--billing plan').recommendations;
        expect(await billOn(page)).toEqual(near(100 - limits.savingPercent));
      }));

    it("gives the CLI's bill for a window and an amount of re-discovery", () =>
      visit(url, {}, async (page) => {
        await switchAllOff(page);
        for (const [window, label, args] of [
          [400_000, 'As planned', ''],
          [250_000, 'None', '--rediscovery none'],
          [300_000, '28k tokens and 10 calls', '--rediscovery 28k,10'],
          [200_000, '41k tokens and 28 calls', '--rediscovery 41k,28'],
        ]) {
          await page.fill('#window', String(plan.evidence.curve.findIndex((row) => row.window === window)));
          await page.selectOption(
            '#level',
            await page.locator('#level option', { hasText: label }).getAttribute('value'),
          );
          expect(await billOn(page), label).toEqual(billWith(`--current ${window} ${args}`));
        }
      }));

    it("gives the CLI's bill for each switch, alone and with another", () =>
      visit(url, {}, async (page) => {
        const floor = plan.changes.find(({ lever }) => lever === 'idle').to;
        const SETTINGS = {
          'Use the 5-minute cache': { promptCacheTtl: '5m' },
          'Use the 1-hour cache for subagents': { subagentPromptCacheTtl: '1h' },
          [`Compact idle sessions from ${floor / 1000}k`]: { env: { CLAUDE_CODE_IDLE_COMPACT_MIN_TOKENS: `${floor}` } },
        };
        const [ttl, subagentTtl, idle] = Object.keys(SETTINGS);
        const bills = new Set();
        await page.fill('#window', String(plan.evidence.curve.findIndex((row) => row.window === 300_000)));
        for (const labels of [[ttl], [subagentTtl], [idle], [subagentTtl, idle]]) {
          await switchAllOff(page);
          for (const label of labels) await page.getByLabel(label, { exact: true }).check();
          const settings = Object.assign({}, ...labels.map((label) => SETTINGS[label]));
          expect(await billOn(page), labels.join()).toEqual(billWith('--current 300k', settings));
          bills.add(await billOn(page));
        }
        expect(bills.size).toBe(4);
      }));

    it("takes each option's saving off the plan", () =>
      visit(url, {}, async (page) => {
        expect(plan.options.length).toBeGreaterThan(1);
        for (const { text, savingUsd } of plan.options) {
          await page.selectOption('#option', { label: text });
          expect(await billOn(page), text).toEqual(near(plan.afterUsd - savingUsd));
        }
      }));

    it('works from the keyboard alone', () =>
      visit(url, {}, async (page) => {
        const { curve } = plan.evidence;
        const next = curve[curve.findIndex((row) => row.window === plan.window) + 1];
        const press = async (...keys) => {
          for (const key of keys) await page.keyboard.press(key);
          return billOn(page);
        };
        const moved = await press('Tab', 'ArrowRight');
        expect(moved).toEqual(near(next.usd));
        expect(await page.getAttribute('#window', 'aria-valuetext')).toBe(`${next.window / 1000}k`);
        for (const _ of await page.locator('input[name=switch]').all()) {
          expect(await press('Tab', 'Space')).not.toBe(moved);
          expect(await press('Space')).toBe(moved);
        }
        expect(await press('Tab', 'ArrowDown')).toBeLessThan(moved);
        expect(await press('ArrowUp', 'Tab', 'ArrowDown')).toBeLessThan(moved);
        await press('Tab', 'Enter');
        await expect.poll(() => billOn(page)).toEqual(near(plan.afterUsd));
        await press('Tab', 'Enter');
        expect(await page.locator('details[open] table').isVisible()).toBe(true);
      }));

    it('has the answer and the charts with scripts off, and no dead controls', () =>
      visit(url, { javaScriptEnabled: false, colorScheme: 'dark' }, async (page) => {
        expect(await page.textContent('h2')).toBe(`Set /autocompact ${plan.window / 1000}k`);
        expect(await openingOn(page)).toMatch(
          /from 1 Dec to 8 Dec 2026 costs \$[\d.]+.*With this plan it costs \$[\d.]+/s,
        );
        expect(await page.locator('figure svg:visible').count()).toBe(4);
        expect(await page.isVisible('form')).toBe(false);
        expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe('rgb(17, 21, 27)');
      }));
  });

  it.each([
    ['recommend --demo', 4, () => []],
    ['sweep --demo', 3, ({ windows }) => windows],
    [
      'audit --demo --names',
      3,
      ({ byModel, byProject, dearestSessions }) => [...byModel, ...byProject, ...dearestSessions],
    ],
    ['run strategies', 2, ({ scenarios }) => scenarios[0].variants],
  ])('%s shows the figures of its JSON, and nothing is cut off', (args, charts, rowsOf) => {
    const box = sandbox();
    return visit(write(box, args), PHONE, async (page) => {
      const cells = await page.$$eval('td[data-key="usd"]', (all) =>
        all.map((cell) => [Number(cell.dataset.value), Number(cell.textContent.replace(/[$,]/g, ''))]),
      );
      for (const { usd } of rowsOf(box.json(args)))
        expect(cells).toContainEqual([usd, expect.closeTo(usd, usd < 1000 ? 2 : 0)]);
      await page.$$eval('details', (all) => all.map((one) => one.setAttribute('open', '')));
      for (const width of [320, 390, 700, 1280]) {
        await page.setViewportSize({ width, height: 700 });
        expect(await page.locator('figure svg:visible').count()).toBe(charts);
        const cutOff = await page.$$eval('td, svg text', (all) =>
          all.flatMap((one) => {
            const [own, room] = [one, one.closest('svg, main')].map((box) => box.getBoundingClientRect());
            return own.width > 0 && (own.left < room.left - 1 || own.right > room.right + 1) ? one.textContent : [];
          }),
        );
        expect(cutOff, `at ${width}`).toEqual([]);
        expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
      }
    });
  });

  describe('with hostile names', () => {
    const own = { sessionId: HOSTILE, cwd: HOSTILE };
    const box = sandbox({
      'logs/a.jsonl': [
        attachment(1, { type: 'skill_listing', names: [HOSTILE], content: 'x'.repeat(9000) }, own),
        ...session('a', own),
      ],
      'logs/b.jsonl': [assistant('b', { input: 1 }, { model: HOSTILE })],
      's.yaml': JSON.stringify({
        version: 1,
        name: HOSTILE,
        description: HOSTILE,
        model: OPUS,
        workload: { calls: 9 },
        variants: [{ name: HOSTILE }, { name: '<b>b' }],
      }),
    });

    it.each([
      ['recommend logs', 1],
      ['audit logs', 0],
      ['run s.yaml', 0],
    ])('%s keeps them as text', (args, scripts) =>
      visit(write(box, `${args} --names`), PHONE, async (page) => {
        expect(await page.locator('img, b').count()).toBe(0);
        expect(await page.locator('script').count()).toBe(scripts);
        expect(await page.textContent('main')).toContain(HOSTILE);
        expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
      }),
    );
  });
});

it('keeps a page under 2 MB for years of sessions with long names', () => {
  const long = (i) => `${i}`.padEnd(300, '&');
  const sessions = Array.from({ length: 700 }, (_, i) => [
    `${i}.jsonl`,
    oneCall(long(i), 1000, { cwd: long(i), seconds: -i * 86_400, model: i % 3 ? long(i) : OPUS }),
  ]);
  const box = sandbox(Object.fromEntries(sessions));
  for (const args of ['recommend', 'audit']) {
    const { status, stdout } = box.run(`${args} . --names --format html`);
    expect([status, stdout.endsWith('</html>\n')]).toEqual([0, true]);
    expect(Buffer.byteLength(stdout)).toBeLessThan(2e6);
  }
});
