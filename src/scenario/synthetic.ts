import { mean } from 'd3-array';
import { randomExponential, randomLcg, randomLogNormal, randomUniform } from 'd3-random';
import { TYPICAL_WORK } from '../core/replay/profile.js';
import { hashId } from '../core/trace/hash.js';
import {
  emptySteps,
  emptyWorkload,
  MISSED,
  STARTS_TURN,
  type Workload,
  type WorkThread,
  WRITES_5M,
} from '../core/workload/workload.js';
import { identify } from '../pricing/model-id.js';
import { ValueError } from './language/expression.js';
import type { Distribution, WorkloadKeys } from './language/schema.js';

const MAX_CALLS = 10_000_000;
const MAX_THREADS = 200_000;
/** Contexts are held in 32 bits, with room for re-discovery on top. */
const MAX_THREAD_TOKENS = 1e9;
const DRAWS = { fewest: 5, most: 20, callsInAll: 50_000 };

function sampler(distribution: Distribution, random: () => number): () => number {
  if (typeof distribution === 'number') return () => distribution;
  if ('oneOf' in distribution) return () => distribution.oneOf[Math.floor(random() * distribution.oneOf.length)];
  if ('min' in distribution) return randomUniform.source(random)(distribution.min, distribution.max);
  const { mean: average, median } = distribution;
  if (median === undefined) return randomExponential.source(random)(1 / average);
  return randomLogNormal.source(random)(Math.log(median), Math.sqrt(2 * Math.log(average / median)));
}

function meanOf(distribution: Distribution): number {
  if (typeof distribution === 'number') return distribution;
  if ('oneOf' in distribution) return mean(distribution.oneOf) ?? 0;
  return 'min' in distribution ? (distribution.min + distribution.max) / 2 : distribution.mean;
}

function isRandom({ subagents, assume: _, traces: __, ...own }: WorkloadKeys): boolean {
  return (
    Boolean(own.missRate) ||
    [...Object.values(own), ...Object.values(subagents ?? {})].some((value) => typeof value === 'object')
  );
}

export interface Synthetic {
  workload: Workload;
  /** How many times it was drawn. Draw `d` has the sessions from `d × sessions` on. */
  draws: number;
  sessions: number;
}

/** Each key of each thread has its own stream of draws, so changing one key leaves the others' draws alone. */
export function synthesise(config: WorkloadKeys, model: string, sharedPrefixTokens: number): Synthetic {
  const { calls = 1, seed = 1, missRate = 0 } = config;
  const sessions = Math.round(config.sessions ?? 1);
  const main = { ...TYPICAL_WORK.main, ...config };
  const helper = { ...TYPICAL_WORK.subagent, ...config.subagents };
  const perSession = config.subagents ? (helper.perSession ?? 1) : 0;
  const expected = sessions * (meanOf(calls) + meanOf(perSession) * meanOf(helper.calls));
  const usualDraws = Math.min(DRAWS.most, Math.max(DRAWS.fewest, Math.floor(DRAWS.callsInAll / expected)));
  const draws = isRandom(config) ? Math.max(1, Math.round(config.repeats ?? usualDraws)) : 1;
  const tooLarge = new ValueError(
    'the workload is over the limit of 10 million calls or 200,000 threads, repeats included. Make it smaller',
  );
  if (sessions < 1 || meanOf(calls) < 1)
    throw new ValueError('the workload is empty. Give it at least one session of one call');
  if (expected * draws > MAX_CALLS || sessions * draws * (1 + meanOf(perSession)) > MAX_THREADS) throw tooLarge;

  const draw = (distribution: Distribution, stream: string): (() => number) =>
    typeof distribution === 'number'
      ? () => distribution
      : sampler(distribution, randomLcg(hashId(`${seed} ${stream}`) / 2 ** 53));
  const threads: WorkThread[] = [];
  const names: string[] = [];
  let length = 0;
  for (let session = 0; session < sessions * draws; session++) {
    const subagents = Math.round(draw(perSession, `${session} subagents`)());
    for (let i = 0; i <= subagents; i++) {
      const size = Math.max(1, Math.round(draw(i === 0 ? calls : helper.calls, `${session} ${i} calls`)()));
      threads.push({ start: length, end: length + size, session, subagent: i > 0, prefixTokens: 0 });
      names.push(`${session} ${i}`);
      length += size;
      if (length > 2 * MAX_CALLS) throw tooLarge;
    }
  }

  const steps = emptySteps(length);
  for (const [i, thread] of threads.entries()) {
    const own = thread.subagent ? helper : main;
    const [start, growth, output, gap] = (['start', 'growth', 'output', 'gap'] as const).map((key) =>
      draw(own[key], `${names[i]} ${key}`),
    );
    const turn = draw(thread.subagent ? Infinity : main.turn, `${names[i]} turn`);
    const turnGap = config.turnGap === undefined ? undefined : draw(config.turnGap, `${names[i]} turnGap`);
    const chance = draw(missRate > 0 ? { min: 0, max: 1 } : 1, `${names[i]} miss`);
    thread.prefixTokens = Math.round(start());
    if (!thread.subagent) thread.afterEnd = { endsTurn: true, openSeconds: 0 };
    for (let step = thread.start, nextTurn = step, total = 0; step < thread.end; step++) {
      const [startsTurn, isFirst] = [step >= nextTurn, step === thread.start];
      const missed = chance() < missRate && !isFirst;
      const [added, usualGap] = [isFirst ? thread.prefixTokens : Math.round(growth()), gap()];
      if (startsTurn) nextTurn = step + Math.max(1, Math.round(turn()));
      total += added;
      if (total > MAX_THREAD_TOKENS)
        throw new ValueError('one thread grows by over a billion tokens. Use more sessions of fewer calls');
      steps.growth[step] = added;
      steps.output[step] = Math.round(output());
      steps.gapSeconds[step] = startsTurn && turnGap ? turnGap() : usualGap;
      steps.model[step] = thread.subagent && helper.model ? 1 : 0;
      steps.cacheMark[step] = missed ? Math.min(sharedPrefixTokens, thread.prefixTokens) : 0;
      steps.flags[step] = WRITES_5M | (startsTurn ? STARTS_TURN : 0) | (missed ? MISSED : 0);
    }
  }
  const models = [model, ...(helper.model ? [helper.model] : [])].map(identify);
  return {
    workload: { ...emptyWorkload(), steps, threads, models },
    draws,
    sessions,
  };
}
