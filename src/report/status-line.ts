import picocolors from 'picocolors';
import { LONG_CONTEXT_TOKENS } from '../core/replay/biller.js';
import type { Status } from '../core/replay/outlook.js';
import { formatSeconds, formatTokens, formatUsd, plural } from '../support/format.js';

/** From here on the time left is shown in red. */
const SOON_SECONDS = 120;

/** Each figure that is not known is left out. */
export function statusLine(
  {
    contextTokens,
    triggerTokens,
    warm,
    secondsLeft,
    nextCallUsd,
    coldUsd,
    coldAfterCompactingUsd,
    paybackCalls,
  }: Status,
  colour: boolean,
): string {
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
  const left =
    secondsLeft === undefined
      ? ''
      : ` ${(secondsLeft < SOON_SECONDS ? red : String)(`${formatSeconds(secondsLeft)} left`)}`;
  if (warm !== undefined) parts.push(warm ? `warm${left}` : 'cold');
  const ifCompacted =
    (coldAfterCompactingUsd ?? Infinity) < (coldUsd ?? 0)
      ? `, ${formatUsd(coldAfterCompactingUsd ?? 0)} if you compact first`
      : '';
  if (coldUsd !== undefined) parts.push(`back cold ${formatUsd(coldUsd)}${ifCompacted}`);
  if (paybackCalls !== undefined)
    parts.push(`compacting pays back ${paybackCalls > 0 ? `in ~${plural(paybackCalls, 'call')}` : 'at once'}`);
  return parts.join(' · ');
}
