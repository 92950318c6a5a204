import { describe, expect, it } from 'vitest';
import { Costs } from '../../../src/core/plan/choice/costs.js';
import { adviceFor, basisOf, personFrom, sessions, thread } from '../../support/work.js';

/** One session for each of some days. */
const onDays = (days, options) => days.map((day, session) => thread({ session, day, growth: 300, ...options }));
const daysUpTo = (count) => Array.from({ length: count }, (_, day) => day);
const sessionsOf = ({ work }) => work.workload.threads.map(({ session }) => session - 1);

describe('the part of a history that is searched', () => {
  it('is the latest 40,000 calls of a long one, while the period is billed in full', () => {
    const person = personFrom(onDays(daysUpTo(100), { calls: 500 }));
    expect(basisOf(person)).toMatchObject({ calls: 40_000, weight: 1.25 });
    expect(sessionsOf(basisOf(person))).toEqual(daysUpTo(100).slice(20));
    expect(person.work.workload.threads).toHaveLength(30);
    expect(adviceFor(person).evidence.chosenOnCalls).toBe(40_000);
  });

  it('holds 50 sessions, however long they are', () => {
    expect(sessionsOf(basisOf(personFrom(onDays(daysUpTo(60), { calls: 1000 }))))).toEqual(daysUpTo(60).slice(10));
  });

  it('takes a day whole', () => {
    const days = daysUpTo(100).map((day) => (day < 10 ? 0 : 1));
    expect(sessionsOf(basisOf(personFrom(onDays(days, { calls: 500 }))))).toHaveLength(90);
  });

  it('holds an old session that is still in use', () => {
    const old = thread({ session: 100, day: 0, calls: 100, gap: 86_400 });
    expect(sessionsOf(basisOf(personFrom([...onDays(daysUpTo(100), { calls: 500 }), old])))).toContain(100);
  });

  it('is all of a shorter one', () => {
    expect(basisOf(personFrom(onDays(daysUpTo(100), { calls: 300 })))).toMatchObject({ calls: 30_000, weight: 1 });
  });
});

it('takes the same costs from a wider table as it would work out', () => {
  const basis = basisOf(personFrom(sessions(3, { calls: 300 })));
  const wider = new Costs(basis, [100_000, 150_000, 200_000, 400_000]);
  wider.table({});
  const [reused, fresh] = [wider, undefined].map((known) => new Costs(basis, [150_000, 400_000], known).curve({}).usd);
  expect(reused).toEqual(fresh.map((usd) => expect.closeTo(usd, 9)));
});
