import { groups, sum } from 'd3-array';
import type { Audit } from '../../core/audit/audit.js';
import type { MissKind, MissRow } from '../../core/audit/misses.js';
import { type MissCause, MODEL_COMMAND } from '../../core/workload/miss-causes.js';
import { formatUsd } from '../../support/format.js';
import { type Block, textBlock } from '../model.js';

const CAUSES: Record<MissCause, [label: string, advice: string]> = {
  pause: ['a pause', 'Compact or start a new session before a long break, so that less is written again.'],
  model: [
    'a change of model',
    'Each model has its own cache, so choose one when the session starts, or just after a compaction.',
  ],
  tools: ['a change of tools', 'Settle which servers, plugins and denied tools you want before the session starts.'],
  system: ['a new system prompt', 'Change the output style, or anything else in the system prompt, between sessions.'],
  effort: ['a change of effort', 'Choose the effort when the session starts, or just after a compaction.'],
  fast: ['fast mode on or off', 'Turn fast mode on when the session starts, and leave it on.'],
  upgrade: ['a new client version', 'Finish or compact a long session before you upgrade the client.'],
  resume: ['resuming a session', 'Keep one process running, and do not resume the session for each prompt.'],
  error: ['a failed or stopped request', 'You can do little about these, though a smaller window makes each cheaper.'],
  unknown: ['no cause in the logs', 'The logs do not say what to change, though a smaller window makes each cheaper.'],
};

/** A cause as a phrase. A server's or tool's name goes after it. */
function phraseOf({ cause, name, through, hint }: MissKind): string {
  if (through === 'command') return `${name ?? 'a command'} switching model`;
  if (name === MODEL_COMMAND) return `switching with ${name}`;
  if (through) return through === 'tool loaded' ? 'loading a tool' : 'a change of MCP servers';
  if (hint) return hint === 'random' ? "no cause, on OpenAI's cache" : 'earlier messages changed';
  return CAUSES[cause][0];
}

export function missText(kind: MissKind): string {
  return kind.cause === 'tools' && kind.name ? `${phraseOf(kind)}: ${kind.name}` : phraseOf(kind);
}

/** One sentence on what to do about a row. */
export function missAdvice({ cause, through, hint, fixedIn, needsUpgrade }: MissRow): string {
  if (fixedIn)
    return needsUpgrade
      ? `Upgrade the client, which keeps the cache here from version ${fixedIn}.`
      : 'There is nothing to do, since the version that you now run keeps the cache here.';
  if (through === 'command')
    return 'Delete the "model:" line from its frontmatter, if --levers command-model shows a saving.';
  if (through === 'server tools') return 'Turn on tool search, which --levers tools prices.';
  if (through === 'tool loaded') return 'Have the tool loaded early in the session, while the context is small.';
  if (hint === 'random') return "OpenAI's cache also misses at random, which is no fault of yours.";
  if (hint) return 'The API says so, but the logs do not show what changed them.';
  return CAUSES[cause][1];
}

const capitalised = (text: string): string => text[0].toUpperCase() + text.slice(1);

/** Rows of several clients can have the same cause. */
const clientNote = ({ byMiss }: Audit, client: string): string =>
  byMiss.some((row) => row.client !== client) ? ` (${client})` : '';

export function missLabel(row: MissRow, audit: Audit): string {
  return (row.through === 'command' ? missText(row) : capitalised(missText(row))) + clientNote(audit, row.client);
}

export function missNotes(audit: Audit): Block[] {
  const { byMiss } = audit;
  if (byMiss.length === 0) return textBlock(['No call lost its cache.']);
  const usd = sum(byMiss, (row) => row.usd);
  const lines = groups(byMiss, (row) => `${row.cause} ${missAdvice(row)}`).map(([, [first, ...others]]) => {
    const whose = others.every(({ client }) => client === first.client) ? clientNote(audit, first.client) : '';
    return `${capitalised(phraseOf({ ...first, name: undefined }))}${whose}: ${missAdvice(first)}`;
  });
  return [
    ...textBlock(lines),
    ...textBlock(
      [usd > 0 && `These misses cost ${formatUsd(usd)}. A remedy saves less, since a hit is paid for too.`],
      { quiet: true },
    ),
  ];
}
