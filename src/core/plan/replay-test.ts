import { firstOverrun, fits, sightingsOf, windowSpellsOf } from '../calibrate/triggers.js';
import { calibrateWork, withEstimatedOutput } from '../calibrate/work.js';
import { billFor, idleAsRecorded } from '../config/configure.js';
import { percentSaved } from '../costs/curve.js';
import { maxWindow, resolveWindow, triggerOf, type WindowSetting } from '../replay/profile.js';
import { limitOf } from '../replay/tally.js';
import { sessionOffsets } from '../trace/clock.js';
import { isConversation, type Thread } from '../trace/trace.js';
import { compactionFinder, type Workload, type WorkThread, withThreads } from '../workload/workload.js';
import type { Person } from './person.js';

export interface ReplayTest {
  window: WindowSetting;
  sessions: number;
  /** How far the simulation is from what those sessions cost. */
  errorPercent: number;
}

/**
 * The test of a replay that a history allows: its automatic compactions are taken out and simulated again at
 * the window that they point to, in every session that can have run under that window.
 */
export function testReplay({ whole: { trace, recorded }, choices }: Person): ReplayTest | undefined {
  const { profile, prices } = choices;
  const sightings = sightingsOf(trace, sessionOffsets(trace));
  const last = sightings.at(-1);
  if (!last) return undefined;
  const models = new Map(
    recorded.threads.map((thread) => [thread.recorded, recorded.models[recorded.steps.model[thread.end - 1]]]),
  );
  const limits = new Map(recorded.models.map((model) => [model, limitOf(model, prices, profile)]));
  const limitFor = (thread: Thread): number => limits.get(models.get(thread) ?? recorded.models[0]) ?? Infinity;
  const windowFor = (setting: WindowSetting, thread: Thread): number =>
    Math.min(
      resolveWindow(setting, profile, limitFor(thread), models.get(thread)?.model ?? ''),
      maxWindow(profile, limitFor(thread)),
    );
  const seen =
    windowSpellsOf(
      sightings.filter(({ model }) => model === last.model),
      profile,
      limitFor(last.thread),
    ).at(-1)?.window ?? 'auto';
  const explained = (setting: WindowSetting): number =>
    sightings.filter((one) => fits(one, windowFor(setting, one.thread), profile)).length;
  const window = explained('auto') >= explained(seen) ? 'auto' : seen;

  const others = new Set(
    sightings.filter((one) => !fits(one, windowFor(window, one.thread), profile)).map(({ thread }) => thread.session),
  );
  for (const thread of trace.threads.filter(isConversation)) {
    const trigger = triggerOf(profile, windowFor(window, thread), Infinity);
    if (firstOverrun({ ...trace, threads: [thread] }, { trigger, sinceSeconds: 0 }) !== undefined)
      others.add(thread.session);
  }
  // With no compaction between two calls, the replay would match by construction.
  const compactionsIn = compactionFinder(recorded);
  const isSimulated = (thread: WorkThread): boolean =>
    !others.has(thread.session) && compactionsIn(thread).some(([, { manual }]) => !manual);
  if (!recorded.threads.some(isSimulated)) return undefined;
  const work = calibrateWork(trace, { profile, prices, rediscovery: choices.rediscovery }, recorded);
  const inTest = (workload: Workload): Workload => withThreads(workload, ({ session }) => !others.has(session));
  const simulated = { ...work, workload: inTest(work.workload) };
  const recordedOnly = recorded.recordedOnly.filter(({ session }) => !others.has(session));
  const paid = { ...work, workload: { ...inTest(withEstimatedOutput(recorded, trace)), recordedOnly } };
  const paidUsd = billFor(paid, { window: 'recorded' }).usd;
  if (paidUsd === 0) return undefined;
  return {
    window,
    sessions: new Set(simulated.workload.threads.map(({ session }) => session)).size,
    errorPercent: -percentSaved(paidUsd, billFor(simulated, { ...idleAsRecorded(trace), window }).usd) || 0,
  };
}
