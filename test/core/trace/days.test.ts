import fc from 'fast-check';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { DAY_SECONDS, localCalendar } from '../../../src/support/time.js';
import { assistant, boundary, history, otelBatch, session } from '../../support/logs.js';
import { sandbox } from '../../support/sandbox.js';

const inZone = (TZ) => ({ env: { TZ } });
const [TOKYO, LOS_ANGELES] = ['Asia/Tokyo', 'America/Los_Angeles'].map(inZone);
const callAt = (timestamp, sessionId = 's') => assistant(timestamp, { write5m: 1000 }, { timestamp, sessionId });
const callsByDay = ({ byDay }) => Object.fromEntries(byDay.map(({ day, calls }) => [day, calls]));

// In Tokyo: 23:30 on the 1st, then 08:00 and 10:00 on the 2nd.
const MORNING = [
  callAt('2026-12-01T14:30:00Z', 'late'),
  callAt('2026-12-01T23:00:00Z', 'early'),
  callAt('2026-12-02T01:00:00Z', 'early'),
];

const MORNING_LOGS = { 'logs/late.jsonl': MORNING.slice(0, 1), 'logs/early.jsonl': MORNING.slice(1) };

afterEach(() => vi.unstubAllEnvs());

it.each(['America/New_York', 'America/Santiago', 'America/Havana', 'Australia/Lord_Howe', 'Pacific/Kiritimati'])(
  'puts a time on the date that Intl gives it in %s',
  (timeZone) => {
    vi.stubEnv('TZ', timeZone);
    const calendar = localCalendar();
    const dates = new Intl.DateTimeFormat('sv', { timeZone });
    const dayOf = (seconds) => Date.parse(dates.format(seconds * 1000)) / 1000 / DAY_SECONDS;
    for (let day = 20_454; day < 20_454 + 365; day++) {
      const start = calendar.startOf(day);
      expect([dayOf(start - 1), dayOf(start)]).toEqual([day - 1, day]);
      expect([calendar.dayOf(start - 1), calendar.dayOf(start)]).toEqual([day - 1, day]);
    }
    fc.assert(fc.property(fc.integer({ min: 1.7e9, max: 1.9e9 }), (time) => calendar.dayOf(time) === dayOf(time)));
    expect(calendar.dayOf(0)).toBe(0);
  },
);

describe('logs', () => {
  it('are counted and dated by local days', () => {
    const box = sandbox(MORNING_LOGS);
    const audit = box.json('audit logs --by session', TOKYO);
    expect(callsByDay(audit)).toEqual({ '2026-12-01': 1, '2026-12-02': 2 });
    expect(audit.bySession.map(({ day }) => day)).toEqual(['2026-12-02', '2026-12-01']);
    expect(box.json('audit logs', LOS_ANGELES).history).toMatchObject({ days: 1, activeDays: 1 });
    expect(callsByDay(box.json('audit logs'))).toEqual({ '2026-12-01': 2, '2026-12-02': 1 });
  });

  it.each([
    ['--since 2026-12-02', 2],
    ['--until 2026-12-01', 1],
    ['--since 2026-12-02T09:00', 1],
    ['--since 2026-12-01T22:00Z', 2],
    ['--until 2026-12-01T19:00-05:00', 2],
  ])('are selected in Tokyo by %s', (filter, calls) => {
    expect(sandbox(MORNING_LOGS).json(`audit logs ${filter}`, TOKYO).recorded.calls).toBe(calls);
  });

  it('have 25 hours on the day that the clocks go back', () => {
    const times = ['11-01T06:59', '11-01T07:00', '11-02T07:59', '11-02T08:00'];
    const box = sandbox({ 'a.jsonl': times.map((time) => callAt(`2026-${time}:00Z`)) });
    const audit = box.json('audit a.jsonl --since 2026-11-01 --until 2026-11-01', LOS_ANGELES);
    expect(callsByDay(audit)).toEqual({ '2026-11-01': 2 });
  });

  it("show a session's times and compactions on the local clock", () => {
    const compaction = { ...boundary('b', 1000, { sessionId: 'early' }), timestamp: '2026-12-01T23:10:00Z' };
    const box = sandbox({ 'a.jsonl': [MORNING[1], compaction, MORNING[2]] });
    expect(box.run('audit a.jsonl --session early', TOKYO).stdout).toMatch(/in local time[\s\S]*12-02 08:00/);
    expect(box.run('audit a.jsonl', TOKYO).stdout).not.toContain('2026-12-01');
  });

  it('are planned afresh in another zone', () => {
    const box = sandbox(history(2, { day: 0.5 }));
    const firstDay = (zone) => box.json('', zone).recommendations[0].history.firstSeconds / DAY_SECONDS;
    expect(firstDay(TOKYO) - firstDay(LOS_ANGELES)).toBe(1);
  });
});

