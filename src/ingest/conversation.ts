import type { TraceBuilder } from '../core/trace/builder.js';
import { addInput, threadBeside } from '../core/trace/draft.js';
import { type Call, type Compaction, ENDS_TURN, type ThreadInfo } from '../core/trace/trace.js';
import { canonicalModel } from '../pricing/model-id.js';
import { tokensIn } from '../pricing/text-size.js';
import { promptTokens } from '../pricing/tokens.js';
import { sizeHint } from './source.js';

type CompactionFacts = Omit<Compaction, 'position' | 'preTokens' | 'charactersPerToken'>;

/** Builds a thread for a client that logs its conversation in order, with each model under a provider. */
export class Conversation {
  readonly info: ThreadInfo;
  readonly calls: Call[] = [];
  private readonly keepsInputs: boolean;
  private readonly summaries: Call[] = [];
  /** What had come in since the last call, at each compaction. */
  private readonly unsent: number[] = [];
  private pendingCharacters = 0;
  private settingName = '';
  private readonly measured = { characters: 0, tokens: 0 };

  constructor(info: ThreadInfo, keepsInputs = false) {
    this.info = info;
    this.keepsInputs = keepsInputs;
  }

  addCall(call: Call, settingName: string): void {
    const { calls, info, measured } = this;
    const last = info.compactions.at(-1)?.position === calls.length ? undefined : calls.at(-1);
    const tokens = last ? promptTokens(call) - promptTokens(last) - last.output : 0;
    if (tokens > 0 && this.pendingCharacters > 0) {
      measured.characters += this.pendingCharacters;
      measured.tokens += tokens;
    }
    this.pendingCharacters = 0;
    if (call.model !== calls.at(-1)?.model || settingName !== this.settingName)
      info.settingNames = { ...info.settingNames, [canonicalModel(call.model)]: settingName };
    this.settingName = settingName;
    calls.push(call);
  }

  addInput(source: string, characters: number): void {
    this.pendingCharacters += characters;
    if (this.keepsInputs) addInput(this.info, this.calls.length, source, characters);
  }

  endTurn(): void {
    const last = this.calls.at(-1);
    if (last) last.flags |= ENDS_TURN;
  }

  /** A request that was logged takes its compaction's id, which ties the two together. */
  addCompaction(facts: CompactionFacts, request: Call | undefined): void {
    this.info.compactions.push({ ...facts, position: this.calls.length });
    this.unsent.push(this.pendingCharacters);
    if (request) this.summaries.push({ ...request, id: facts.id });
    if (this.keepsInputs) addInput(this.info, this.calls.length, 'summaries', facts.summaryCharacters ?? 0);
  }

  /** The client's own figure for a context at a compaction is a rough estimate, so it is worked out from this thread's tokens. */
  finish(builder: TraceBuilder): void {
    const { info, calls, measured } = this;
    const density = measured.tokens > 0 ? Number((measured.characters / measured.tokens).toFixed(3)) : undefined;
    for (const [i, compaction] of info.compactions.entries()) {
      const last: Call | undefined = calls[compaction.position - 1];
      const unsentTokens = density
        ? Math.round(this.unsent[i] / density)
        : tokensIn(this.unsent[i], 'text', canonicalModel(last?.model ?? ''));
      compaction.preTokens = last && sizeHint(promptTokens(last) + last.output + unsentTokens);
      compaction.charactersPerToken = density || undefined;
    }
    builder.addThread(info, calls);
    builder.addThread(threadBeside(info, 'summary'), this.summaries);
  }
}
