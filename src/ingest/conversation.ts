import type { TraceBuilder } from '../core/trace/builder.js';
import { addInput, threadBeside } from '../core/trace/draft.js';
import { type Call, type Compaction, ENDS_TURN, type ThreadInfo } from '../core/trace/trace.js';
import { canonicalModel } from '../pricing/model-id.js';
import { tokensIn } from '../pricing/text-size.js';
import { promptTokens } from '../pricing/tokens.js';
import { DensityMeter } from './density-meter.js';
import { sizeHint } from './source.js';

type CompactionFacts = Omit<Compaction, 'position' | 'preTokens' | 'charactersPerToken'>;

/** Builds a thread for a client that logs its conversation in order, with each model under a provider. */
export class Conversation {
  readonly calls: Call[] = [];
  private readonly summaries: Call[] = [];
  /** What had come in since the last call, at each compaction. */
  private readonly unsent: number[] = [];
  private settingName = '';
  private readonly meter = new DensityMeter();

  constructor(
    readonly info: ThreadInfo,
    private readonly keepsInputs = false,
  ) {}

  addCall(call: Call, settingName: string): void {
    const { calls, info } = this;
    const last = info.compactions.at(-1)?.position === calls.length ? undefined : calls.at(-1);
    this.meter.addCall(call, last);
    if (call.model !== calls.at(-1)?.model || settingName !== this.settingName)
      info.settingNames = { ...info.settingNames, [canonicalModel(call.model)]: settingName };
    this.settingName = settingName;
    calls.push(call);
  }

  addInput(source: string, characters: number): void {
    this.meter.pendingCharacters += characters;
    if (this.keepsInputs) addInput(this.info, this.calls.length, source, characters);
  }

  endTurn(): void {
    const last = this.calls.at(-1);
    if (last) last.flags |= ENDS_TURN;
  }

  /** A request that was logged takes its compaction's id, which ties the two together. */
  addCompaction(facts: CompactionFacts, request: Call | undefined): void {
    this.info.compactions.push({ ...facts, position: this.calls.length });
    this.unsent.push(this.meter.pendingCharacters);
    if (request) this.summaries.push({ ...request, id: facts.id });
    if (this.keepsInputs) addInput(this.info, this.calls.length, 'summaries', facts.summaryCharacters ?? 0);
  }

  /** The client only estimates the context's size at a compaction, so work the size out from this thread's tokens. */
  finish(builder: TraceBuilder): void {
    const { info, calls } = this;
    const density = this.meter.charactersPerToken;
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
