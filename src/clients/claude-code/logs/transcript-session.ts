import type { TraceBuilder } from '../../../core/trace/builder.js';
import { newThread } from '../../../core/trace/draft.js';
import { hashId } from '../../../core/trace/hash.js';
import { isConversation, type ThreadKind } from '../../../core/trace/trace.js';
import { type Line, timeOf } from '../../../ingest/source.js';
import { promptTokens } from '../../../pricing/tokens.js';
import { entryOf } from '../../../support/collections.js';
import { stringOf } from '../../../support/json.js';
import { TRANSCRIPT } from './kinds.js';
import type { MessageRecord } from './message-record.js';
import { MessageThread } from './messages.js';

export const MAIN = '';

/** Billed calls that the client files as subagents, though they are no conversation of their own. */
function sidechainKind(name: string): ThreadKind {
  if (/^(agent-)?acompact-/.test(name)) return 'summary';
  return /^(agent-)?(aprompt_suggestion|aside_question)-/.test(name) ? 'side' : 'subagent';
}

/** The threads of one session in a transcript. */
export class TranscriptSession {
  name: string | undefined;
  private project: string | undefined;
  private readonly threads = new Map<string, MessageThread>();

  constructor(name: string | undefined) {
    this.name = name;
  }

  threadAt(key: string): MessageThread | undefined {
    return this.threads.get(key);
  }

  threadFor(key: string, line: Line, ownKind?: ThreadKind): MessageThread {
    return entryOf(this.threads, key, () => {
      const kind = ownKind ?? (key === MAIN ? 'main' : sidechainKind(key));
      const info = newThread(kind, TRANSCRIPT);
      info.beginsWithCopy = (!ownKind && !isConversation(info)) || undefined;
      this.project ??= stringOf(line.whole().cwd);
      return new MessageThread(info);
    });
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
      Object.assign(thread.info, { session: hashId(sessionName ?? fileName), sessionName, project });
      thread.finish(builder);
    }
  }
}
