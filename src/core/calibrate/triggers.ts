import { greatest, map, range, sort, sum, union } from 'd3-array';
import { STEP_TOKENS } from '../costs/windows.js';
import { maxWindow, type Profile, triggerOf } from '../replay/profile.js';
import { firedWhenIdle } from '../trace/idle.js';
import { contextAt, isBilled, isConversation, type Thread, type Trace } from '../trace/trace.js';

/** An automatic compaction, which shows that the trigger lay between two sizes. */
export interface Sighting {
  time: number;
  /** When its thread began. */
  threadTime: number;
  model: string;
  version: string | undefined;
  thread: Thread;
  /** The last context that did not fire it. */
  passedTokens: number;
  /** The context that did. */
  firedTokens: number;
}

export interface WindowSpell {
  window: number;
  sightings: Sighting[];
}

/** The client decides on an estimate of the newest round, so both sizes are a little off. */
const TIGHT_SLACK_TOKENS = 1500;
const WIDE_SLACK_TOKENS = 6000;

/** Where a log gives only one of the sizes, the other is taken to be this near. */
const UNKNOWN_ROUND_TOKENS = 35_000;

export function sightingsOf(trace: Trace, offsetOf: (thread: Thread) => number = () => 0): Sighting[] {
  const { calls, models } = trace;
  const sightings = trace.threads.flatMap((thread) =>
    thread.compactions.flatMap((compaction) => {
      const { manual, unbilled, position, preTokens, time, version } = compaction;
      if (manual || unbilled || thread.end === thread.start || (position === 0 && !preTokens)) return [];
      const row = thread.start + Math.max(0, position - 1);
      const isLate = thread.log.firesAfterCall === true && position > 1;
      const passedTokens =
        position > 0 ? contextAt(calls, isLate ? row - 1 : row) : (preTokens ?? 0) - UNKNOWN_ROUND_TOKENS;

      // Idle compaction fires on the clock, and says nothing about the trigger.
      if (firedWhenIdle(calls, thread, compaction)) return [];
      const firedTokens = isLate
        ? contextAt(calls, row) + calls.output[row]
        : Math.max(passedTokens, preTokens ?? passedTokens + UNKNOWN_ROUND_TOKENS);
      const offset = offsetOf(thread);
      const model = models[calls.model[row]];
      return [
        {
          time: time - offset,
          threadTime: calls.time[thread.start] - offset,
          model,
          version,
          thread,
          passedTokens,
          firedTokens,
        },
      ];
    }),
  );
  return sightings.sort((a, b) => a.time - b.time);
}

export function fits(
  { passedTokens, firedTokens }: Sighting,
  window: number,
  profile: Profile,
  slack = WIDE_SLACK_TOKENS,
): boolean {
  const trigger = triggerOf(profile, window, Infinity);
  const early = Math.max(slack, trigger * profile.mostEarlyShare);
  return trigger > passedTokens - slack && trigger <= firedTokens + early;
}

/** Round windows, and the largest under each limit, since a model's limit can change. */
function candidates(sightings: readonly Sighting[], profile: Profile, limitTokens: number): number[] {
  const limits = union(
    [limitTokens],
    sightings.map(({ thread }) => Math.min(thread.limitTokens ?? Infinity, limitTokens)),
  );
  const largest = map(limits, (limit) => maxWindow(profile, limit));
  return sort(union(range(STEP_TOKENS, largest[0], STEP_TOKENS), largest));
}

/** The window that explains most of the sightings. People pick round numbers, which settles ties. */
function windowSeen(sightings: readonly Sighting[], profile: Profile, limitTokens: number): number {
  const roundness = (window: number): number =>
    Number(window === profile.defaultWindow(sightings[0].thread.limitTokens ?? limitTokens, sightings[0].model)) * 4 +
    sum([100_000, 50_000, 20_000], (unit) => Number(window % unit === 0));
  const score = (window: number): number => {
    const trigger = window - profile.reserveTokens;
    const fitting = sum(
      sightings,
      (one) =>
        Number(fits(one, window, profile, TIGHT_SLACK_TOKENS)) + Number(fits(one, window, profile, WIDE_SLACK_TOKENS)),
    );
    // With nothing that fits, the nearest window is the answer.
    return fitting > 0 ? fitting * 10 + roundness(window) : -Math.abs(trigger - sightings[0].firedTokens);
  };
  return greatest(candidates(sightings, profile, limitTokens), score) ?? limitTokens;
}

/** Splits sightings, in order of time, wherever no one window can explain them. */
export function windowSpellsOf(sightings: readonly Sighting[], profile: Profile, limitTokens: number): WindowSpell[] {
  const all = candidates(sightings, profile, limitTokens);
  const runs: Sighting[][] = [];
  let possible: number[] = [];
  for (const sighting of sightings) {
    const explains = (window: number): boolean => fits(sighting, window, profile, WIDE_SLACK_TOKENS);
    possible = possible.filter(explains);
    if (possible.length === 0) {
      possible = all.filter(explains);
      runs.push([]);
    }
    runs[runs.length - 1].push(sighting);
  }
  const spells: WindowSpell[] = [];
  for (const [i, run] of runs.entries()) {
    // One odd compaction between others is noise, not a change of setting.
    if (run.length === 1 && i > 0 && i < runs.length - 1) continue;
    const window = windowSeen(run, profile, limitTokens);
    const last = spells.at(-1);
    if (last?.window === window) last.sightings = last.sightings.concat(run);
    else spells.push({ window, sightings: run });
  }
  return spells;
}

/** When the first thread began that ran past a trigger on one model or any, from a time on. */
export function firstOverrun(
  trace: Trace,
  where: { model?: string; trigger: number; sinceSeconds: number },
  offsetOf: (thread: Thread) => number = () => 0,
): number | undefined {
  const { calls } = trace;
  const model = where.model === undefined ? undefined : trace.models.indexOf(where.model);
  let first: number | undefined;
  for (const thread of trace.threads.filter(isConversation)) {
    const offset = offsetOf(thread);
    // One call past the trigger can be a bad estimate, but the client would then compact at once.
    for (let row = thread.start + 1; row < thread.end; row++) {
      if (contextAt(calls, row - 1) <= where.trigger + WIDE_SLACK_TOKENS || contextAt(calls, row) <= where.trigger)
        continue;
      if (
        (model !== undefined && calls.model[row] !== model) ||
        !isBilled(calls, row) ||
        (calls.time[row] && calls.time[row] - offset < where.sinceSeconds)
      )
        continue;
      first = Math.min(first ?? Infinity, calls.time[thread.start] - offset);
      break;
    }
  }
  return first;
}
