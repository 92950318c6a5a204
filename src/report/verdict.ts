import { PLAN_LEVERS } from '../core/plan/levers/index.js';
import type { ChangedSetting } from '../core/verdict/change.js';
import type { UnusedSetting } from '../core/verdict/unused.js';
import type { Verdict } from '../core/verdict/verdict.js';
import { formatDate, formatPercent, formatUsd, formatWindow, modelTitle, plural } from '../support/format.js';

function settingText({ lever, model, from, to }: ChangedSetting): string {
  const { show = (window: string | number) => formatWindow(Number(window)), noun = 'window' } =
    PLAN_LEVERS.find(({ name }) => name === lever) ?? {};
  return `the ${noun}${model ? ` on ${modelTitle(model)}` : ''} went from ${show(from)} to ${to === undefined ? 'a larger one' : show(to)}`;
}

/** What changed, for a report that has room for it. */
export function changedLine({ since, settings }: Verdict, person?: string): string {
  return `Around ${formatDate(since)}, ${person ? `for ${person}, ` : ''}${settings.map(settingText).join(', and ')}.`;
}

function unusedLine({ lever, cause }: UnusedSetting): string {
  const why = cause === 'removed' ? ', since it is no longer in the settings' : cause ? `, since ${cause} wins` : '';
  return `The logs show that the new ${PLAN_LEVERS.find(({ name }) => name === lever)?.noun ?? 'window'} is not being used${why}.${why ? '' : ' To see what is in force, run compactsim settings.'}`;
}

function outcomeText({ savingPercent = 0, interval: [low, high] = [0, 0], isInLimits }: Verdict): string {
  const of = isInLimits ? ' of your limits' : '';
  const [size, lowSize, highSize] = [savingPercent, low, high].map((percent) => formatPercent(Math.abs(percent)));
  if (low > 0) return `you saved ${size}${of} (${lowSize} to ${highSize})`;
  if (high < 0) return `you lost ${size}${of} (${highSize} to ${lowSize})`;
  return `you ${savingPercent < 0 ? 'lost' : 'saved'} about ${size}${of}. That is not sure yet: it could be a loss of ${lowSize} or a saving of ${highSize}`;
}

/** Whether a change worked, in a sentence or two. */
export function verdictLines(verdict: Verdict): string[] {
  const { since, actualUsd, oldSettingUsd, isInLimits, promisedPercent, lookAgainInDays, cameWith, unused } = verdict;
  const date = formatDate(since).slice(0, -5);
  const cause =
    cameWith &&
    `, when ${'model' in cameWith ? modelTitle(cameWith.model) : `version ${cameWith.version}`} brought another window,`;
  const promise = promisedPercent === undefined ? '' : ` The plan promised ${formatPercent(promisedPercent)}.`;
  const [paid, old] = [actualUsd, oldSettingUsd].map((usd = 0) => formatUsd(usd, (oldSettingUsd ?? 0) < 100 ? 2 : 0));
  const outcome =
    lookAgainInDays !== undefined
      ? `Your settings changed on ${date}, and there is too little work since to tell what that did. Look again in about ${plural(lookAgainInDays, 'day')}.`
      : isInLimits || actualUsd === undefined
        ? `Since ${cause ? date + cause : `the settings changed on ${date},`} ${outcomeText(verdict)}.${promise}`
        : `Since ${date}${cause ?? ''} you have paid ${paid}. The old settings would have cost ${old}, so ${outcomeText(verdict)}.${promise}`;
  // With none of the change in use, there is nothing to judge.
  return [...(unused.length < verdict.settings.length ? [outcome] : []), ...unused.map(unusedLine)];
}
