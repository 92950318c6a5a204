import { profileNamed } from '../clients/index.js';
import { MIN_SAVING_PERCENT } from '../core/plan/decide.js';
import type { Evidence, Obstacle, Recommendation } from '../core/plan/recommendation.js';
import {
  formatNumber,
  formatPercent,
  formatSeconds,
  formatUsd,
  formatWindow,
  listSome,
  plural,
} from '../support/format.js';
import type { Block } from './model.js';
import { above200kPercent } from './windows.js';

type Line = string | false | undefined;

const CURRENT_SOURCES: Record<Recommendation['currentSource']['source'], string> = {
  given: '',
  settings: '',
  default: '',
  compactions: ', as logged',
  exceeded: ', as logged',
};

const OBSTACLES: Record<Obstacle, (model: string) => string> = {
  unpriced: (model) => `${model} has no price. Give its rates with --prices, or choose another model with --model.`,
  'only totals': () =>
    'Most of these calls record no input tokens, so they cannot be replayed. compactsim audit gives their totals.',
  'too little history': () => 'There is too little history to judge. Run again after a few long sessions.',
  'never large enough': () =>
    'No context grew large enough to compact at any window, so the setting makes no difference to this work.',
  'all overridden': () => 'Every project sets a window of its own, so the setting makes no difference.',
};

function currentText({ current, currentSource }: Recommendation): string {
  return currentSource.isDefault ? `auto (${formatWindow(current)})` : formatWindow(current);
}

/** What to type, or to leave alone. */
export function actionText(advice: Recommendation): string {
  const { profile, window, current, action, obstacle, ttl } = advice;
  if (obstacle) return 'No recommendation';
  if (action === 'keep') return `Keep ${currentText(advice)}`;
  if (window === current) return `Use the ${ttl} cache, and keep ${currentText(advice)}`;
  if (profile === 'claude-code') return `/autocompact ${formatWindow(window)}`;
  return profile === 'codex' ? `model_auto_compact_token_limit = ${window}` : `Compact at ${formatWindow(window)}`;
}

export function headline(advice: Recommendation): Block {
  const { model, profile, action, currentSource } = advice;
  const client = profile === 'claude-code' ? '' : `${profileNamed(profile).title}, `;
  const aside = `${client}${model}, now ${currentText(advice)}${currentSource.isDefault ? '' : CURRENT_SOURCES[currentSource.source]}`;
  return { kind: 'headline', text: actionText(advice), aside, tone: action === 'set' ? 'good' : undefined };
}

/** The part of a request that sets an API's trigger. */
export function snippetOf({ profile, window, action }: Recommendation): string | undefined {
  if (action !== 'set') return undefined;
  if (profile === 'openai-responses')
    return `"context_management": [{ "type": "compaction", "compact_threshold": ${window} }]`;
  if (profile !== 'anthropic-api') return undefined;
  const edit = `    "type": "compact_20260112",\n    "trigger": { "type": "input_tokens", "value": ${window} }`;
  return `"context_management": {\n  "edits": [{\n${edit}\n  }]\n}`;
}

/** Two significant digits are all that the estimate can bear. */
function aboutUsd(usd: number): string {
  return usd >= 10 ? `$${formatNumber(Number(usd.toPrecision(2)))}` : formatUsd(usd);
}

function percentWithInterval({ bestSavingPercent, interval }: Evidence): string {
  const ends = interval?.map((end) => formatPercent(end).slice(0, -1));
  return `${formatPercent(bestSavingPercent)}${ends ? ` (${ends.join(interval && interval[0] < 0 ? ' to ' : '–')}%)` : ''}`;
}

function savingLines(advice: Recommendation, evidence: Evidence): Line[] {
  const { savingUsd, savingUsdPerMonth, history, confidence, action } = advice;
  const { best, bestSavingPercent, differingSessions } = evidence;
  if (action === 'keep') {
    const gain = `${formatWindow(best)} would save ${percentWithInterval(evidence)}`;
    return [
      bestSavingPercent < 0.05
        ? 'No other window would safely save anything.'
        : bestSavingPercent < MIN_SAVING_PERCENT
          ? `${gain}, too little to change for.`
          : `${gain}, which could be nothing.`,
      confidence === 'provisional' && `Provisional: the history has only ${plural(history.sessions, 'session')}.`,
    ];
  }
  const amount =
    savingUsdPerMonth === undefined
      ? `${aboutUsd(savingUsd)} on this history`
      : `${aboutUsd(savingUsdPerMonth)} a month`;
  return [
    `Saves about ${amount} at API prices: ${percentWithInterval(evidence)}.`,
    confidence === 'provisional' &&
      `Provisional: it rests on only ${plural(differingSessions, 'session')}, too few to say how sure it is.`,
  ];
}

