import { sum } from 'd3-array';
import type { Prices } from '../../pricing/billing.js';
import { pricesAt } from '../../pricing/derived-prices.js';
import { identify } from '../../pricing/model-id.js';
import { PRICE_DATE_SECONDS } from '../../pricing/supplement.js';
import { calibrate } from '../calibrate/calibrate.js';
import type { SettingsSource } from '../calibrate/window-in-force.js';
import { type ReplayChoices, study } from '../calibrate/work.js';
import { percentSaved } from '../plan/interval.js';
import type { Profile } from '../replay/profile.js';
import { replay } from '../replay/replay.js';
import { withWindow } from '../replay/rules.js';
import type { Cause } from '../replay/tally.js';
import { byClient, select } from '../trace/select.js';
import type { ThreadKind, Trace } from '../trace/trace.js';
import { recordedWorkload } from '../workload/from-trace.js';
import { termsAfterMove } from '../workload/retarget.js';
import type { Workload } from '../workload/workload.js';
import { activityOf, recentUse } from './activity.js';
import { type Breakdown, breakDown, type SessionSpend, type Spend } from './breakdown.js';
import { type CompactionRow, compactionRows } from './compactions.js';
import {
  type DriftInputs,
  type DriftRow,
  driftRows,
  ignoredWindow,
  latestChange,
  type TriggerChange,
} from './drift.js';
import { type HistoryFacts, historyFacts } from './history.js';
import { rateFinder } from './spend.js';
import { longestThread, recordedTimeline, type Timeline } from './timeline.js';

export interface AuditInputs extends Omit<ReplayChoices, 'ttl' | 'profile'> {
  /** The rules of the client that wrote a part of the history. */
  profileOf(trace: Trace): Profile;
  settings?: SettingsSource;
}

export interface BeforeAndAfter extends TriggerChange {
  profile: string;
  /** The later period as it ran, estimates included, and as it replays under the old window. */
  actualUsd: number;
  oldSettingUsd: number;
  savingPercent: number;
}

export interface Audit {
  /** Exactly what the logs hold, at the prices of each call's day. */
  recorded: Spend & { compactions: number; webSearchUsd: number };
  /** What was billed and not logged. */
  estimated: { usd: number; summaryUsd: number; outputUsd: number; outputTokens: number };
  unpriced: string[];
  byCause: Record<Cause, number>;
  byModel: (Spend & { model: string })[];
  byThread: (Spend & { kind: ThreadKind })[];
  missReasons: { reason: string; calls: number; usd: number }[];
  dearestSessions: SessionSpend[];
  compactions: CompactionRow[];
  drift: DriftRow[];
  /** Windows in the settings that recent contexts ran past. */
  ignoredWindows: { model: string; window: number }[];
  beforeAndAfter: BeforeAndAfter[];
  timelines: Timeline[];
  history: HistoryFacts;
}

const DEAREST_SESSIONS = 10;
const dearestFirst = <Row extends { usd: number }>(rows: Iterable<Row>): Row[] =>
  [...rows].sort((a, b) => b.usd - a.usd);

function ledgerOf(
  trace: Trace,
  workload: Workload,
  options: AuditInputs,
  atSeconds?: number,
): { spend: Breakdown; compactions: CompactionRow[]; estimated: Audit['estimated'] } {
  const ratesOf = rateFinder(trace, options.prices, atSeconds);
  const spend = breakDown(trace, workload, ratesOf, options.prices.webSearchUsd);
  const compactions = byClient(trace)
    .filter(({ threads }) => threads.some((thread) => thread.compactions.length > 0))
    .flatMap((own) => {
      const threads = workload.threads.filter(({ recorded }) => recorded?.log.client === own.threads[0].log.client);
      const { prices } = options;
      const profile = options.profileOf(own);
      const { assumptions } = calibrate({ ...workload, threads }, profile, trace.calls.tools);
      const pricesOn = (seconds: number): Prices =>
        pricesAt(prices, atSeconds === undefined ? seconds || undefined : undefined);
      return compactionRows({ trace: own, workload, rules: { profile, prices, assumptions }, pricesOn, ratesOf });
    });
  const summaryUsd = sum(compactions, (row) => row.estimatedUsd);
  const { usd: outputUsd, output: outputTokens } = spend.unlogged;
  return { spend, compactions, estimated: { usd: summaryUsd + outputUsd, summaryUsd, outputUsd, outputTokens } };
}

