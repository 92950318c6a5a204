import { firstOverrun, fits, periodsOf, sightingsOf } from '../calibrate/triggers.js';
import { calibrateWork, withEstimatedOutput } from '../calibrate/work.js';
import { asRecorded } from '../replay/policies/as-recorded.js';
import { maxWindow, resolveWindow, triggerOf, type WindowSetting } from '../replay/profile.js';
import { replay } from '../replay/replay.js';
import { withWindow } from '../replay/rules.js';
import { limitOf } from '../replay/tally.js';
import { sessionOffsets } from '../trace/clock.js';
import { isConversation, type Thread } from '../trace/trace.js';
import { compactionFinder, type Workload, type WorkThread, withThreads } from '../workload/workload.js';
import type { RecordedWork } from './baseline.js';
import { percentSaved } from './choice/curve.js';
import { asItWasSet } from './configure.js';

export interface OwnWindowTest {
  window: WindowSetting;
  sessions: number;
  /** How far the simulation is from what those sessions cost. */
  errorPercent: number;
}

/**
 * The test of a replay that a history allows: its automatic compactions are taken out and simulated again at
 * the window that they point to, in every session that can have run under that window.
 */
export function testOwnWindow({ trace, recorded, choices }: RecordedWork): OwnWindowTest | undefined {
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
    periodsOf(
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
  const { rules } = asItWasSet(work, trace);
  const simulated = inTest(work.workload);
  const paid = inTest(withEstimatedOutput(recorded, trace));
  const afterLastCalls = recorded.recordedOnly.filter(({ session }) => !others.has(session));
  const paidUsd = replay(
    { ...paid, recordedOnly: afterLastCalls },
    { ...work.rules, policies: [asRecorded('estimate')] },
  ).usd;
  if (paidUsd === 0) return undefined;
  return {
    window,
    sessions: new Set(simulated.threads.map(({ session }) => session)).size,
    errorPercent: -percentSaved(paidUsd, replay(simulated, withWindow(rules, window)).usd) || 0,
  };
}
