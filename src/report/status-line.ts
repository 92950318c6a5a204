import picocolors from 'picocolors';
import type { Outlook } from '../clients/claude-code/status/outlook.js';
import { formatTokens, formatUsd, plural } from '../support/format.js';

export interface Status extends Outlook {
  contextTokens?: number;
  triggerTokens?: number;
  warm?: boolean;
}

const LONG_CONTEXT_TOKENS = 200_000;

/** Each figure that is not known is left out. */
export function statusLine(
  { contextTokens, triggerTokens, warm, nextCallUsd, paybackCalls }: Status,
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
  if (warm !== undefined) parts.push(warm ? 'warm' : 'cold');
  if (paybackCalls !== undefined)
    parts.push(`compacting pays back ${paybackCalls > 0 ? `in ~${plural(paybackCalls, 'call')}` : 'at once'}`);
  return parts.join(' · ');
}
