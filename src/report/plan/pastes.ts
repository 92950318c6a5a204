import { profileNamed } from '../../clients/index.js';
import { decidingPercent } from '../../core/plan/changes.js';
import { OPTION_LEVERS } from '../../core/plan/levers/index.js';
import type { PricedOption, Recommendation } from '../../core/plan/recommendation.js';
import { isForTeam, planOf } from '../../core/plan/recommendation.js';
import type { Rollout } from '../../history/rollout.js';
import { whereToPaste } from '../../settings/editor.js';
import { type Block, cellText, type Paste, type Steps } from '../model.js';
import { shownOptions } from './first-screen.js';

/** A line that is typed into the client, such as `/autocompact 200k`. */
const SLASH_COMMAND = /^\/[a-z-]+ \S+$/;
const TOML_KEY = /^\w+ = /;

export function whereInFile(advice: Recommendation, rollout: Rollout | undefined): string {
  const { title } = profileNamed(advice.profile);
  if (!rollout) return `Add this to the settings of ${title}`;
  const place = `this ${whereToPaste(rollout.file)}`;
  return isForTeam(advice)
    ? `To roll it out in ${title}, put ${place} ${rollout.file}`
    : `Put ${place} ${rollout.path ?? `the ${rollout.file} of ${title}`}, and keep your other settings`;
}

/** How one person sets a window with no settings file, if their client has a way. */
export function windowLine(advice: Recommendation, window: number): Paste | undefined {
  const { title, wording } = profileNamed(advice.profile);
  const [snippet, text] = [wording.snippet?.(window), wording.window(window)];
  if (snippet) return { where: wording.caveat ?? 'Add this to each request', text: snippet };
  return SLASH_COMMAND.test(text) && !isForTeam(advice)
    ? { where: `For the window alone, type this in ${title}`, text }
    : undefined;
}

/** The lines of a plan that has no controls. */
export function planSteps(advice: Recommendation, rollout: Rollout | undefined): Block[] {
  const { window } = planOf(advice);
  const line = window === undefined ? undefined : windowLine(advice, window);
  const pastes = [
    ...(line ? [line] : []),
    ...(rollout?.text ? [{ where: whereInFile(advice, rollout), text: rollout.text }] : []),
  ];
  return pastes.length > 0 ? [{ kind: 'steps', title: 'Set it by hand', items: [{ pastes }] }] : [];
}

/** A client words an option as a command, as settings or as a sentence. Only the first two can be pasted. */
export function howToTake(
  option: PricedOption,
  advice: Recommendation,
  rollout: Rollout | undefined,
  showsNames: boolean,
): { pastes: Paste[]; sentence?: string } {
  const { title, wording } = profileNamed(advice.profile);
  const line = wording.paste?.(option);
  if (line === undefined) return { pastes: [] };
  if (option.names?.length && !showsNames)
    return { pastes: [], sentence: 'To see which, make this page with --names.' };
  if (SLASH_COMMAND.test(line)) return { pastes: [{ where: `Type this in ${title}`, text: line }] };
  const text = line.startsWith('"') ? JSON.stringify(JSON.parse(`{${line}}`), null, 2) : TOML_KEY.test(line) && line;
  if (text) return { pastes: [{ where: whereInFile(advice, rollout), text }] };
  return { pastes: [], sentence: `${line.startsWith('/') ? `In ${title}, type ` : ''}${line}.` };
}

export function optionSteps(advice: Recommendation, rollout: Rollout | undefined, showsNames: boolean): Block[] {
  const { options, format } = shownOptions(advice);
  const items = options.map((option): Steps['items'][number] => {
    const { pastes, sentence } = howToTake(option, advice, rollout, showsNames);
    const caveat = OPTION_LEVERS.find(({ name }) => name === option.lever)?.caveat;
    const saving = format ? cellText(option.savingUsd, format) : cellText(decidingPercent(option), 'percent');
    return { figure: `Saves ${saving}`, text: option.text, note: [caveat, sentence].filter(Boolean).join(' '), pastes };
  });
  return items.length > 0 ? [{ kind: 'steps', title: 'Also worth a look', items }] : [];
}
