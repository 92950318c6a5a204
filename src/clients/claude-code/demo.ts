import { randomExponential, randomLcg, randomLogNormal } from 'd3-random';
import { TraceBuilder } from '../../core/trace/builder.js';
import { type Draft, newCall, newThread, threadBeside } from '../../core/trace/draft.js';
import { hashId } from '../../core/trace/hash.js';
import { assemble } from '../../core/trace/merge/assemble.js';
import { ENDS_TURN, MISS_REASONS, type ThreadKind, type Trace } from '../../core/trace/trace.js';
import { DAY_SECONDS } from '../../support/time.js';
import { DemoDetails } from './demo-details.js';
import { TRANSCRIPT } from './logs/kinds.js';

const MODEL = 'claude-opus-5-6';
const FIRST_DAY_SECONDS = Date.UTC(2026, 11, 1) / 1000;
const DAYS = 31;
const TRIGGER_TOKENS = 367_000;
const SHARED_PREFIX_TOKENS = 17_000;
const REREAD_CALLS = 6;

/** Logs the way Claude Code would on its default window, with sizes and gaps like those of public histories. */
class DemoWriter {
  readonly builder = new TraceBuilder();
  readonly random = randomLcg(0.2027);
  private readonly logNormal = randomLogNormal.source(this.random);
  private readonly details = new DemoDetails();
  private serial = 0;

  around(median: number, spread: number): number {
    return Math.round(this.logNormal(Math.log(median), spread)());
  }

  addSession(startSeconds: number): void {
    const session = this.nextId();
    this.details.startSession();
    const length = Math.min(900, 8 + this.around(90, 1));
    this.addThread('main', session, startSeconds, length);
    const subagents = Math.floor(randomExponential.source(this.random)(120 / length)());
    for (let i = 1; i <= subagents; i++)
      this.addThread('subagent', session, startSeconds + i * 600, 4 + this.around(14, 0.6));
  }

  private nextId(): number {
    return hashId(`demo ${this.serial++}`);
  }

  private addThread(kind: ThreadKind, session: number, startSeconds: number, length: number): void {
    const isMain = kind === 'main';
    const draft: Draft = { info: newThread(kind, TRANSCRIPT, session), calls: [] };
    this.details.open(draft.info);
    const prefix = this.around(isMain ? 33_000 : 17_000, 0.05);
    let [time, context, cached, files, rereadsLeft] = [startSeconds, prefix, isMain ? SHARED_PREFIX_TOKENS : 0, 0, 0];
    while (draft.calls.length < length) {
      const output = Math.min(12_000, this.around(380, 1.1));
      const write = context - cached - 2;
      const tokens = {
        input: 2,
        cacheRead: cached,
        cacheWrite5m: isMain ? 0 : write,
        cacheWrite1h: isMain ? write : 0,
        output,
      };
      const call = newCall(MODEL, tokens, time, this.nextId());
      const rereads = rereadsLeft-- > 0;
      const endsTurn = isMain && !rereads && this.random() < 0.1;
      const gap = endsTurn ? Math.min(DAY_SECONDS / 2, this.around(170, 1.8)) : 1 + this.around(8, 0.9);
      const growth = output + Math.min(25_000, this.around(rereads ? 1500 : isMain ? 330 : 1300, rereads ? 0.4 : 1.3));
      if (cached === SHARED_PREFIX_TOKENS && draft.calls.length > 0)
        call.missReason = MISS_REASONS.indexOf('tools_changed');
      if (endsTurn) call.flags |= ENDS_TURN;
      else call.tools = 1;
      if (rereads) draft.info.reads.push(draft.calls.length, rereadsLeft);
      else if (!endsTurn && this.random() < 0.2) draft.info.reads.push(draft.calls.length, files++);
      draft.calls.push(call);
      this.details.answer(draft, growth - output);

      time += gap;
      cached = gap > (isMain ? 3600 : 300) ? 0 : isMain && this.random() < 0.005 ? SHARED_PREFIX_TOKENS : context - 2;
      if (context + growth < TRIGGER_TOKENS) context += growth;
      else {
        time += this.addCompaction(draft, time, context + growth, cached);
        this.details.sendFixedParts(draft.info, draft.calls.length);
        [context, cached, rereadsLeft] = [
          prefix + this.around(7000, 0.2) + growth,
          SHARED_PREFIX_TOKENS - 1,
          REREAD_CALLS,
        ];
      }
    }
    this.builder.addThread(draft.info, draft.calls);
  }

  /** Returns how long it took. */
  private addCompaction({ info, calls }: Draft, startSeconds: number, preTokens: number, cached: number): number {
    const durationSeconds = this.around(102, 0.2);
    const time = startSeconds + durationSeconds;
    const tokens = {
      input: 1500,
      cacheRead: cached,
      cacheWrite5m: preTokens - cached,
      cacheWrite1h: 0,
      output: this.around(9000, 0.2),
    };
    this.builder.addThread(threadBeside(info, 'summary'), [newCall(MODEL, tokens, time, this.nextId())]);
    info.compactions.push({
      id: this.nextId(),
      position: calls.length,
      time,
      manual: false,
      preTokens,
      durationSeconds,
      version: '2.1.358',
    });
    return durationSeconds;
  }
}

/** A seeded month of synthetic work. */
export function demoTrace(): Trace {
  const writer = new DemoWriter();
  for (let day = 0; day < DAYS; day++) {
    const start = FIRST_DAY_SECONDS + day * DAY_SECONDS;
    const isWeekend = new Date(start * 1000).getUTCDay() % 6 === 0;
    const sessions = Math.floor(writer.random() * 4) + (isWeekend ? -2 : 3);
    for (let i = 0; i < sessions; i++) writer.addSession(start + 3600 * (8 + 1.5 * i));
  }
  writer.builder.synthetic = true;
  return assemble(writer.builder);
}
