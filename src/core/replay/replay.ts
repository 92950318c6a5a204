import { group } from 'd3-array';
import { identify } from '../../pricing/model-id.js';
import { promptTokens } from '../../pricing/tokens.js';
import { InputError } from '../../support/errors.js';
import type { FixedCall, Workload, WorkThread } from '../workload/workload.js';
import { Engine } from './engine/engine.js';
import type { ReplayRules } from './rules.js';
import { addTally, type Bill, CAUSE, COUNTER, Ledger, type Tally, tallyTokens } from './tally.js';

const TO_SUPPLY: Record<keyof Workload['knows'], string> = {
  gaps: 'the time between calls. Supply it as workload.assume.gap, such as "30 s"',
  turns: 'where turns end, and so which tokens are tool results. Supply it as workload.assume.turn, such as "8 calls"',
};

export function requireKnown(workload: Workload, need: keyof Workload['knows'], asker: string): void {
  if (!workload.knows[need]) throw new InputError(`${asker} needs data that these traces lack: ${TO_SUPPLY[need]}.`);
}

/** The work as the policies leave it, and a ledger with room for every model that it may bill. */
export function prepare(original: Workload, rules: ReplayRules): { workload: Workload; ledger: Ledger } {
  let workload = original;
  for (const policy of rules.policies) {
    for (const need of policy.needs ?? []) requireKnown(workload, need, `The ${policy.name} policy`);
    workload = policy.transform?.(workload, rules.assumptions) ?? workload;
  }
  const { summaryModel } = rules.assumptions;
  const models = summaryModel ? [...workload.models, identify(summaryModel)] : workload.models;
  return { workload, ledger: new Ledger(models, rules.prices, rules.profile) };
}

export function tallyFixedCalls(calls: readonly FixedCall[], ledger: Ledger, tally: Tally): Tally {
  for (const { model, tokens, webSearches = 0 } of calls) {
    tally[COUNTER.webSearches] += webSearches;
    tallyTokens(tally, ledger.slot(model, promptTokens(tokens)) + CAUSE.sideCalls, tokens);
  }
  return tally;
}

/** What the work costs under some rules. */
export function replay(original: Workload, rules: ReplayRules): Bill {
  const { workload, ledger } = prepare(original, rules);
  const engine = new Engine(workload, rules, ledger);
  const tally = tallyFixedCalls(workload.fixedCalls, ledger, ledger.newTally());
  for (const thread of workload.threads) engine.replay(thread, tally);
  return ledger.bill(tally);
}

/** Replays and prices each session apart. */
export function replaySessions(
  original: Workload,
  rules: ReplayRules,
  visit: (bill: Bill, session: number) => void,
): { ledger: Ledger; total: Tally } {
  const { workload, ledger } = prepare(original, rules);
  const engine = new Engine(workload, rules, ledger);
  const [tally, total] = [ledger.newTally(), ledger.newTally()];
  const fixedCalls = group(workload.fixedCalls, (call) => call.session);
  const close = (session: number): void => {
    tallyFixedCalls(fixedCalls.get(session) ?? [], ledger, tally);
    fixedCalls.delete(session);
    visit(ledger.bill(tally), session);
    addTally(total, tally);
    tally.fill(0);
  };
  for (const [i, thread] of workload.threads.entries()) {
    engine.replay(thread, tally);
    if (workload.threads[i + 1]?.session !== thread.session) close(thread.session);
  }
  for (const session of [...fixedCalls.keys()]) close(session);
  return { ledger, total };
}

/** The context of each of a thread's calls. */
export function contextsOf(
  original: Workload,
  rules: ReplayRules,
  thread: WorkThread,
): { call: number; tokens: number }[] {
  const { workload, ledger } = prepare({ ...original, threads: [thread] }, rules);
  const [prepared] = workload.threads;
  const engine = new Engine(workload, rules, ledger);
  const contexts: { call: number; tokens: number }[] = [];
  engine.replay(prepared, ledger.newTally(), () =>
    contexts.push({ call: engine.step - prepared.start, tokens: engine.tokens }),
  );
  return contexts;
}
