import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { audit, sweep } from '../../../src/index.js';
import { asOtelEvents, otelBatch, session, traceOf } from '../../support/logs.js';
import { jsonLines, sandbox } from '../../support/sandbox.js';

const recordedOf = async (files) => audit(await traceOf(files)).recorded;
const NONE = { rediscovery: { tokens: 0, calls: 0 }, windows: [120_000, 300_000] };
const costs = async (files) => sweep(await traceOf(files), NONE).windows.map(({ usd }) => usd);

describe('OpenTelemetry', () => {
  const records = session('s', { window: 200_000 });
  const events = asOtelEvents(records);

  it('replays as the transcript does, even cut into files, gzipped and delivered twice', async () => {
    const parts = {
      'a.json.gz': gzipSync(jsonLines([otelBatch(events.slice(0, 150))])),
      'b.json': [otelBatch(events.slice(140)), otelBatch(events.slice(290))],
    };
    expect(await recordedOf(parts)).toEqual(await recordedOf({ 's.jsonl': records }));
    expect(await costs(parts)).toEqual(await costs({ 's.jsonl': records }));
  });

  it('counts a call once beside its transcript', async () => {
    expect(await recordedOf({ 'a.json': [otelBatch(events)], 's.jsonl': records })).toEqual(
      await recordedOf({ 's.jsonl': records }),
    );
  });

  it('separates parallel subagents by what each had cached', async () => {
    const call = (seconds, read, write) => ({
      seconds,
      request_id: `r${seconds}`,
      query_source: 'agent:builtin:Explore',
      cache_read_tokens: read,
      cache_creation_tokens: write,
    });
    const { threads } = await traceOf({
      'a.json': [
        otelBatch([call(1, 0, 9000), call(2, 5000, 4100), call(3, 9000, 500), call(4, 9100, 700), call(5, 9500, 1)]),
      ],
    });
    expect(threads.map(({ kind, start, end }) => `${kind} ${end - start}`).sort()).toEqual([
      'subagent 2',
      'subagent 3',
    ]);
  });

  it('gives one answer for a team, with its spread and no names', async () => {
    const person = (name, growth) =>
      [0, 1, 2, 3, 4].map((day) =>
        otelBatch(
          asOtelEvents(session(`${name}${day}`, { day, growth: () => growth, calls: 6e5 / growth }), {
            'user.id': name,
            'user.email': `${name}@example.com`,
          }),
        ),
      );
    const [advice] = sandbox({ 'a.json': [...person('quince', 500), ...person('medlar', 6000)] }).json(
      'a.json',
    ).recommendations;
    const { each, extraSavingPercent } = advice.evidence.people;
    expect(each.map((one) => one.person)).toEqual(['person 1', 'person 2']);
    expect(each[0].window).toBeLessThan(each[1].window);
    expect(extraSavingPercent).toBeGreaterThan(0);
    expect(JSON.stringify(advice)).not.toMatch(/quince|medlar|example/);
  });
});
