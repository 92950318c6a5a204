import type { TraceBuilder } from '../../../core/trace/builder.js';
import { newThread } from '../../../core/trace/draft.js';
import { hashId } from '../../../core/trace/hash.js';
import { isConversation, type ThreadKind } from '../../../core/trace/trace.js';
import { epochSeconds, timeOf, versionOf } from '../../../ingest/source.js';
import { promptTokens } from '../../../pricing/tokens.js';
import { entryOf } from '../../../support/collections.js';
import { type JsonObject, stringOf } from '../../../support/json.js';
import { DAY_SECONDS } from '../../../support/time.js';
import { isAtLeast } from '../../../support/version.js';
import { CacheMarks } from './cache-marks.js';
import { ContextInputs } from './context-inputs.js';
import { FixedContext } from './fixed-context.js';
import { TRANSCRIPT } from './kinds.js';
import { builtInAgent, type MessageRecord } from './message-record.js';
import { MessageThread } from './messages.js';

export const MAIN = '';
/** The first version seen to mark a clean exit. A session from an earlier one is taken to have been closed. */
const MARKS_EXITS_FROM = '2.1.358';
const LEFT_OPEN_SECONDS = DAY_SECONDS;

/** Billed calls that the client files as subagents, though they are not conversations. */
function sidechainKind(name: string): ThreadKind {
  if (/^(agent-)?acompact-/.test(name)) return 'summary';
  return /^(agent-)?(aprompt_suggestion|aside_question)-/.test(name) ? 'side' : 'subagent';
}

export class TranscriptThread extends MessageThread {
  readonly fixed = new FixedContext();
  readonly inputs = new ContextInputs(this);
  readonly marks = new CacheMarks(this);
}

/** The threads of one session in a transcript. */
export class TranscriptSession {
  private project: string | undefined;
  private readonly threads = new Map<string, TranscriptThread>();
  private exit: { calls: number; time: number } | undefined;

  constructor(public name: string | undefined) {}

  threadFor(key: string, givenKind?: ThreadKind): TranscriptThread {
    return entryOf(this.threads, key, () => {
      const info = newThread(givenKind ?? (key === MAIN ? 'main' : sidechainKind(key)), TRANSCRIPT);
      info.beginsWithCopy = (!givenKind && !isConversation(info)) || undefined;
      return new TranscriptThread(info);
    });
  }

  knownThread(key: string): TranscriptThread | undefined {
    return this.threads.get(key);
  }

  /** Takes what is the same on every record of a thread from one of them. */
  describe({ info }: TranscriptThread, { cwd, version, entrypoint, attributionAgent }: JsonObject): void {
    this.project ??= stringOf(cwd);
    info.version = versionOf(version);
    info.headless = stringOf(entrypoint)?.startsWith('sdk-') || undefined;
    const agent = stringOf(attributionAgent)?.slice(0, 200);
    if (info.kind === 'subagent') info.agentType = builtInAgent(agent) ?? (agent && `agent:${agent}`);
  }

  noteExit({ startTime, totalDuration }: JsonObject): void {
    this.exit = { calls: this.threadFor(MAIN).length, time: epochSeconds(Number(startTime) + Number(totalDuration)) };
  }

  /** Whether a call under another id carries on one of these threads, as after a resume. */
  isContinuedBy(key: string, { tokens, timestamp }: MessageRecord): boolean {
    const thread = this.threads.get(key);
    const last = thread?.lastCall;
    if (!thread || !last) return true;
    const justCompacted = thread.info.compactions.at(-1)?.position === thread.length;
    return timeOf(timestamp) >= last.time && (justCompacted || promptTokens(tokens) >= promptTokens(last));
  }

  finish(builder: TraceBuilder, fileName: string): void {
    const { name: sessionName, project } = this;
    for (const thread of this.threads.values()) {
      Object.assign(thread.info, {
        session: hashId(sessionName ?? fileName),
        sessionName,
        project,
        loaded: thread.fixed.loaded,
      });
      if (thread.info.kind === 'main' && !thread.info.headless) thread.info.openSeconds = this.openSecondsAfter(thread);
      thread.finish(builder);
    }
  }

  private openSecondsAfter({ info, length, lastCall }: TranscriptThread): number | undefined {
    if (this.exit?.calls !== length) return isAtLeast(info.version, MARKS_EXITS_FROM) ? LEFT_OPEN_SECONDS : undefined;
    // Whole minutes say enough, and nothing of when the person left.
    const seconds = lastCall?.time ? 60 * Math.floor((this.exit.time - lastCall.time) / 60) : 0;
    return seconds > 0 ? Math.min(seconds, LEFT_OPEN_SECONDS) : undefined;
  }
}
