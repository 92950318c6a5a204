import { range, sum } from 'd3-array';
import { firstOverrun, fits, sightingsOf } from '../calibrate/triggers.js';
import { PLAN_LEVERS } from '../plan/levers/index.js';
import type { Person } from '../plan/person.js';
import { TTL_SECONDS } from '../replay/cache.js';
import type { Profile } from '../replay/profile.js';
import { triggerOf } from '../replay/profile.js';
import { firedWhenIdle } from '../trace/idle.js';
import type { Thread, ThreadKind, Trace } from '../trace/trace.js';
import { contextAt, UNSTATED_TTL } from '../trace/trace.js';
import type { ChangedSetting } from './change.js';

/** A setting that `--apply` wrote, and that the logs since show the client not to be using. */
export interface UnusedSetting extends ChangedSetting {
  /** What sets another value now, or `removed` if nothing sets one. Missing if the settings still hold ours. */
  cause?: string;
}

/** A few writes at another TTL, as a summary request makes, prove nothing. */
const LEAST_WRITES = 20;

function writesAtOtherTtl({ calls }: Trace, threads: readonly Thread[], ttl: ChangedSetting['to']): boolean {
  const [wanted, other] =
    ttl === '1h' ? [calls.cacheWrite1h, calls.cacheWrite5m] : [calls.cacheWrite5m, calls.cacheWrite1h];
  const count = (column: Uint32Array): number =>
    sum(
      threads,
      ({ start, end }) =>
        range(start, end).filter((row) => column[row] > 0 && !(calls.flags[row] & UNSTATED_TTL)).length,
    );
  return count(other) >= LEAST_WRITES && count(other) > 3 * count(wanted);
}

/** Whether a session sat idle at a size that the floor should have compacted, or was compacted where it should not have been. */
function ignoresIdleFloor(
  { calls }: Trace,
  threads: readonly Thread[],
  floor: ChangedSetting['to'],
  profile: Profile,
): boolean {
  const least = typeof floor === 'number' ? floor : Infinity;
  const idleAt = threads.flatMap((thread) =>
    thread.compactions.filter((one) => firedWhenIdle(calls, thread, one)).map(({ preTokens = Infinity }) => preTokens),
  );
  const passedOver = sum(
    threads.filter(({ headless }) => !headless),
    (thread) =>
      range(thread.start + 1, thread.end).filter(
        (row) =>
          calls.time[row] - calls.time[row - 1] > TTL_SECONDS['1h'] &&
          calls.cacheWrite1h[row - 1] > 0 &&
          Math.min(contextAt(calls, row - 1), contextAt(calls, row)) >= least,
      ).length,
  );
  // A laptop that sleeps, or a session that is closed and resumed, passes a pause with no compaction too.
  const workedOnce = idleAt.some((tokens) => tokens < (profile.idle?.aboveTokens ?? 0));
  return idleAt.some((tokens) => tokens < 0.9 * least && Number.isFinite(tokens)) || (passedOver >= 3 && !workedOnce);
}

export function unusedSettings(person: Person, since: Trace, settings: readonly ChangedSetting[]): UnusedSetting[] {
  const { profile } = person.work;
  const ofKind = (wanted: ThreadKind): Thread[] => since.threads.filter(({ kind }) => kind === wanted);
  return settings.flatMap((setting) => {
    const { lever, model, from, to } = setting;
    const key = PLAN_LEVERS.find(({ name }) => name === lever)?.key ?? 'window';
    const overridden = new Set(person.config.projectWindows?.map(({ project }) => project));
    const governed = { ...since, threads: since.threads.filter(({ project }) => !overridden.has(project ?? '')) };
    const firesAt = (window: unknown): boolean =>
      sightingsOf(governed).some((one) => (model ?? one.model) === one.model && fits(one, Number(window), profile));
    const isUnused = {
      window: () =>
        Number(to) < Number(from)
          ? firstOverrun(governed, { model, trigger: triggerOf(profile, Number(to), Infinity), sinceSeconds: 0 }) !==
              undefined && !firesAt(to)
          : firesAt(from) && !firesAt(to),
      ttl: () => writesAtOtherTtl(since, ofKind('main'), to),
      subagentTtl: () => writesAtOtherTtl(since, ofKind('subagent'), to),
      idle: () => ignoresIdleFloor(since, ofKind('main'), to, profile),
    }[key]();
    if (!isUnused) return [];
    const { settings: known } = person.inputs;
    const name = model ?? person.models[0].name;
    const isStillSet = !known || known.configFor(name)[key] === to;
    return { ...setting, cause: isStillSet ? undefined : (known.originOf(name, key) ?? 'removed') };
  });
}
