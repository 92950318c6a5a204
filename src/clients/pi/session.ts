import { basename } from 'node:path';
import { min } from 'd3-array';
import { maxWindow } from '../../core/replay/profile.js';
import { addInput, newCall, newThread, threadBeside, UNKNOWN_MODEL } from '../../core/trace/draft.js';
import { hashId } from '../../core/trace/hash.js';
import { type Call, type LogKind, PART_OF, type ThreadInfo } from '../../core/trace/trace.js';
import { Conversation } from '../../ingest/conversation.js';
import { type FileContext, timeOf } from '../../ingest/source.js';
import { canonicalModel } from '../../pricing/model-id.js';
import { entryOf } from '../../support/collections.js';
import { type JsonObject, objectOf, stringOf } from '../../support/json.js';
import { contentOf, type Entry, idOfEntry, modelOf, piTokens } from './entries.js';
import { PI } from './profile.js';

export const PI_SESSION: LogKind = { client: 'pi', name: 'pi session', rank: 4 };
/** A branch repeats this many of the calls before it, which keeps a bushy tree from taking the square of its size. */
const MOST_SHARED_CALLS = 500;
/** The client's own compaction starts as a turn ends, and is over by now. A person's waits for them to type it. */
const PROMPT_SECONDS = 120;
const NEAR_SHARE = 0.9;

/** One session file: a tree of entries, each path through which is a conversation. */
export class PiSession {
  private readonly context: FileContext;
  private readonly info: ThreadInfo;
  private readonly entries = new Map<unknown, Entry>();
  private readonly beside: Record<'warming' | 'side', Call[]> = { warming: [], side: [] };
  private last: Entry | undefined;
  private lastModel = UNKNOWN_MODEL;

  constructor(header: JsonObject, context: FileContext) {
    this.context = context;
    const sessionName = stringOf(header.id) ?? basename(context.path);
    this.info = { ...newThread('main', PI_SESSION, hashId(sessionName)), sessionName, project: stringOf(header.cwd) };
  }

  add(record: JsonObject): void {
    // The first format has no tree, and an entry whose parent was lost to a broken line follows the one before.
    const parent = record.parentId === null ? undefined : (this.entries.get(record.parentId) ?? this.last);
    const entry: Entry = { parent, seconds: timeOf(record.timestamp), ...contentOf(record) };
    this.entries.set(record.id ?? entry, entry);
    this.last = entry;
    this.lastModel = entry.call?.model ?? this.lastModel;
    const tokens =
      entry.role === 'assistant' || entry.compaction
        ? undefined
        : piTokens(record.usage ?? objectOf(record.message).usage);
    if (!tokens) return;
    // A tool's own calls name no model, and may have been on any.
    const model = record.type === 'branch_summary' ? this.lastModel : modelOf(record);
    this.beside[record.kind === 'cache_warm' ? 'warming' : 'side'].push(
      newCall(model, tokens, entry.seconds, idOfEntry(record)),
    );
  }

  finish(): void {
    const { builder } = this.context;
    const taken = new Set<Entry>();
    for (const leaf of [...this.entries.values()].reverse()) {
      if (!(leaf.call || leaf.compaction) || taken.has(leaf)) continue;
      const path: Entry[] = [];
      for (let entry: Entry | undefined = leaf, shared = 0; entry && shared < MOST_SHARED_CALLS; entry = entry.parent) {
        if (taken.has(entry) && entry.call) shared++;
        path.push(entry);
      }
      this.conversationOf(path.reverse(), taken.size === 0).finish(builder);
      for (const entry of path) taken.add(entry);
    }
    for (const kind of ['warming', 'side'] as const)
      builder.addThread(threadBeside(this.info, kind), this.beside[kind]);
  }

  private conversationOf(path: readonly Entry[], isLatest: boolean): Conversation {
    const conversation = new Conversation({ ...this.info, compactions: [], reads: [] }, this.context.options.sources);
    const { info, calls } = conversation;
    const fileNumbers = new Map<number, number>();
    const inRuns = path.flatMap(({ compaction, parent }) =>
      compaction && parent?.role === 'toolResult' ? compaction.tokensBefore : [],
    );
    const addInstructions = (): void => {
      if (this.context.options.sources)
        addInput(info, calls.length, 'instructions', info.loaded?.[PART_OF.instructions] ?? 0);
    };
    for (const { call, settingName = '', files = [], input, role, loaded, compaction, seconds, parent } of path) {
      if (role === 'user') conversation.endTurn();
      if (input) conversation.addInput(...input);
      if (loaded && calls.length === 0) {
        info.loaded = loaded;
        addInstructions();
      }
      for (const file of files)
        info.reads.push(
          calls.length,
          entryOf(fileNumbers, file, () => fileNumbers.size),
        );
      if (call) conversation.addCall({ ...call }, settingName);
      if (!compaction) continue;
      const { id, summaryCharacters, tokensBefore, request } = compaction;
      const model = calls.at(-1)?.model ?? this.lastModel;
      const waited = seconds - (parent?.seconds ?? seconds);
      const trigger = min([...inRuns, maxWindow(PI, PI.limitOf(canonicalModel(model), undefined))]) ?? 0;
      const manual = parent?.role !== 'toolResult' && waited > PROMPT_SECONDS && tokensBefore < NEAR_SHARE * trigger;
      const durationSeconds =
        waited > 0 && (waited <= PROMPT_SECONDS || parent?.role === 'toolResult') ? waited : undefined;
      conversation.addCompaction(
        { id, time: seconds, manual, summaryCharacters, durationSeconds },
        request && newCall(model, request, seconds, id),
      );
      addInstructions();
    }
    const openSeconds = (this.beside.warming.at(-1)?.time ?? 0) - (calls.at(-1)?.time ?? Infinity);
    if (isLatest && openSeconds > 0) info.openSeconds = openSeconds;
    return conversation;
  }
}
