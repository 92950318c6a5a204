import { basename } from 'node:path';
import { min } from 'd3-array';
import { maxWindow } from '../../core/replay/profile.js';
import { addInput, addRead, newCall, newThread, threadBeside, UNKNOWN_MODEL } from '../../core/trace/draft.js';
import { hashId } from '../../core/trace/hash.js';
import { addMark } from '../../core/trace/marks.js';
import { type Call, type LogKind, PART_OF, type ThreadInfo } from '../../core/trace/trace.js';
import { Conversation } from '../../ingest/conversation.js';
import { type FileContext, timeOf } from '../../ingest/source.js';
import { canonicalModel } from '../../pricing/model-id.js';
import { allTokens } from '../../pricing/tokens.js';
import { type JsonObject, objectOf, stringOf } from '../../support/json.js';
import { contentOf, type Entry, idOfEntry, modelOf, piTokens } from './entries.js';
import { PI } from './profile.js';
import { idOfRunFile, takeChildTotals } from './subagents.js';

export const PI_SESSION: LogKind = { client: 'pi', name: 'pi session', rank: 4 };
/** A branch repeats this many of the calls before it, which keeps a bushy tree from taking the square of its size. */
const MOST_SHARED_CALLS = 500;
/** An automatic compaction ends within this long of the turn. A later one was probably typed by the person. */
const PROMPT_SECONDS = 120;
const NEAR_SHARE = 0.9;

/** One session file: a tree of entries, each path through which is a conversation. */
export class PiSession {
  private readonly info: ThreadInfo;
  private readonly entries = new Map<unknown, Entry>();
  private readonly beside: Record<'warming' | 'side', Call[]> = { warming: [], side: [] };
  private readonly childTotals: { child: number; call: Call }[] = [];
  /** The setting names of the models that answered as themselves, and so are no alias or router. */
  private readonly realModels = new Set<string | undefined>();
  private last: Entry | undefined;
  private lastModel = UNKNOWN_MODEL;

  constructor(
    header: JsonObject,
    private readonly context: FileContext,
  ) {
    const sessionName = stringOf(header.id) ?? basename(context.path);
    this.info = { ...newThread('main', PI_SESSION, hashId(sessionName)), sessionName, project: stringOf(header.cwd) };
    const run = idOfRunFile(context.path);
    if (run) this.info.lineage = [run];
  }

  add(record: JsonObject): void {
    // The first format has no tree, and an entry whose parent was lost to a broken line follows the one before.
    const parent = record.parentId === null ? undefined : (this.entries.get(record.parentId) ?? this.last);
    const entry: Entry = { parent, seconds: timeOf(record.timestamp), ...contentOf(record) };
    this.entries.set(record.id ?? entry, entry);
    this.last = entry;
    this.lastModel = entry.call?.model ?? this.lastModel;
    if (!entry.servedName) this.realModels.add(entry.settingName);
    const tokens =
      entry.role === 'assistant' || entry.compaction
        ? undefined
        : piTokens(record.usage ?? objectOf(record.message).usage);
    if (!tokens) return;
    // Calls made by a tool name no model, and may have used any.
    const model = record.type === 'branch_summary' ? this.lastModel : modelOf(record);
    for (const [i, { child, tokens: part }] of takeChildTotals(objectOf(record.message), tokens).entries()) {
      // With one child this is the whole total, and it keeps the id that exported traces have for it.
      const id = i === 0 && allTokens(tokens) === 0 ? idOfEntry(record) : hashId(`${idOfEntry(record)} ${i}`);
      this.childTotals.push({ child, call: newCall(model, part, entry.seconds, id) });
    }
    if (allTokens(tokens) === 0) return;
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
    for (const { child, call } of this.childTotals)
      builder.addThread({ ...threadBeside(this.info, 'side'), lineage: [this.info.session, child] }, [call]);
  }

  private conversationOf(path: readonly Entry[], isLatest: boolean): Conversation {
    const conversation = new Conversation({ ...this.info, compactions: [], reads: [] }, this.context.options.sources);
    const { info, calls } = conversation;
    const fileNumbers = new Map<number, number>();
    const inRuns = path.flatMap(({ compaction, parent }) =>
      compaction && !compaction.byExtension && parent?.role === 'toolResult' ? compaction.tokensBefore : [],
    );
    const addInstructions = (): void => {
      if (this.context.options.sources)
        addInput(info, calls.length, 'instructions', info.loaded?.[PART_OF.instructions] ?? 0);
    };
    for (const entry of path) {
      const {
        call,
        settingName = '',
        servedName,
        files = [],
        input,
        role,
        loaded,
        compaction,
        seconds,
        parent,
      } = entry;
      if (role === 'user') conversation.endTurn();
      if (input) conversation.addInput(...input);
      if (loaded && calls.length === 0) {
        info.loaded = loaded;
        addInstructions();
      }
      for (const file of files) addRead(info, calls.length, fileNumbers, file);
      // A fallback's window must not be written under the name of the model that it stood in for.
      if (call) conversation.addCall({ ...call }, (this.realModels.has(settingName) && servedName) || settingName);
      if (entry.mark && calls.length > 0) addMark(info, calls.length, entry.mark);
      if (!compaction) continue;
      const { id, summaryCharacters, tokensBefore, request, byExtension } = compaction;
      const model = calls.at(-1)?.model ?? this.lastModel;
      const waited = seconds - (parent?.seconds ?? seconds);
      const trigger = min([...inRuns, maxWindow(PI, PI.limitOf(canonicalModel(model), undefined))]) ?? 0;
      const byHand = parent?.role !== 'toolResult' && waited > PROMPT_SECONDS && tokensBefore < NEAR_SHARE * trigger;
      // An extension's compaction, like a person's, says nothing of the trigger and stays under any window.
      const manual = byHand || byExtension;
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
