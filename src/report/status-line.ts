import picocolors from 'picocolors';
import type { Status } from '../core/outlook/outlook.js';
import { LONG_CONTEXT_TOKENS } from '../core/replay/engine/biller.js';
import { formatSeconds, formatTokens, formatUsd, plural } from '../support/format.js';

/** From here on the time left is shown in red. */
const SOON_SECONDS = 120;

function localClock(epochSeconds: number): string {
  const time = new Date(epochSeconds * 1000);
  return [time.getHours(), time.getMinutes()].map((part) => String(part).padStart(2, '0')).join(':');
}

/** Each figure that is not known is left out. */
export function statusLine(status: Status & { freezes?: boolean }, nowSeconds: number, colour: boolean): string {
  const { contextTokens, triggerTokens, warm, secondsLeft, freezes } = status;
  const { nextCallUsd, coldUsd, coldAfterCompactingUsd, paybackCalls } = status;
  const { green, yellow, red } = picocolors.createColors(colour);
  const parts: string[] = [];
  if (contextTokens !== undefined && triggerTokens !== undefined) {
    const percent = Math.floor((100 * contextTokens) / triggerTokens);
    const paint = percent < 60 ? green : percent < 80 ? yellow : red;
    parts.push(paint(`${formatTokens(contextTokens)}/${formatTokens(triggerTokens)} ${percent}%`));
  } else if (contextTokens !== undefined) parts.push(formatTokens(contextTokens));
  else if (triggerTokens !== undefined) parts.push(`compacts at ${formatTokens(triggerTokens)}`);
  if ((contextTokens ?? 0) > LONG_CONTEXT_TOKENS) parts.push('>200k');
  if (nextCallUsd !== undefined) parts.push(`next ${formatUsd(nextCallUsd)}`);
  if (warm && secondsLeft !== undefined) {
    const paint = secondsLeft < SOON_SECONDS ? red : String;
    // On a line that is not redrawn, a countdown would stand still over lunch.
    const countdown = freezes ? '' : ` (${formatSeconds(secondsLeft)})`;
    parts.push(paint(`warm until ${localClock(nowSeconds + secondsLeft)}${countdown}`));
  } else if (warm !== undefined) parts.push(warm ? 'warm' : 'cold');
  const ifCompacted =
    (coldAfterCompactingUsd ?? Infinity) < (coldUsd ?? 0)
      ? `, ${formatUsd(coldAfterCompactingUsd ?? 0)} if you compact first`
      : '';
  if (coldUsd !== undefined) parts.push(`back cold ${formatUsd(coldUsd)}${ifCompacted}`);
  if (paybackCalls !== undefined)
    parts.push(`compacting pays back ${paybackCalls > 0 ? `in ~${plural(paybackCalls, 'call')}` : 'at once'}`);
  return parts.join(' · ');
}
