import { at, rollout } from './logs.js';

export const epochAt = (seconds) => Date.parse(at(seconds)) / 1000;

/** A rollout whose calls each come with `limits`, the client's `rate_limits`. */
export function meteredRollout(id, calls, options) {
  return rollout(id, calls, options).map((line, i) =>
    i < 2 ? line : { ...line, payload: { ...line.payload, rate_limits: calls[i - 2].limits } },
  );
}

export const meter = (percent, resetSeconds, minutes = 300) => ({
  used_percent: percent,
  window_minutes: minutes,
  resets_at: epochAt(resetSeconds),
});

function randomFrom(seed) {
  let state = seed >>> 0;
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
}

/**
 * One session a day on gpt-5.5, whose output costs six times its input. `rulesOn(day)` gives the meters' `readWeight`,
 * the `size` of a five-hour point in new tokens, and the share of a point used `elsewhere` with each call. The weekly
 * meter is ten times as large, and rose by `overnight` points before the session.
 * `spoil` may change each call's limits.
 */
export function meteredHistory(seed, { days = 16, rulesOn, spoil = (limits) => limits, name = 't', offset = 0 }) {
  const random = randomFrom(seed);
  const files = {};
  let [weekPoints, loggedPoints] = [0, 0];
  for (let day = 0; day < days; day++) {
    const { readWeight, size = 60_000, elsewhere = 0, overnight = 0, plan = 'plus' } = rulesOn(day);
    const start = day * 86_400 + offset;
    let [points, context, growth] = [0, 0, 0];
    if (day % 7 === 0) weekPoints = 0;
    weekPoints += overnight;
    const calls = [];
    for (let i = 0; i < 100 && points < 85; i++) {
      if (i % 10 === 0) growth = 500 + Math.round(3000 * random());
      const cached = random() < 0.03 ? 0 : context;
      context += i === 0 ? 10_000 : growth;
      const logged = (context - cached + readWeight * cached + 6 * 400) / size;
      const rise = logged + 2 * elsewhere * random();
      [points, weekPoints, loggedPoints] = [points + rise, weekPoints + rise / 10, loggedPoints + logged];
      const limits = {
        primary: meter(Math.floor(points), start + 18_000),
        secondary: meter(Math.floor(weekPoints), (day - (day % 7) + 7) * 86_400 + offset, 10_080),
        plan_type: plan,
      };
      calls.push({ seconds: start + 10 + 20 * i, input: context, cached, output: 400, limits: spoil(limits, random) });
    }
    const meta = { cwd: `/work/${day % 2 ? 'odd' : 'even'}` };
    files[`logs/rollout-${name}${day}.jsonl`] = meteredRollout(`${name}${day}`, calls, { meta });
  }
  return { files, loggedPoints };
}
