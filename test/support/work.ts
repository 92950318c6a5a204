import { CLAUDE_CODE } from '../../src/clients/claude-code/profile.js';
import { historyFacts } from '../../src/core/audit/history.js';
import { periodOf } from '../../src/core/audit/period.js';
import { calibrateWork } from '../../src/core/calibrate/work.js';
import { PeriodBills } from '../../src/core/plan/bills.js';
import { basisFor } from '../../src/core/plan/choice/basis.js';
import { searchFor } from '../../src/core/plan/choice/search.js';
import { leverNamesFor } from '../../src/core/plan/levers/index.js';
import { personOf } from '../../src/core/plan/person.js';
import { recommend } from '../../src/core/plan/recommend.js';
import { planOf } from '../../src/core/plan/recommendation.js';
import { TraceBuilder } from '../../src/core/trace/builder.js';
import { newCall, newThread } from '../../src/core/trace/draft.js';
import { EDITS, ENDS_TURN } from '../../src/core/trace/trace.js';
import { completeRates } from '../../src/pricing/model-price.js';

export const OPUS = 'claude-opus-5-6';
export const SONNET = 'claude-sonnet-5-6';
export const HAIKU = 'claude-haiku-5-5';
export const NO_REDISCOVERY = { tokens: 0, calls: 0 };
export const LOG = { name: 'claude-code', client: 'claude-code', rank: 0 };
export const FIRST_DAY = Date.UTC(2026, 10, 1) / 1000;
export const DAY = 86_400;

const INPUT_RATES = { 'claude-fable': 20, 'claude-opus': 10, 'claude-sonnet': 5, 'claude-haiku': 1, gpt: 10 };

/** Round rates. Opus costs $10 a million tokens of input, $1 to read, $12.50 or $20 to write and $50 of output. */
export const PRICES = {
  webSearchUsd: 0.01,
  priceOf({ model, service }) {
    const rate = Object.entries(INPUT_RATES).find(([family]) => model.startsWith(family))?.[1];
    const input = service === 'fast' ? 2 * rate : rate;
    return input ? { tiers: [{ aboveTokens: 0, rates: completeRates({ input, output: 5 * input }) }] } : undefined;
  },
};

const eachOf = (value) => (typeof value === 'function' ? value : () => value);

/**
 * A thread as Claude Code would run it under a window. A compaction lands on the prefix, of which 10k is still
 * cached, a 5k summary and the last round. `lost` calls follow it, which do no work and add 1,500 tokens each.
 * Most options are a value, or a function of the step.
 */
export function thread(options = {}) {
  const { calls: count = 300, window = 1e6, prefix = 20_000, ttl = 3600, day = 0, session = day, lost = 0 } = options;
  const { kind = 'main', log = LOG, info: more, reserve = 33_000, compaction = {} } = options;
  const [growth, gap, model, edits, endsTurn, file, output] = Object.entries({
    growth: 2000,
    gap: 10,
    model: OPUS,
    edits: false,
    endsTurn: false,
    file: undefined,
    output: 100,
  }).map(([name, usual]) => eachOf(options[name] ?? usual));
  const info = { ...newThread(kind, log, session + 1), ...more };
  const calls = [];
  let [context, cached, time] = [prefix, 0, FIRST_DAY + day * DAY];
  const call = (step, added, pause, flags = 0) => {
    const tokens = { input: 0, cacheRead: cached, cacheWrite5m: 0, cacheWrite1h: 0, output: output(step) };
    tokens[ttl === 0 ? 'input' : ttl > 300 ? 'cacheWrite1h' : 'cacheWrite5m'] = context - cached;
    calls.push({ ...newCall(model(step), tokens, time, 0), flags, tools: 1 });
    time += pause;
    cached = pause > (ttl || 300) ? 0 : context;
    context += added;
  };
  for (let step = 0; step < count; step++) {
    if (file(step) !== undefined) info.reads.push(calls.length, file(step));
    call(step, growth(step), gap(step), (edits(step) ? EDITS : 0) | (endsTurn(step) ? ENDS_TURN : 0));
    if (context < window - reserve || step === count - 1) continue;
    time += 60;
    const own = { id: 0, position: calls.length, time, manual: false, preTokens: context, durationSeconds: 60 };
    info.compactions.push({ ...own, ...eachOf(compaction)(info.compactions.length) });
    [context, cached] = [prefix + 5000 + growth(step), 10_000];
    for (let i = 0; i < lost; i++) call(step, 1500, 5);
  }
  return { info, calls };
}

/** Sessions of different lengths on successive days. */
export const sessions = (count, options = {}) =>
  Array.from({ length: count }, (_, i) => thread({ calls: 220 + 17 * i, day: i, ...eachOf(options)(i) }));

export function traceFrom(...threads) {
  const builder = new TraceBuilder();
  const inOrder = threads.flat().sort((a, b) => a.info.session - b.info.session);
  for (const { info, calls } of inOrder) builder.addThread(info, calls);
  return builder.snapshot();
}

export const workFrom = (threads, choices = {}) =>
  calibrateWork(traceFrom(threads), { profile: CLAUDE_CODE, prices: PRICES, ...choices });

/** Settings that give one config for every model. */
export const settingsOf = (config, more) => ({
  namedModel: config.model,
  configFor: () => config,
  projectWindow: () => undefined,
  instructionTokens: () => undefined,
  originOf: () => undefined,
  settingName: (model) => model,
  ...more,
});

export function personFrom(threads, { config = {}, instructionTokens, ...more } = {}) {
  const trace = traceFrom(threads);
  const settings = settingsOf(config, { instructionTokens: () => instructionTokens });
  return personOf(trace, {
    profile: CLAUDE_CODE,
    prices: PRICES,
    model: OPUS,
    period: periodOf(trace),
    settings,
    ...more,
  });
}

export const basisOf = (person) => basisFor(person, person.models[0]);

/** The recommendation for a person or a team, with the search and the bills behind it. */
export function adviceFor(people, options = {}) {
  const everyone = [people].flat();
  const [advice] = recommend(
    everyone,
    { history: historyFacts(everyone[0].billed.trace, PRICES) },
    { billing: 'api', ...options },
  );
  const levers = leverNamesFor(everyone[0].work.profile, options.levers);
  const search = searchFor(everyone.map(basisOf), { levers });
  const { window: _, ...changed } = planOf(advice);
  return { ...advice, search, changed, costs: search.costsByPerson[0], bills: new PeriodBills(everyone) };
}
