import { least } from 'd3-array';
import { calibrateWork } from '../calibrate/work.js';
import { billFor, idleAsRecorded } from '../config/configure.js';
import { percentSaved } from '../costs/curve.js';
import type { Rediscovery } from '../replay/profile.js';
import { dateOf } from '../trace/clock.js';
import { select } from '../trace/select.js';
import { recordedWorkload } from '../workload/from-trace.js';
import { type DriftInputs, latestChange, type TriggerChange } from './drift.js';
import { paidFor } from './paid.js';

export interface BeforeAndAfter extends TriggerChange {
  profile: string;
  person?: string;
  /** The date of the change. */
  day?: string;
  /** The later period as it ran, estimates included, and as it replays under the old window. */
  actualUsd: number;
  oldSettingUsd: number;
  savingPercent: number;
}

/** What the latest change of window did. Both sides are priced from one list, so that only the setting differs. */
export function beforeAndAfter(inputs: DriftInputs, rediscovery: Rediscovery | undefined): BeforeAndAfter[] {
  const { profile, prices, trace } = inputs;
  const change = latestChange(inputs);
  const later = change && select(trace, { sinceSeconds: change.epochSeconds });
  if (!change || !later || later.threads.length === 0) return [];
  const recorded = recordedWorkload(later);
  const { recordedUsd, estimated } = paidFor(later, recorded, inputs, true);
  const actualUsd = recordedUsd + estimated.usd;
  if (actualUsd === 0) return [];
  const work = calibrateWork(later, { profile, prices, rediscovery }, recorded);
  const oldSettingUsd = billFor(work, { ...idleAsRecorded(later), window: change.oldWindow }).usd;
  const { person } = trace.threads[0];
  const firstAfter = least(later.threads, ({ start }) => trace.calls.time[start]) ?? later.threads[0];
  return [
    {
      ...change,
      profile: profile.name,
      person,
      day: dateOf(later, firstAfter, change.epochSeconds),
      actualUsd,
      oldSettingUsd,
      savingPercent: percentSaved(oldSettingUsd, actualUsd),
    },
  ];
}
