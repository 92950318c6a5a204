import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { Recommendation } from '../../src/index.js';
import { assistant, codexHistory, history, OPUS, session } from '../support/logs.js';
import { meteredHistory } from '../support/meters.js';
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

    const linesOn = (page) => page.locator('#lines pre').allTextContents();
    const moveTo = (page, window) =>
      page.fill('#window', String(plan.evidence.curve.findIndex((row) => row.window === window)));

    it('tells a stranger what made it, what to type, and what to paste in which file', () =>
      visit(url, {}, async (page) => {
        expect(await page.textContent('.about')).toContain('made by compactsim');
        expect(await page.textContent('#lines')).toMatch(/type this in Claude Code.*settings\.json/s);
        const [line, settings] = await linesOn(page);
        expect(line).toBe(`/autocompact ${plan.window / 1000}k`);
        expect(settings).toContain('CLAUDE_CODE_IDLE_COMPACT_MIN_TOKENS');
        expect(billWith('', JSON.parse(settings))).toEqual(near(plan.afterUsd));
        const sizeOf = (selector) => page.$eval(selector, (one) => Number.parseFloat(getComputedStyle(one).fontSize));
        expect(await sizeOf('.lines')).toBeGreaterThan(1.25 * (await sizeOf('body')));
      }));

    it('has a chart and lines that follow the controls', () =>
      visit(url, {}, async (page) => {
        const curveOn = () => page.getAttribute('#chart .wide [aria-label=line] path', 'd');
        const before = await curveOn();
        await moveTo(page, 300_000);
        await page.getByLabel(/Compact idle/).uncheck();
        const [dollars] = (await page.textContent('#bill')).split(' from ');
        expect(await page.textContent('#chart .wide')).toContain(`300k: ${dollars}`);
        expect(await curveOn()).not.toBe(before);
        const [line, settings] = await linesOn(page);
        expect(line).toBe('/autocompact 300k');
        expect(settings).not.toContain('IDLE');
        expect(await billOn(page)).toEqual(billWith('', JSON.parse(settings)));
        expect(await page.textContent('#lines')).toContain('not the plan');
      }));

    it('has controls and figures that agree after Back', () =>
      visit(url, {}, async (page) => {
        await moveTo(page, 300_000);
        await page.goto('about:blank');
        await page.goBack();
        const { window, usd } = plan.evidence.curve[Number(await page.inputValue('#window'))];
        expect(await page.textContent('#window-now')).toContain(`${window / 1000}k`);
        expect(await billOn(page)).toEqual(near(usd));
        expect(await linesOn(page)).toContain(`/autocompact ${window / 1000}k`);
      }));

    it("copies an option's own lines", () =>
      visit(url, { permissions: ['clipboard-read', 'clipboard-write'] }, async (page) => {
        const { text, model } = plan.options.find(({ lever }) => lever === 'subagent-model');
        const button = page.locator('.steps li', { hasText: text }).getByRole('button');
        await button.click();
        await expect.poll(() => button.textContent()).toBe('Copied');
        const copied = await page.evaluate(() => navigator.clipboard.readText());
        expect(JSON.parse(copied)).toEqual({ env: { CLAUDE_CODE_SUBAGENT_MODEL: model } });
      }));

    it("gives the audit's bill, causes of misses and dearest session, with its events marked", () =>
      visit(url, {}, async (page) => {
        const { recorded, byMiss, dearestSessions } = box.json('audit');
        const text = await page.textContent('main');
        expect(text).toContain(`The calls in the logs cost $${recorded.usd.toFixed(2)}`);
        expect(text).toContain(`It began on 8 Dec 2026, and cost $${dearestSessions[0].usd.toFixed(2)}`);
        expect(await page.locator('tr', { hasText: /^A pause/ }).textContent()).toContain(byMiss[0].usd.toFixed(2));
        const marks = page.locator('.wide[aria-label="The dearest session"] text title');
        expect(await marks.allTextContents()).toContainEqual(expect.stringMatching(/^Cache expired: 83 min pause, \$/));
      }));

    it('prints its folded sections, and its legends in colour', () =>
      visit(url, {}, async (page) => {
        const shown = () =>
          page.$$eval('details table', (all) => [...new Set(all.map((one) => one.checkVisibility()))]);
        expect(await shown()).toEqual([false]);
        await page.emulateMedia({ media: 'print' });
        expect(await shown()).toEqual([true]);
        expect(await page.$eval('.gauge i', (one) => getComputedStyle(one).printColorAdjust)).toBe('exact');
      }));

    it('works from the keyboard alone', () =>
      visit(url, {}, async (page) => {
        const { curve } = plan.evidence;
        const next = curve[curve.findIndex((row) => row.window === plan.window) + 1];
        const press = async (...keys) => {
          for (const key of keys) await page.keyboard.press(key);
          return billOn(page);
        };
        await page.locator('#lines .copy').last().focus();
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
        await page.locator('summary').first().press('Enter');
        expect(await page.locator('details[open] table').isVisible()).toBe(true);
      }));

    it('has the answer and the charts with scripts off, and no dead controls', () =>
      visit(url, { javaScriptEnabled: false, colorScheme: 'dark' }, async (page) => {
        expect(await page.textContent('h2')).toBe(`Set /autocompact ${plan.window / 1000}k`);
        expect(await openingOn(page)).toMatch(
          /from 1 Dec to 8 Dec 2026 costs \$[\d.]+.*With this plan it costs \$[\d.]+/s,
        );
        expect(await page.locator('figure svg:visible').count()).toBe(4);
        expect(await page.locator('form:visible, button:visible').count()).toBe(0);
        expect(await linesOn(page)).toContain(`/autocompact ${plan.window / 1000}k`);
        expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe('rgb(17, 21, 27)');
      }));
  });

  it('gives each client its lines, in whole words and with controls for a thumb', () => {
    const box = sandbox({ ...history(8), ...codexHistory(8) });
    const url = write(box, 'home/.claude/projects home/.codex/sessions --billing api');
    return visit(url, { viewport: { width: 390, height: 700 } }, async (page) => {
      const pastes = await page.locator('.paste').allTextContents();
      expect(pastes).toContainEqual(expect.stringMatching(/~\/\.claude\/settings\.json.*autoCompactWindow/s));
      expect(pastes).toContainEqual(expect.stringMatching(/top of ~\/\.codex\/config\.toml.*token_limit = \d+/s));
      const linesOfKey = await page.$$eval('h2, td, pre span', (all) =>
        all.flatMap(({ firstChild: text }) => {
          const key = 'model_auto_compact_token_limit';
          const start = text?.nodeValue?.indexOf(key) ?? -1;
          if (start < 0) return [];
          const range = new Range();
          range.setStart(text, start);
          range.setEnd(text, start + key.length);
          return range.getClientRects().length;
        }),
      );
      expect(linesOfKey).toEqual([1, 1, 1]);
      const heights = await page.$$eval('#window, .switch, select, button, summary', (all) =>
        all.map((one) => one.getBoundingClientRect().height),
      );
      expect(Math.min(...heights)).toBeGreaterThanOrEqual(44);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
    });
  });

  it("has a team's people, and a roll-out that follows the controls", () => {
    const box = sandbox();
    for (const person of ['p1', 'p2']) {
      for (const day of [0, 3, 6]) box.write(`${person}/${day}.jsonl`, session(`${person}-${day}`, { day }));
      box.run(`export ${person} --person ${person} --output pool/${person}.jsonl`);
    }
    const { team, recommendations } = box.json('pool --names');
    const { curve } = recommendations[0].evidence;
    return visit(write(box, 'pool --names'), {}, async (page) => {
      for (const { person, afterUsd } of team.people) {
        const cell = page.locator('tr', { hasText: person }).locator('[data-key=afterUsd]');
        expect(Number(await cell.getAttribute('data-value'))).toBeCloseTo(afterUsd, 6);
      }
      await page.fill('#window', String(curve.findIndex(({ window }) => window === 300_000)));
      expect(await page.textContent('#lines')).toContain('managed-settings.json');
      expect(JSON.parse(await page.textContent('#lines pre'))).toMatchObject({ autoCompactWindow: 300_000 });
    });
  });

  it("draws a subscriber's meters, and marks the limits that were hit", () => {
    const fill = (limits) =>
      limits.primary.used_percent < 10 ? limits : { ...limits, primary: { ...limits.primary, used_percent: 100 } };
    const { files } = meteredHistory(1, { days: 4, rulesOn: () => ({ readWeight: 0.1 }), spoil: fill });
    const box = sandbox(files);
    const periods = box.json('audit . --by limit').byLimit.filter(({ windowMinutes }) => windowMinutes === 300);
    const hits = periods.filter(({ wasHit }) => wasHit).length;
    expect(hits).toBeGreaterThan(0);
    return visit(write(box, '.'), {}, async (page) => {
      const titles = await page.locator('.wide[aria-label^="The five-hour limit"] title').allTextContents();
      expect(titles.filter((title) => title.startsWith('Full for'))).toHaveLength(hits);
      expect(titles).toHaveLength(periods.length + hits);
    });
  });

  it('opens with what the latest change of settings did', () => {
    const days = Array.from({ length: 20 }, (_, day) => [
      `logs/${day}.jsonl`,
      session(`s${day}`, { day, window: day < 10 ? 400_000 : 200_000 }),
    ]);
    const box = sandbox(Object.fromEntries(days));
    const [{ verdict }] = box.json('logs --billing api').recommendations;
    return visit(write(box, 'logs --billing api'), {}, async (page) => {
      const [, paid] = /^Since 11 Dec you have paid \$([\d.]+)\. .* you saved/.exec(await page.textContent('.opening'));
      expect(Number(paid)).toBeCloseTo(verdict.actualUsd, 0);
    });
  });

  it('finds the dearest day of two years', () => {
    const days = Array.from({ length: 146 }, (_, i) => [
      `logs/${i}.jsonl`,
      oneCall(`s${i}`, i === 140 ? 90_000 : 1000, { seconds: -5 * i * 86_400 }),
    ]);
    return visit(write(sandbox(Object.fromEntries(days)), 'audit logs'), {}, async (page) => {
      expect(await page.textContent('figcaption')).toMatch(/^The dearest was 2024-12-31, at \$[\d.]+\.$/);
      expect(await page.locator('.wide[aria-label="Spend by day"] rect').count()).toBe(146);
    });
  });

  it('marks the cheapest variant, and says what each one changes', () => {
    const variants = [{ name: 'as it is' }, { name: 'small', policy: { window: '200k' } }];
    const scenario = { version: 1, model: OPUS, workload: { calls: 300, growth: 2000 }, variants };
    return visit(write(sandbox({ 's.yaml': JSON.stringify(scenario) }), 'run s.yaml'), {}, async (page) => {
      expect(await page.locator('td:has(mark)').allTextContents()).toEqual(['small cheapest']);
      expect(await page.locator('.steps .quiet').allTextContents()).toEqual([
        'It changes nothing.',
        'policy.window: 200k',
      ]);
    });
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
      ['audit logs', 1],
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
