import picocolors from 'picocolors';
import type { Status } from '../core/outlook/outlook.js';
import { LONG_CONTEXT_TOKENS } from '../core/replay/engine/biller.js';
import { FIVE_HOURS_MINUTES, FULL_PERCENT } from '../core/trace/meters.js';
import { formatSeconds, formatTokens, formatUsd, plural } from '../support/format.js';

const MAX_COLUMNS = 80;
/** From here on the time left is shown in red. */
const SOON_SECONDS = 120;
/** A period's first calls fill the cache, so its first minutes say little about the pace. */
const LEAST_PACE_SECONDS = 900;

/** Most useful first. A line that is too long loses parts from the end of this list. */
const PRIORITY = [
  'context',
  'limit',
  'full',
  'cache',
  'backCold',
  'ifCompacted',
  'next',
  'countdown',
  'payback',
  'long',
] as const;

type LiveStatus = Status & {
  freezes?: boolean;
  meters?: readonly { windowMinutes: number; percent: number; resetsAt: number }[];
};

interface Part {
  name: (typeof PRIORITY)[number];
  /** Nothing for a figure that is not known. */
  text: string | false | undefined;
  colour?: 'green' | 'yellow' | 'red';
  /** What stands before a part that continues the one on its left. */
  joiner?: string;
}

function localClock(epochSeconds: number): string {
  const time = new Date(epochSeconds * 1000);
  return [time.getHours(), time.getMinutes()].map((part) => String(part).padStart(2, '0')).join(':');
}

function contextPart({ contextTokens, triggerTokens }: Status): Part {
  const name = 'context';
  if (triggerTokens === undefined) return { name, text: contextTokens !== undefined && formatTokens(contextTokens) };
  if (contextTokens === undefined) return { name, text: `compacts at ${formatTokens(triggerTokens)}` };
  const percent = Math.floor((100 * contextTokens) / triggerTokens);
  const colour = percent < 60 ? 'green' : percent < 80 ? 'yellow' : 'red';
  return { name, text: `${formatTokens(contextTokens)}/${formatTokens(triggerTokens)} ${percent}%`, colour };
}

function cacheParts({ warm, secondsLeft, freezes }: LiveStatus, nowSeconds: number): Part[] {
  if (!warm || secondsLeft === undefined)
    return [{ name: 'cache', text: warm !== undefined && (warm ? 'warm' : 'cold') }];
  const colour = secondsLeft < SOON_SECONDS ? 'red' : undefined;
  return [
    { name: 'cache', text: `warm until ${localClock(nowSeconds + secondsLeft)}`, colour },
    // On a line that is not redrawn, a countdown would stand still over lunch.
    { name: 'countdown', text: !freezes && `(${formatSeconds(secondsLeft)})`, colour, joiner: ' ' },
  ];
}

/** The five-hour meter, and when it will be full if it goes on rising as it has since its period began. */
function limitParts({ meters = [] }: LiveStatus, nowSeconds: number): Part[] {
  const meter = meters.find(({ windowMinutes }) => windowMinutes === FIVE_HOURS_MINUTES);
  if (!meter) return [];
  const { percent, resetsAt } = meter;
  const elapsedSeconds = nowSeconds - (resetsAt - 60 * FIVE_HOURS_MINUTES);
  const fullAt = nowSeconds + (elapsedSeconds * (FULL_PERCENT - percent)) / percent;
  const fillsFirst = elapsedSeconds >= LEAST_PACE_SECONDS && fullAt < resetsAt;
  const outlook =
    percent >= FULL_PERCENT ? `resets ${localClock(resetsAt)}` : fillsFirst && `full at ${localClock(fullAt)}`;
  const colour = percent >= FULL_PERCENT ? 'red' : outlook ? 'yellow' : undefined;
  return [
    { name: 'limit', text: `5h ${Math.floor(percent)}%`, colour },
    { name: 'full', text: outlook, colour, joiner: ', ' },
  ];
}

/** From left to right. */
function partsOf(status: LiveStatus, nowSeconds: number): Part[] {
  const { contextTokens = 0, nextCallUsd, coldUsd, coldAfterCompactingUsd = Infinity, paybackCalls } = status;
  const payback = paybackCalls ? `in ~${plural(paybackCalls, 'call')}` : 'at once';
  return [
    contextPart(status),
    { name: 'long', text: contextTokens > LONG_CONTEXT_TOKENS && '>200k' },
    ...limitParts(status, nowSeconds),
    { name: 'next', text: nextCallUsd !== undefined && `next ${formatUsd(nextCallUsd)}` },
    ...cacheParts(status, nowSeconds),
    { name: 'backCold', text: coldUsd !== undefined && `back cold ${formatUsd(coldUsd)}` },
    {
      name: 'ifCompacted',
      text: coldAfterCompactingUsd < (coldUsd ?? 0) && `${formatUsd(coldAfterCompactingUsd)} if you compact first`,
      joiner: ', ',
    },
    { name: 'payback', text: paybackCalls !== undefined && `compacting pays back ${payback}` },
  ];
}

function joined(parts: readonly Part[], hasColour: boolean): string {
  const colours = picocolors.createColors(hasColour);
  return parts
    .map(({ text, colour, joiner = ' · ' }, i) => `${i > 0 ? joiner : ''}${colour ? colours[colour](`${text}`) : text}`)
    .join('');
}

export function statusLine(status: LiveStatus, nowSeconds: number, hasColour: boolean): string {
  let parts = partsOf(status, nowSeconds).filter(({ text }) => text);
  for (const leastUseful of PRIORITY.toReversed())
    if (joined(parts, false).length > MAX_COLUMNS) parts = parts.filter(({ name }) => name !== leastUseful);
  return joined(parts, hasColour);
}