/** Both sides are priced from one list, so that only the setting differs. */
function beforeAndAfter(inputs: DriftInputs, options: AuditInputs): BeforeAndAfter[] {
  const change = latestChange(inputs);
  const later = change && select(inputs.trace, { sinceSeconds: change.epochSeconds });
  if (!change || !later || later.threads.length === 0) return [];
  const recorded = recordedWorkload(later);
  const { spend, estimated } = ledgerOf(later, recorded, options, PRICE_DATE_SECONDS);
  const { workload, rules } = study(later, { ...options, profile: inputs.profile, model: undefined }, recorded);
  const actualUsd = spend.total.usd + estimated.usd;
  const oldSettingUsd = replay(workload, withWindow(rules, change.oldWindow)).usd;
  if (actualUsd === 0) return [];
  return [
    {
      ...change,
      profile: inputs.profile.name,
      actualUsd,
      oldSettingUsd,
      savingPercent: percentSaved(oldSettingUsd, actualUsd),
    },
  ];
}

function repriced(logged: Trace, name: string, prices: Prices): Trace {
  const { model } = identify(name);
  return {
    ...logged,
    models: logged.models.map(() => model),
    terms: logged.terms.map((terms) => termsAfterMove(terms, name, prices)),
  };
}

/** What a history cost, and why. With `model`, the same tokens are priced at that model's rates. */
export function auditOf(logged: Trace, options: AuditInputs): Audit {
  const { prices, model, settings } = options;
  const trace = model ? repriced(logged, model, prices) : logged;
  const workload = recordedWorkload(trace);
  const { spend, compactions, estimated } = ledgerOf(trace, workload, options);
  const history = historyFacts(trace, prices);
  const clients = byClient(logged).map((own): DriftInputs => {
    const profile = options.profileOf(own);
    return {
      trace: own,
      workload,
      profile,
      prices,
      configured: (name, limit) => settings && (settings.configured(profile.name, name, limit).window ?? 'auto'),
    };
  });
  const thread = longestThread(workload);

  return {
    recorded: { ...spend.total, webSearchUsd: spend.webSearchUsd, compactions: compactions.length },
    estimated,
    unpriced: history.unpriced.map((one) => one.model),
    byCause: spend.byCause,
    byModel: dearestFirst(Array.from(spend.byModel, ([name, own]) => ({ model: name, ...own }))),
    byThread: dearestFirst(Array.from(spend.byKind, ([kind, own]) => ({ kind, ...own }))),
    missReasons: dearestFirst(Array.from(spend.byMissReason, ([reason, own]) => ({ reason, ...own }))),
    dearestSessions: dearestFirst(spend.bySession.values()).slice(0, DEAREST_SESSIONS),
    compactions,
    drift: clients.flatMap(driftRows),
    ignoredWindows: (settings ? clients : []).flatMap((inputs) => {
      const activity = activityOf(inputs.trace);
      return recentUse(inputs.trace, activity, prices).models.flatMap(({ model: name }) => {
        const window = ignoredWindow(inputs, name, activity.recentSeconds);
        return window === undefined ? [] : [{ model: name, window }];
      });
    }),
    beforeAndAfter: model ? [] : clients.flatMap((inputs) => beforeAndAfter(inputs, options)),
    timelines: thread ? [recordedTimeline(trace, thread)] : [],
    history,
  };
}
