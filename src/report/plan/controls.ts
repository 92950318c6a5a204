import { profileNamed } from '../../clients/index.js';
import { planOf, type Recommendation } from '../../core/plan/recommendation.js';
import type { Choices } from '../../core/plan/switches.js';
import type { Rollout } from '../../history/rollout.js';
import { formatDates, formatWindow, modelTitle } from '../../support/format.js';
import type { Controls } from '../model.js';
import { describeRediscovery } from '../parts.js';
import { marksOf } from './explain.js';
import { moneyOf } from './money.js';
import { howToTake, whereInFile, windowLine } from './pastes.js';

/** Seven figures are more than a page shows. */
const trimmed = (value: number): number => Number(value.toPrecision(7));

export function controlsOf(
  advice: Recommendation,
  { windows, switches, levels }: Choices,
  rollout: Rollout | undefined,
  showsNames: boolean,
): Controls {
  const money = advice.limits ? undefined : moneyOf(advice);
  const { curve = [], calibration, people } = advice.evidence ?? {};
  // A model with no price gets no dollars, not even within the page's script.
  const scale = money ? 1 : 100 / levels[0].beforeUsd;
  const likely = calibration ? describeRediscovery(calibration.range.likely).replace(' tokens and', ',') : '';
  return {
    kind: 'controls',
    windows: curve.map((row) => ({
      tokens: row.window,
      label: formatWindow(row.window),
      note: marksOf(row, advice),
      thrashes: row.thrashes,
      line:
        row.window === advice.current && planOf(advice).window === undefined
          ? undefined
          : windowLine(advice, row.window),
    })),
    model:
      !people && advice.share < 1 && profileNamed(advice.profile).hasWindowPerModel
        ? modelTitle(advice.model)
        : undefined,
    window: windows.indexOf(advice.window),
    switches: switches.map(({ text, isAdvised }) => ({ text, isOn: isAdvised })),
    options: advice.options.map((option) => ({
      text: option.text,
      pastes: howToTake(option, advice, rollout, showsNames).pastes,
    })),
    settings: rollout?.byChoice && { where: whereInFile(advice, rollout), texts: rollout.byChoice },
    current: people?.each.some((one) => one.current !== advice.current) ? undefined : advice.current,
    range: advice.range,
    measure: advice.limits ? 'Use of limits' : 'Cost',
    levels: levels.map(({ rediscovery, beforeUsd, usd, compactions }) => ({
      text: rediscovery
        ? rediscovery.tokens > 0
          ? describeRediscovery(rediscovery)
          : 'None'
        : `As planned: ${likely}`,
      beforeUsd: trimmed(beforeUsd * scale),
      usd: usd.map((byOption) => byOption.map((byWindow) => byWindow.map((one) => trimmed(one * scale)))),
      compactions: compactions.map((byWindow) => byWindow.map(Math.round)),
    })),
    unit: money && (advice.period ? formatDates(advice.period) : 'for this work'),
    places: money?.format === 'cents' ? 2 : 0,
  };
}
