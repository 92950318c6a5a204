import { basename, resolve } from 'node:path';
import { group, range } from 'd3-array';
import { clientWith } from '../clients/index.js';
import type { Config } from '../core/config/config.js';
import { planOf, type Recommendation } from '../core/plan/recommendation.js';
import { textOfKeys } from '../settings/editor.js';
import type { ClientSettings } from '../settings/in-force.js';
import { DISK, type Surroundings, thisMachine } from '../settings/surroundings.js';
import { InputError } from '../support/errors.js';
import type { Advice } from './recommend.js';

/** The settings that carry out a plan, to write by hand. */
export interface Rollout {
  profile: string;
  file: string;
  text: string;
  /** Only for a page: where the file is, if that can be said with no name in it. */
  path?: string;
  /** Only for a page: the text for each set of switches, as bits, and then each window. */
  byChoice?: string[][];
}

/** As `~/.claude/settings.json`. Undefined where a variable has moved the file. */
function usualPath(settings: ClientSettings, where: Surroundings): string | undefined {
  const pathIn = (changes: Partial<Surroundings>): string => settings.file('user', { ...where, ...changes }).path;
  const home = resolve('/~');
  return pathIn({}) === pathIn({ env: {} }) ? `~${pathIn({ home, env: {} }).slice(home.length)}` : undefined;
}

/** The plan behind every position of a page's controls. */
function chosenPlans(advice: Recommendation): Config[][] | undefined {
  const { choices, current, evidence } = advice;
  if (!choices) return undefined;
  const { switches, windows } = choices;
  // A team's plan may set the usual window, for those who have another.
  const unchanged = evidence?.people && planOf(advice).window !== undefined ? undefined : current;
  return range(2 ** switches.length).map((bits) =>
    windows.map((window) =>
      Object.assign(
        window === unchanged ? {} : { window },
        ...switches.filter((_, i) => bits & (2 ** i)).map(({ changes }) => changes),
      ),
    ),
  );
}

/** For each plan that is advised. A page also gets one where nothing is, since its reader can choose other settings. */
export async function rolloutsFor(
  advice: readonly Advice[],
  isThisMachine: boolean,
  isForPage = false,
): Promise<Rollout[]> {
  const rollouts: Rollout[] = [];
  const where = isThisMachine ? thisMachine() : { cwd: undefined, home: undefined, env: {}, files: DISK };
  const known = advice.filter(({ recommendation }) => !recommendation.profileAssumed);
  for (const [profile, rows] of group(known, ({ recommendation }) => recommendation.profile)) {
    const { evidence, action } = rows[0].recommendation;
    if (action !== 'set' && !isForPage) continue;
    const settings = await clientWith(profile).settings?.(profile);
    if (!settings) continue;
    const { path, editor } = settings.file('user', where);
    const { file, keysFor = settings.keysFor } = evidence?.people ? settings.forTeam : { file: basename(path) };
    const textOf = (plans: readonly Config[]): string => {
      const keys = plans.flatMap((plan, i) => keysFor(plan, rows[i].settingName, where));
      return keys.length > 0 ? textOfKeys(editor, keys) : '';
    };
    const plans = rows.map((row) => planOf(row.recommendation));
    const otherWindows = plans.slice(1).map(({ window }) => ({ window }));
    try {
      rollouts.push({
        profile,
        file,
        text: textOf(plans),
        path: isForPage && !evidence?.people ? usualPath(settings, where) : undefined,
        byChoice: chosenPlans(rows[0].recommendation)?.map((byWindow) =>
          byWindow.map((plan) => textOf([plan, ...otherWindows])),
        ),
      });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  }
  return rollouts;
}