describe('an export', () => {
  it('stores local dates at midnight UTC, and is read the same in every zone', () => {
    const box = sandbox(MORNING_LOGS);
    box.run('export logs -o t.jsonl', TOKYO);
    const starts = box
      .read('t.jsonl')
      .trim()
      .split('\n')
      .slice(1, -1)
      .map((line) => JSON.parse(line).seconds[0]);
    expect(starts.sort()).toEqual(['2026-12-01', '2026-12-02'].map((day) => Date.parse(day) / 1000));
    for (const zone of [TOKYO, LOS_ANGELES]) {
      expect(callsByDay(box.json('audit t.jsonl', zone))).toEqual({ '2026-12-01': 1, '2026-12-02': 2 });
      expect(box.json('audit t.jsonl --since 2026-12-02', zone).recorded.calls).toBe(2);
    }
    box.run('export t.jsonl -o again.jsonl', LOS_ANGELES);
    expect(box.read('again.jsonl')).toBe(box.read('t.jsonl'));
  });

  it('keeps its dates beside logs, which keep theirs', () => {
    const box = sandbox({ ...MORNING_LOGS, 'b.jsonl': [callAt('2026-12-02T03:00:00Z', 'evening')] });
    box.run('export logs -o t.jsonl', TOKYO);
    expect(callsByDay(box.json('audit t.jsonl b.jsonl', LOS_ANGELES))).toEqual({ '2026-12-01': 2, '2026-12-02': 2 });
    expect(box.json('audit t.jsonl b.jsonl --until 2026-12-01', LOS_ANGELES).recorded.calls).toBe(2);
  });

  it('goes back to the true clock when a log carries its conversation on', () => {
    // 08:00 in Tokyo, which an export moves an hour forwards.
    const calls = [0, 1, 2].map((i) => ({ seconds: 49_380 + 60 * i, request_id: `r${i}`, input_tokens: 1000 + i }));
    const box = sandbox({ 'a.jsonl': [otelBatch(calls.slice(0, 2))], 'b.jsonl': [otelBatch(calls.slice(1))] });
    box.run('export a.jsonl -o t.jsonl', TOKYO);
    const [{ startSeconds, calls: count }] = box.json('audit t.jsonl b.jsonl', TOKYO).dearestSessions;
    expect([startSeconds, count]).toEqual([Date.parse('2026-12-01T23:00Z') / 1000, 3]);
  });

  it.each([TOKYO, LOS_ANGELES])('gives the plan of its logs in $env.TZ', (zone) => {
    const files = [0.55, 0.65, 1.6, 4.9, 8.6, 9].map((day, i) => [`logs/${i}.jsonl`, session(`s${i}`, { day })]);
    const box = sandbox(Object.fromEntries(files));
    box.run('export logs -o t.jsonl', zone);
    expect(box.json('t.jsonl').recommendations).toEqual(box.json('logs', zone).recommendations);
  });

  it("keeps the price of a call's real time", () => {
    // A peak hour on a Monday in UTC, and still Sunday in Los Angeles.
    const call = assistant('a', { input: 1e6 }, { timestamp: '2026-12-07T02:00:00Z', model: 'deepseek-v4-pro' });
    const box = sandbox({ 'a.jsonl': [call] });
    box.run('export a.jsonl -o t.jsonl', LOS_ANGELES);
    const { usd } = box.json('audit a.jsonl').recorded;
    expect(usd).toBeGreaterThan(0);
    for (const file of ['a.jsonl', 't.jsonl']) expect(box.json(`audit ${file}`, LOS_ANGELES).recorded.usd).toBe(usd);
  });
});

it('shows the same demo in every zone', () => {
  const box = sandbox();
  expect(box.json('audit --demo', TOKYO)).toEqual(box.json('audit --demo'));
});
