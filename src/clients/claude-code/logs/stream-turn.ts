import { sum } from 'd3-array';
import { type Inheritance, missingFrom, TYPICAL_SUMMARY_OUTPUT } from '../../../core/trace/merge/inherited-totals.js';
import type { Call, RunTotal } from '../../../core/trace/trace.js';
import { canonicalModel } from '../../../pricing/model-id.js';
import { tokensIn } from '../../../pricing/text-size.js';
import { addTokens, noTokens, promptTokens, type Tokens } from '../../../pricing/tokens.js';
import { entryOf } from '../../../support/collections.js';
import type { MessageRecord } from './message-record.js';

const AGENT_TOOLS = ['Task', 'Agent', 'Workflow'];
/** An unlogged call may be this many times as large as the context that was last seen. */
const MOST_GROWTH = 1.5;

export type ModelTotal = Pick<RunTotal, 'model' | 'tokens' | 'webSearches'>;

const sumOf = (calls: Call[]): Tokens => calls.reduce((total, call) => addTokens(total, call), noTokens());

/**
 * What a stream shows between two results. After `--resume`, `--continue` or `--fork-session`, a result's
 * `modelUsage` includes the earlier runs. No record says so, so it is inferred from what this turn can't account for.
 */
export class StreamTurn {
  firstCallId = 0;
  private readonly mainCalls: Call[] = [];
  private readonly subagentCalls = new Map<string, Call[]>();
  /** By model. Subagents' output is in no count but the total, so it is estimated from the size of their answers. */
  private readonly logged = new Map<string, { calls: Call[]; subagentOutput: number }>();
  private readonly compactedTokens: number[] = [];
  private readonly agentsStarted = new Set<number>();
  private readonly searches = new Set<number>();

  /** `call` is given with a message's first record. */
  addMessage({ model, blocks, complete }: MessageRecord, call: Call | undefined, subagent: string | undefined): void {
    const logged = entryOf(this.logged, canonicalModel(model), () => ({ calls: [], subagentOutput: 0 }));
    for (const { tool, id, bytes } of blocks) {
      if (tool && AGENT_TOOLS.includes(tool)) this.agentsStarted.add(id);
      if (tool === 'WebSearch') this.searches.add(id);
      if (subagent && !complete) logged.subagentOutput += tokensIn(bytes, 'answer', model);
    }
    if (!call) return;
    this.firstCallId ||= call.id;
    logged.calls.push(call);
    (subagent ? entryOf(this.subagentCalls, subagent, () => []) : this.mainCalls).push(call);
  }

  addCompaction(preTokens: number | undefined): void {
    this.compactedTokens.push(preTokens ?? promptTokens(this.mainCalls.at(-1) ?? noTokens()));
  }

  loggedPromptTokens(model: string): number {
    return sum(this.logged.get(model)?.calls ?? [], promptTokens);
  }

  /** For each model's total. `mainUsage` is the result's `usage`, which covers only this turn's main thread. */
  inheritances(totals: ModelTotal[], mainUsage: Tokens): Inheritance[] {
    const lastCall = this.mainCalls.at(-1);
    const largest = totals.toSorted((a, b) => promptTokens(b.tokens) - promptTokens(a.tokens))[0];
    const mainModel = lastCall ? canonicalModel(lastCall.model) : largest?.model;
    // Some gateways log no input for the main thread. Calls that have some are then subagents', though not marked so.
    const logsInput = this.mainCalls.every((call) => promptTokens(call) > 0);
    const unloggedMain = logsInput ? missingFrom(sumOf(this.mainCalls), mainUsage) : mainUsage;
    const unexplained = totals.map(({ model, tokens }) => {
      const explained = sumOf(this.logged.get(model)?.calls ?? []);
      return missingFrom(model === mainModel ? addTokens(explained, unloggedMain) : explained, tokens);
    });

    // Side calls, such as for a title or a fetched page, use Haiku or no cache. A conversation is cached if it can be.
    const usesCache = totals.some(({ tokens }) => promptTokens(tokens) > tokens.input);
    const gaps = totals.map(({ model }, i) => {
      if (model !== mainModel && model.includes('haiku')) return 0;
      return promptTokens(unexplained[i]) - (usesCache ? unexplained[i].input : 0);
    });
    const slackTokens = MOST_GROWTH * this.mostUnloggedTokens();
    // An earlier run sent most of this one's first prompt at least once.
    const firstPrompt =
      promptTokens(this.mainCalls[0] ?? noTokens()) || promptTokens(mainUsage) / this.mainCalls.length;
    const isResumed = this.showsAllThreads() && sum(gaps) > slackTokens + (firstPrompt || 0) / 2;

    const widest = gaps.indexOf(Math.max(...gaps));
    return totals.map(({ model, webSearches }, i) => {
      const spentHere = { ...noTokens(), output: this.logged.get(model)?.subagentOutput ?? 0 };
      if (model === mainModel) {
        spentHere[usesCache ? 'cacheRead' : 'input'] = sum(this.compactedTokens);
        spentHere.output += this.compactedTokens.length * TYPICAL_SUMMARY_OUTPUT;
      }
      const estimate = {
        tokens: missingFrom(spentHere, unexplained[i]),
        webSearches: Math.max(0, webSearches - this.searches.size),
      };
      const slack = isResumed ? slackTokens + promptTokens(unexplained[i]) - gaps[i] : 0;
      return {
        unexplained: unexplained[i],
        estimate: isResumed ? estimate : undefined,
        slackTokens: i === widest ? slack : undefined,
      };
    });
  }

  /** A stream leaves out summary requests, and may leave out a subagent's last call, which uses no tool. */
  private mostUnloggedTokens(): number {
    return (
      sum(this.compactedTokens) + sum(this.subagentCalls.values(), (calls) => promptTokens(calls[calls.length - 1]))
    );
  }

  /** A thread that is not in the log could have spent any amount. */
  private showsAllThreads(): boolean {
    const showsMain = this.mainCalls.length > 0 || this.compactedTokens.length > 0;
    return showsMain && this.agentsStarted.size <= this.subagentCalls.size;
  }
}
