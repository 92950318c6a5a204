import { greatest, group, min, sum } from 'd3-array';
import { formatDay } from '../../support/format.js';
import { DAY_SECONDS } from '../../support/time.js';
import { percentSaved } from '../costs/curve.js';
import { WINDOW_LEVER } from '../plan/levers/index.js';
import type { Person } from '../plan/person.js';
import { nameOf } from '../plan/team.js';
import { isNear, splitByChange } from './change.js';
import { unusedSettings } from './unused.js';
import { verdictOf } from './verdict.js';

/** A change is a roll-out if this many people made it, or half of a smaller team. */
const LEAST_PEOPLE = 2;

/** What a setting that was rolled out to a team has done. */
export interface RolledOut {
  /** The day that the first person switched. */
  since: string;
  lever: string;
  to: string | number;
  /** The work of those who switched, from the day that each did: as it ran, and under their old settings. */
  actualUsd: number;
  oldSettingUsd: number;
  savingUsd: number;
  savingPercent: number;
  switched: { person: string; since: string; savingUsd?: number }[];
  /** Their logs since then show another value. Anyone in neither list has done no work that would show it. */
  notSwitched: { person: string }[];
}

/** The setting that most of a team changed to, with each person's verdict added up. */
export function rolledOutAmong(people: readonly Person[]): RolledOut | undefined {
  const changes = people.flatMap((person) =>
    (person.change?.cameWith ? [] : (person.change?.settings ?? [])).flatMap(({ lever, to }) =>
      to === undefined ? [] : { person, lever, to, day: person.change?.day ?? 0 },
    ),
  );
  const same = greatest(group(changes, ({ lever, to }) => `${lever} ${to}`).values(), ({ length }) => length);
  if (!same || same.length < Math.min(LEAST_PEOPLE, people.length / 2)) return undefined;
  const [{ lever, to }] = same;
  const day = min(same, (one) => one.day) ?? 0;
  const made = new Set(changes.filter((one) => one.lever === lever && isNear(one.to, to)).map(({ person }) => person));
  const verdicts = [...made].flatMap((person) => {
    const verdict = verdictOf(person);
    return verdict ? { person: nameOf(person), ...verdict } : [];
  });
  const isOnAnother = (person: Person): boolean => {
    const { trace } = person.whole;
    const from = lever === WINDOW_LEVER ? person.config.window : (person.config.ttl ?? '');
    const threads = splitByChange(trace, { day, settings: [] })[1];
    return !isNear(from, to) && unusedSettings(person, { ...trace, threads }, [{ lever, from, to }]).length > 0;
  };
  const [actualUsd, oldSettingUsd] = [sum(verdicts, (one) => one.actualUsd), sum(verdicts, (one) => one.oldSettingUsd)];
  return {
    since: formatDay(day * DAY_SECONDS),
    lever,
    to,
    actualUsd,
    oldSettingUsd,
    savingUsd: oldSettingUsd - actualUsd,
    savingPercent: percentSaved(oldSettingUsd, actualUsd),
    switched: verdicts.map((one) => ({
      person: one.person,
      since: one.since,
      savingUsd: one.oldSettingUsd && one.oldSettingUsd - (one.actualUsd ?? 0),
    })),
    notSwitched: people
      .filter((person) => !made.has(person) && isOnAnother(person))
      .map((person) => ({ person: nameOf(person) })),
  };
}
