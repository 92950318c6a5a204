import { greatest, least, sum } from 'd3-array';
import { type Draft, newThread } from '../../../core/trace/draft.js';
import { type Call, type Compaction, ENDS_TURN, type ThreadKind } from '../../../core/trace/trace.js';
import { promptTokens } from '../../../pricing/tokens.js';
import { TELEMETRY } from './kinds.js';
import { builtInAgent } from './message-record.js';

interface CallEvent {
  call: Call;
  source: string | undefined;
  prompt: number;
}

export type TelemetryEvent = { milliseconds: number; sequence: number } & (CallEvent | { compaction: Compaction });

interface Chain extends Draft {
  source: string | undefined;
  prompt: number;
}

/** More subagents than this never run at once, and looking further back would only cost time. */
const RECENT_CHAINS = 64;

function kindOf(source: string | undefined): Exclude<ThreadKind, 'warming'> {
  if (source === 'compact') return 'summary';
  if (source === undefined || /^(agent:|hook_agent$)/.test(source)) return 'subagent';
  return /^(repl_main_thread|sdk$)/.test(source) ? 'main' : 'side';
}

const lastContext = ({ calls }: Draft): number => (calls.length > 0 ? promptTokens(calls[calls.length - 1]) : 0);
const newChain = (kind: Exclude<ThreadKind, 'warming'>, source?: string): Chain => ({
  info: newThread(kind, TELEMETRY),
  calls: [],
  source,
  prompt: 0,
});

/** Events don't say which of several subagents made a call, but it reads what its own last call cached. */
function continuedChain(chains: Chain[], { call, source }: CallEvent): Chain | undefined {
  const alike = chains
    .slice(-RECENT_CHAINS)
    .filter((one) => one.source === source && one.calls.at(-1)?.model === call.model);
  const cached = (chain: Chain): number => lastContext(chain) - chain.calls[chain.calls.length - 1].input;
  const grewFrom = alike.filter((chain) => lastContext(chain) < promptTokens(call) && chain.calls.length > 1);
  return (
    alike.findLast((chain) => call.cacheRead > 0 && cached(chain) === call.cacheRead) ??
    alike.findLast((chain) => chain.info.compactions.at(-1)?.position === chain.calls.length) ??
    greatest(grewFrom, lastContext)
  );
}

/** Sorts one session's events into its main thread, its subagents and its other calls. */
export function threadsOfEvents(events: TelemetryEvent[]): Draft[] {
  const single = { main: newChain('main'), summary: newChain('summary'), side: newChain('side') };
  const subagents: Chain[] = [];
  const seen = new Set<number>();
  for (const event of events.sort((a, b) => a.milliseconds - b.milliseconds || a.sequence - b.sequence)) {
    // A collector may deliver a batch twice.
    const id = 'compaction' in event ? event.compaction.id : event.call.id || event.call.requestId;
    if (seen.has(id)) continue;
    seen.add(id);
    if ('compaction' in event) {
      const { preTokens = Infinity } = event.compaction;
      const couldBe = [single.main, ...subagents.slice(-RECENT_CHAINS)];
      const chain = least(couldBe, (one) => Math.abs(preTokens - lastContext(one))) ?? single.main;
      chain.info.compactions.push({ ...event.compaction, position: chain.calls.length });
      continue;
    }
    const kind = kindOf(event.source);
    let chain = kind === 'subagent' ? continuedChain(subagents, event) : single[kind];
    if (!chain) {
      chain = newChain(kind, event.source);
      subagents.push(chain);
    }
    const last = chain.calls.at(-1);
    if (last && event.prompt !== chain.prompt) last.flags |= ENDS_TURN;
    chain.prompt = event.prompt;
    if (event.source === 'sdk') chain.info.headless = true;
    if (kind === 'subagent') chain.info.agentType = builtInAgent(event.source?.replace('agent:builtin:', ''));
    chain.calls.push(event.call);
  }
  // Older clients name no source, and then the busiest chain is the main thread.
  const unnamed = subagents.filter((chain) => chain.source === undefined);
  const busiest = greatest(unnamed, (chain) => sum(chain.calls, promptTokens));
  if (busiest && single.main.calls.length === 0) busiest.info.kind = 'main';
  return [...Object.values(single), ...subagents];
}