function tradeLine({ history, share }: Recommendation, { before, after }: Evidence): Line {
  const perDay =
    history.activeDays > 1 && Math.abs(after.compactions - before.compactions) * share >= history.activeDays / 2;
  const scale = share / (perDay ? history.activeDays : 1);
  const [more, wait] = [
    (after.compactions - before.compactions) * scale,
    (after.waitSeconds - before.waitSeconds) * scale,
  ];
  const count = plural(
    perDay ? Math.abs(more) : Math.ceil(Math.abs(more)),
    `${more > 0 ? 'more' : 'fewer'} compaction`,
  );
  const period = perDay ? 'a working day' : 'in all';
  if (more === 0) return false;
  return more > 0
    ? `In return: ${count} ${period}, about ${formatSeconds(wait)} of waiting.`
    : `It also means ${count} ${period}.`;
}

function ttlLine({ ttl, currentTtl, profile }: Recommendation, { otherTtl }: Evidence): Line {
  if (!otherTtl) return false;
  const extra = formatPercent(otherTtl.extraPercent);
  if (ttl !== currentTtl)
    return `Switch to the ${ttl} cache${profile === 'claude-code' ? ' (promptCacheTtl)' : ''}; ${currentTtl} costs ${extra} more.`;
  if (otherTtl.extraPercent <= -MIN_SAVING_PERCENT)
    return `Keep the ${ttl} cache; ${otherTtl.ttl} looks ${formatPercent(-otherTtl.extraPercent)} cheaper, but that could be nothing.`;
  return `Keep the ${ttl} cache; ${otherTtl.ttl} would cost ${otherTtl.extraPercent < MIN_SAVING_PERCENT ? 'about the same' : `${extra} more`}.`;
}

function backtestLine({ current }: Recommendation, { backtest }: Evidence): Line {
  if (!backtest || backtest.window === current) return false;
  const { window, savingPercent } = backtest;
  const outcome =
    savingPercent >= 0 ? `saves ${formatPercent(savingPercent)}` : `costs ${formatPercent(-savingPercent)} more`;
  return `Backtest: the earlier half picks ${formatWindow(window)}, which ${outcome} on the later half.`;
}

function peopleLine({ people }: Evidence): Line {
  if (!people) return false;
  const spread = [...new Set(people.spread)].map(formatWindow).join(' to ');
  return `Across ${people.each.length} people, most own best windows are ${spread}. A setting per person would save ${formatPercent(people.extraSavingPercent)} more.`;
}

/** The answer in words. */
export function adviceLines(advice: Recommendation): Line[] {
  const { evidence, obstacle, model, action, profile, overridingProjects, currentSource } = advice;
  const context = [
    advice.profileAssumed &&
      `These logs name no client, so ${profileNamed(profile).title} is assumed. For another, add --profile, such as --profile anthropic-api.`,
    currentSource.overrun &&
      'Recent contexts ran past this setting, so it is new or something overrides it. compactsim audit shows the trigger seen.',
    overridingProjects.length > 0 && `Left out, since they set their own window: ${listSome(overridingProjects, 5)}.`,
  ];
  if (!evidence) return [obstacle && OBSTACLES[obstacle](model), ...context];
  const { near, before, after } = evidence;
  const [longBefore, longAfter] = [before, after].map((row) =>
    row.callsAbove200k > 0 ? formatPercent(above200kPercent(row)) : 'none',
  );
  const isSet = action === 'set';
  // A history that ran under the current window needs no extrapolating to it.
  const wasCutShort = evidence.calibration.samples.summaryTokens > 0 && !CURRENT_SOURCES[currentSource.source];
  return [
    ...savingLines(advice, evidence),
    near[0] < near[1] &&
      `Anything from ${formatWindow(near[0])} to ${formatWindow(near[1])} is within 3% of the cheapest.`,
    isSet &&
      advice.window > near[1] &&
      `${formatWindow(advice.window)} costs more, but still saves if compacting hurts more than logs show.`,
    isSet && tradeLine(advice, evidence),
    ttlLine(advice, evidence),
    isSet && after.extrapolated && 'No recorded context was this large, so the saving is extrapolated.',
    isSet &&
      !after.extrapolated &&
      before.extrapolated &&
      wasCutShort &&
      'No recorded context reached the current window, so its cost is extrapolated.',
    isSet && profile === 'anthropic-api' && 'Send this with the header anthropic-beta: compact-2026-01-12.',
    backtestLine(advice, evidence),
    peopleLine(evidence),
    'This is cost only: long contexts and summaries both harm answers.',
    isSet && longBefore !== longAfter && `Calls above 200k: ${longBefore} now, ${longAfter} after.`,
    ...context,
  ];
}
