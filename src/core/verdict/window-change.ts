import { greatest, least } from 'd3-array';
import { utcDayOf } from '../../support/time.js';
import { isAtLeast } from '../../support/version.js';
import type { Sighting, WindowSpell } from '../calibrate/triggers.js';
import { firstOverrun, sightingsOf, windowSpellsOf } from '../calibrate/triggers.js';
import { WINDOW_LEVER } from '../plan/levers/index.js';
import { maxWindow, triggerOf } from '../replay/profile.js';
import { sessionOffsets } from '../trace/clock.js';
import type { Thread } from '../trace/trace.js';
import type { Seen, SettingsChange } from './change.js';

/** A window only 10k away may be the same one, seen through a different reserve. */
export const MIN_CHANGE_TOKENS = 20_000;

/** The last sign of a window that is no longer in force. */
type OldWindow = Pick<Sighting, 'time' | 'model' | 'version'> & { window: number };

/** The latest change of trigger that the compactions show. */
export function windowChange({ trace, profile, limitFor }: Seen): SettingsChange | undefined {
  const offsetOf = sessionOffsets(trace);
  const all = sightingsOf(trace, offsetOf);
  const model = all.at(-1)?.model;
  if (model === undefined) return undefined;
  const main = trace.threads.filter(({ kind, start, end }) => kind === 'main' && end > start);
  const timeOf = (thread: Thread): number => trace.calls.time[thread.start] - offsetOf(thread);
  const modelOf = ({ end }: Thread): string => trace.models[trace.calls.model[end - 1]];
  const spellsOn = (name: string): WindowSpell[] =>
    windowSpellsOf(
      all.filter((one) => one.model === name),
      profile,
      limitFor(name),
    );
  const endOf = ({ sightings }: WindowSpell): Sighting => sightings[sightings.length - 1];
  const isUnusedFrom = (name: string, seconds: number): boolean =>
    !main.some((thread) => modelOf(thread) === name && timeOf(thread) >= seconds);
  const lastUnder = (spell: WindowSpell): OldWindow => ({ ...endOf(spell), window: spell.window });
  const changeFrom = (old: OldWindow, seconds: number, on: string, to: number | undefined): SettingsChange => {
    const version = least(
      main.filter((thread) => timeOf(thread) >= seconds),
      timeOf,
    )?.version;
    const usual = profile.defaultWindow(limitFor(on), on);
    const isNewDefault =
      version !== undefined &&
      version !== old.version &&
      (to ?? usual) === usual &&
      old.window !== usual &&
      !isAtLeast(old.version, profile.defaultSince ?? '0') &&
      isAtLeast(version, profile.defaultSince ?? '0');
    return {
      day: utcDayOf(Math.max(seconds, old.time)),
      settings: [{ lever: WINDOW_LEVER, model: profile.hasWindowPerModel ? on : undefined, from: old.window, to }],
      cameWith: on !== old.model ? { model: on } : isNewDefault ? { version } : undefined,
    };
  };

  const spells = spellsOn(model);
  const latest = spells[spells.length - 1];
  // Contexts that run past the last trigger show a larger window, on this model or on one that has replaced it.
  const sinceSeconds = endOf(latest).time + 1;
  const trigger = triggerOf(profile, latest.window, limitFor(model)) + MIN_CHANGE_TOKENS;
  const newest = modelOf(greatest(main, timeOf) ?? endOf(latest).thread);
  for (const on of new Set([model, newest])) {
    const overrun = firstOverrun(trace, { model: on, trigger, sinceSeconds }, offsetOf);
    if (overrun !== undefined && (on === model || isUnusedFrom(model, overrun)))
      return changeFrom(lastUnder(latest), overrun, on, undefined);
  }
  const differs = ({ window }: WindowSpell): boolean => Math.abs(window - latest.window) >= MIN_CHANGE_TOKENS;
  const index = spells.findLastIndex(differs);
  const { threadTime } = spells[index + 1].sightings[0];
  if (index >= 0) return changeFrom(lastUnder(spells[index]), threadTime, model, latest.window);
  const earlier = all.findLast((one) => one.model !== model)?.model;
  const old = earlier !== undefined && isUnusedFrom(earlier, threadTime) ? spellsOn(earlier).at(-1) : undefined;
  // A window that was never reached leaves no compactions, only contexts that ran past the new one.
  const ranPast = main.filter(
    (thread) => firstOverrun({ ...trace, threads: [thread] }, { model, trigger, sinceSeconds: 0 }) !== undefined,
  );
  const last = greatest(ranPast, timeOf);
  if (!last || timeOf(last) > threadTime)
    return old && differs(old) ? changeFrom(lastUnder(old), threadTime, model, latest.window) : undefined;
  const usual = profile.defaultWindow(limitFor(model), model);
  const passedUsual =
    firstOverrun(trace, { model, trigger: triggerOf(profile, usual, limitFor(model)), sinceSeconds: 0 }) !== undefined;
  const window = passedUsual ? maxWindow(profile, limitFor(model)) : usual;
  return changeFrom({ window, model, time: timeOf(last), version: last.version }, threadTime, model, latest.window);
}
