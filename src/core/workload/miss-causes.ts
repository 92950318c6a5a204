import { group } from 'd3-array';
import { isAtLeast } from '../../support/version.js';
import { commandRuns } from '../trace/command-runs.js';
import type { Mark, MarkKind } from '../trace/marks.js';
import { MISS_REASONS, type Thread, type Trace } from '../trace/trace.js';

export type MissCause =
  'pause' | 'model' | 'tools' | 'system' | 'effort' | 'fast' | 'upgrade' | 'resume' | 'error' | 'unknown';

/** Something in the log that explains a miss at one call. */
export interface Explanation {
  cause: MissCause;
  /** The command that switched the model, or the server or tool that changed the tools. */
  name?: string;
  /** What was done, where one cause can come about in ways that have different remedies. */
  through?: 'command' | 'server tools' | 'tool loaded';
  /** Later versions of the client keep the cache here, starting with this one. */
  fixedIn?: string;
}

export const MODEL_COMMAND = '/model';

/** The version that mends a fault, if the thread ran on an older one. */
function fixFor({ log, version }: Thread, kind: 'resume' | 'tool loaded'): string | undefined {
  const since = log.keepsCacheSince?.[kind];
  return since && version && !isAtLeast(version, since) ? since : undefined;
}

/** Explains misses in one thread. */
export class MissExplainer {
  private readonly marksAt: Map<number, Mark[]> | undefined;
  /** The command that switched the model at a row, on the way there or back. */
  private readonly commandAt = new Map<number, string>();

  constructor(
    private readonly trace: Trace,
    private readonly thread: Thread,
  ) {
    if (!thread.marks) return;
    this.marksAt = group(thread.marks, ({ position }) => thread.start + position);
    for (const { name, start, end, choseModel } of commandRuns(trace.calls, thread))
      if (choseModel) this.commandAt.set(start, name).set(end, name);
  }

  /** All that would have lost the cache between two calls, the surest first. */
  between(previous: number, row: number): Explanation[] {
    const { calls, terms } = this.trace;
    const marks = this.marksAt?.get(row) ?? [];
    const mark = (kind: MarkKind): Mark | undefined => marks.find((one) => one.kind === kind);
    const reason = MISS_REASONS[calls.missReason[row]];
    const isFast = (at: number): boolean => terms[calls.terms[at]].service === 'fast';
    const found: Explanation[] = [];
    const isSwitch = calls.model[previous] !== calls.model[row];
    if (isSwitch || reason === 'model_changed') found.push(this.modelSwitch(row, mark('model') !== undefined));

    // The API names the first part of the prompt that differs, and tools come before the system prompt and messages.
    const sameTools = reason === 'system_changed' || reason === 'messages_changed';
    const [servers, tools, loaded] = [mark('server tools'), mark('tools'), mark('tool loaded')];
    const fixedIn = loaded && fixFor(this.thread, 'tool loaded');
    if (servers && !sameTools) found.push({ cause: 'tools', name: servers.name, through: 'server tools' });
    // Each model has its own tools, prompt, effort and speed, so those change as part of a switch.
    if (!isSwitch) {
      if (loaded && !sameTools && (fixedIn || reason === 'tools_changed'))
        found.push({ cause: 'tools', name: loaded.name, through: 'tool loaded', fixedIn });
      else if (!servers && !sameTools && (tools || reason === 'tools_changed'))
        found.push({ cause: 'tools', name: (tools ?? mark('server'))?.name });
      if (reason === 'system_changed' || (mark('system') && reason !== 'messages_changed'))
        found.push({ cause: 'system' });
      if (mark('effort')) found.push({ cause: 'effort' });
      if (isFast(previous) !== isFast(row)) found.push({ cause: 'fast' });
    }
    if (mark('upgrade')) found.push({ cause: 'upgrade' });
    // These two don't always lose the cache, so they count only where nothing else explains it.
    if (found.length > 0) return found;
    if (mark('resume')) return [{ cause: 'resume', fixedIn: fixFor(this.thread, 'resume') }];
    return mark('error') ? [{ cause: 'error' }] : [];
  }

  private modelSwitch(row: number, wasChosen: boolean): Explanation {
    const name = this.commandAt.get(row);
    if (wasChosen) return { cause: 'model', name: MODEL_COMMAND };
    return name ? { cause: 'model', name, through: 'command' } : { cause: 'model' };
  }
}
