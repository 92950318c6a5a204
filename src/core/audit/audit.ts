import { greatest, groups, rollup, sort, sum } from 'd3-array';
import type { Prices } from '../../pricing/billing.js';
import { identify } from '../../pricing/model-id.js';
import { recordOf } from '../../support/collections.js';
import { formatDay } from '../../support/format.js';
import { DAY_SECONDS } from '../../support/time.js';
import type { ReplayChoices } from '../calibrate/work.js';
import { type LimitPeriodRow, limitHistory, type MeterRow } from '../limits/history.js';
import { weightedPrices } from '../limits/weighting.js';
import { leverNamesFor } from '../plan/levers/index.js';
import type { Profile, WindowSetting } from '../replay/profile.js';
import type { Cause } from '../replay/tally.js';
import { byClient, byPerson, hasSeveralPeople, select } from '../trace/select.js';
import { OVERAGE, type ThreadKind, type Trace } from '../trace/trace.js';
import type { Verdict } from '../verdict/verdict.js';
import { recordedWorkload } from '../workload/from-trace.js';
import { termsAfterMove } from '../workload/retarget.js';
import type { Workload } from '../workload/workload.js';
import { activityOf, recentUse } from './activity.js';
import { type Breakdown, breakDown, dearestFirst, type SessionSpend, type Spend } from './breakdown.js';
import { breakDownBySource, type SourceBreakdown } from './by-source.js';
import type { CompactionRow } from './compactions.js';
import { type Conclusion, conclusionsOf, mainConclusions } from './conclusions.js';
import { type DriftInputs, type DriftRow, driftRows, ignoredWindow } from './drift.js';
import { type HistoryFacts, historyFacts } from './history.js';
import { type LimitShares, withLimitShares } from './limit-shares.js';
import type { MissRow } from './misses.js';
import { withUpgrades } from './misses.js';
import { paidFor, type Unlogged } from './paid.js';
import { courseOf, oneSession, type SessionCourse } from './session.js';
import { type RateFinder, rateFinder } from './spend.js';
import { mainSubscriber, type Subscriber, type SubscriptionRow, subscribersOf } from './subscribers.js';

export const BREAKDOWNS = [
  'source',
  'miss',
  'model',
  'day',
  'month',
  'project',
  'session',
  'person',
  'group',
  'limit',
] as const;
export type BreakdownName = (typeof BREAKDOWNS)[number];

export interface AuditInputs extends Pick<ReplayChoices, 'prices' | 'model'> {
  /** The rules of the client that wrote a part of the history. */
  profileOf(trace: Trace): Profile;
  /** The window that a client's settings give a model, where they are known. */
  configured?(profile: string, model: string): WindowSetting | undefined;
  /** The breakdowns by source and by limit are worked out only if asked for. The others always are. */
  by?: BreakdownName;
  /** One session alone, by its id or the start of that. */
  session?: string;
  /** Whether an error may list the ids of sessions. */
  names?: boolean;
}

interface GroupSpend {
  usd: number;
  calls: number;
  sessions: number;
}

export interface DaySpend extends GroupSpend {
  /** As `2027-01-31`. Calls with no time are under `undated`. */
  day: string;
  dearest: Pick<SessionSpend, 'session' | 'project' | 'usd'>;
}

export interface Audit extends Partial<SourceBreakdown> {
  /** Exactly what the logs hold, at the prices of each call's day. */
  recorded: Spend & { compactions: number; webSearchUsd: number };
  estimated: Unlogged;
  unpriced: string[];
  conclusions: Conclusion[];
  byCause: Record<Cause, number>;
  /** They add up to `expiry` and `otherMisses`. */
  byMiss: MissRow[];
  byModel: (Spend & { model: string })[];
  byThread: (Spend & { kind: ThreadKind })[];
  /** The name is null where the logs give none. */
  byProject: (GroupSpend & { project: string | null })[];
  byPerson: (GroupSpend & { person: string | null })[];
  /** Where the logs were read with `groupBy`, and some have that attribute. */
  byGroup?: (GroupSpend & { group: string | null; people: number })[];
  dearestSessions: SessionSpend[];
  /** Dearest first, and ahead of the fields below, so that a session has the same number in every report. */
  bySession: SessionSpend[];
  byDay: DaySpend[];
  /** As `2027-01`, or `undated`. */
  byMonth: (GroupSpend & { month: string })[];
  /** Some of the work is from an exported trace, which has dates and no hours. */
  hasExports: boolean;
  missReasons: { reason: string; calls: number; usd: number }[];
  compactions: CompactionRow[];
  drift: DriftRow[];
  /** Windows in the settings that recent contexts ran past. */
  ignoredWindows: { model: string; window: number }[];
  /** What the latest change of settings did, for each client and person. */
  beforeAndAfter: (Verdict & { profile: string; person?: string })[];
  /** Of the session that was asked for, or with `by: 'source'` the dearest. */
  course?: SessionCourse;
  /** Each person and client that is on a subscription, if any is. */
  subscriptions?: SubscriptionRow[];
  /** With it, the rows of the conclusions and of each breakdown have a `limitPercent`. */
  limitShares?: LimitShares;
  /** Both come with `by: 'limit'`. */
  meters?: MeterRow[];
  byLimit?: LimitPeriodRow[];
  history: HistoryFacts;
}

/** The ways in which a bill is split. */
type Splits = Pick<
  Audit,
  | 'conclusions'
  | 'byCause'
  | 'byMiss'
  | 'byModel'
  | 'byThread'
  | 'byProject'
  | 'byPerson'
  | 'bySession'
  | 'byDay'
  | 'byMonth'
  | 'bySource'
>;

const DEAREST_SESSIONS = 10;

function repriced(logged: Trace, name: string, prices: Prices): Trace {
  const { model } = identify(name);
  return {
    ...logged,
    models: logged.models.map(() => model),
    terms: logged.terms.map((terms) => termsAfterMove(terms, name, prices)),
  };
}

function grouped(
  sessions: readonly SessionSpend[],
  key: 'project' | 'person' | 'group',
): (GroupSpend & { name: string | null })[] {
  return dearestFirst(
    groups(sessions, (one) => one[key] ?? null).map(([name, members]) => ({
      name,
      usd: sum(members, ({ usd }) => usd),
      calls: sum(members, ({ calls }) => calls),
      sessions: members.length,
    })),
  );
}

function groupsOf(sessions: readonly SessionSpend[]): Audit['byGroup'] {
  if (sessions.every(({ group }) => group === undefined)) return undefined;
  const people = rollup(
    sessions,
    (members) => new Set(members.flatMap(({ person }) => person ?? [])).size,
    ({ group }) => group ?? null,
  );
  return grouped(sessions, 'group').map(({ name, ...totals }) => ({
    group: name,
    people: people.get(name) ?? 0,
    ...totals,
  }));
}

function daysOf({ byDay, bySession }: Breakdown): DaySpend[] {
  return sort(byDay, ([day]) => day).map(([day, { usd, calls, sessions }]) => {
    const [id = 0, dearestUsd = 0] = greatest(sessions, ([, sessionUsd]) => sessionUsd) ?? [];
    const { session = '', project } = bySession.get(id) ?? {};
    return {
      day: day > 0 ? formatDay(day * DAY_SECONDS) : 'undated',
      usd,
      calls,
      sessions: sessions.size,
      dearest: { session, project, usd: dearestUsd },
    };
  });
}

function monthsOf({ byDay }: Breakdown): Audit['byMonth'] {
  const days = sort(byDay, ([day]) => day).map(([day, spend]) => ({ day, ...spend }));
  const monthOf = (day: number): string => (day > 0 ? formatDay(day * DAY_SECONDS).replace(/-\d+$/, '') : 'undated');
  return groups(days, ({ day }) => monthOf(day)).map(([month, members]) => ({
    month,
    usd: sum(members, ({ usd }) => usd),
    calls: sum(members, ({ calls }) => calls),
    sessions: new Set(members.flatMap(({ sessions }) => [...sessions.keys()])).size,
  }));
}

/** A window belongs to one person on one client, so each is looked at alone. */
function windowFindings(
  logged: Trace,
  { models }: Workload,
  options: AuditInputs,
): Pick<Audit, 'drift' | 'ignoredWindows'> {
  const { prices } = options;
  const each = byClient(logged).flatMap((client) => {
    const profile = options.profileOf(client);
    const people = byPerson(client);
    const configured = (name: string): WindowSetting | undefined =>
      people.length > 1 ? undefined : options.configured?.(profile.name, name);
    return people.map((trace): DriftInputs => ({ trace, models, profile, prices, configured }));
  });
  return {
    drift: each.flatMap(driftRows),
    ignoredWindows: (options.configured ? each : []).flatMap((inputs) => {
      const activity = activityOf(inputs.trace);
      return recentUse(inputs.trace, activity, prices).models.flatMap(({ model: name }) => {
        const window = ignoredWindow(inputs, name, activity);
        return window === undefined ? [] : [{ model: name, window }];
      });
    }),
  };
}

function splitsOf(spend: Breakdown, unloggedSummaryUsd: number, levers: readonly string[]): Splits {
  const sessions = dearestFirst(spend.bySession.values());
  return {
    conclusions: conclusionsOf(spend, unloggedSummaryUsd, levers),
    byCause: spend.byCause,
    byMiss: dearestFirst(spend.byMiss.values()),
    byModel: dearestFirst(Array.from(spend.byModel, ([name, totals]) => ({ model: name, ...totals }))),
    byThread: dearestFirst(Array.from(spend.byKind, ([kind, totals]) => ({ kind, ...totals }))),
    byProject: grouped(sessions, 'project').map(({ name, ...totals }) => ({ project: name, ...totals })),
    byPerson: grouped(sessions, 'person').map(({ name, ...totals }) => ({ person: name, ...totals })),
    bySession: sessions,
    byDay: daysOf(spend),
    byMonth: monthsOf(spend),
  };
}

/** The same splits at the prices that a subscriber's meters count in. Overage takes nothing from a limit. */
function weightedSplits(
  { trace, profile, weighting }: Subscriber,
  workload: Workload,
  apiPrices: Prices,
  wantsSources: boolean,
): Splits {
  const prices = weightedPrices(apiPrices, weighting);
  const weightedRatesOf = rateFinder(trace, prices);
  const ratesOf: RateFinder = (row) => (trace.calls.flags[row] & OVERAGE ? undefined : weightedRatesOf(row));
  const { summaryUsd } = paidFor(trace, workload, { profile, prices }).estimated;
  return {
    ...splitsOf(breakDown(trace, workload, ratesOf, 0), summaryUsd, leverNamesFor(profile)),
    bySource: wantsSources ? breakDownBySource(trace, ratesOf, 0).bySource : undefined,
  };
}

function limitsOf(subscribers: readonly Subscriber[], prices: Prices): Pick<Audit, 'meters' | 'byLimit'> {
  const each = subscribers.map(({ trace, priorWeight }) => limitHistory(trace, prices, priorWeight));
  return { meters: each.flatMap(({ meters }) => meters), byLimit: each.flatMap(({ byLimit }) => byLimit) };
}

/** What a history cost, and why. With `model`, the same tokens are priced at that model's rates. */
export function auditOf(whole: Trace, options: AuditInputs): Omit<Audit, 'beforeAndAfter'> {
  const { prices, model, by, session } = options;
  const logged = session === undefined ? whole : oneSession(whole, session, options.names === true);
  const trace = model ? repriced(logged, model, prices) : logged;
  const workload = recordedWorkload(trace);
  const ratesOf = rateFinder(trace, prices);
  const spend = breakDown(trace, workload, ratesOf, prices.webSearchUsd);
  const payments = byClient(trace).map((ofClient) => {
    const profile = options.profileOf(ofClient);
    // A session's estimates are then those that it has in an audit of everything.
    const measuredOn =
      session === undefined ? undefined : recordedWorkload(select(whole, { client: ofClient.threads[0].log.client }));
    return { profile, ...paidFor(ofClient, workload, { profile, prices }, measuredOn) };
  });
  const compactions = sort(
    payments.flatMap((one) => one.compactions),
    ({ epochSeconds }) => epochSeconds,
  );
  const estimated = recordOf(['usd', 'summaryUsd', 'outputUsd', 'outputTokens'] as const, (key) =>
    sum(payments, (one) => one.estimated[key]),
  );
  // Its dates are those of `byDay`, and so on the real clock.
  const history = historyFacts(trace, prices, { byCalendar: true });
  const [dearest = 0] = greatest(spend.bySession, ([, { usd }]) => usd) ?? [];
  const levers = payments.flatMap(({ profile }) => leverNamesFor(profile));
  const wantsSources = by === 'source' || session !== undefined;
  const sources = wantsSources ? breakDownBySource(trace, ratesOf, prices.webSearchUsd) : undefined;
  const inDollars = { ...splitsOf(spend, estimated.summaryUsd, levers), ...sources };
  const subscribers = subscribersOf(logged, options.profileOf, prices);
  const subscriber = model || hasSeveralPeople(logged) ? undefined : mainSubscriber(subscribers);
  const splits = subscriber
    ? withLimitShares(inDollars, weightedSplits(subscriber, workload, prices, wantsSources), {
        client: subscriber.row.client,
        isOnlyClient: payments.length === 1,
      })
    : inDollars;
  return {
    recorded: { ...spend.total, webSearchUsd: spend.webSearchUsd, compactions: compactions.length },
    estimated,
    unpriced: history.unpriced.map((one) => one.model),
    ...splits,
    conclusions: mainConclusions(splits.conclusions),
    byMiss: withUpgrades(splits.byMiss, whole),
    byGroup: groupsOf(splits.bySession),
    dearestSessions: splits.bySession.slice(0, DEAREST_SESSIONS),
    hasExports: trace.threads.some(({ exported }) => exported),
    missReasons: dearestFirst(Array.from(spend.byMissReason, ([reason, totals]) => ({ reason, ...totals }))),
    compactions,
    ...windowFindings(logged, workload, options),
    course: wantsSources ? courseOf(trace, workload, dearest, ratesOf, compactions) : undefined,
    ...(subscribers.length > 0 && { subscriptions: subscribers.map(({ row }) => row) }),
    ...(by === 'limit' && limitsOf(subscribers, prices)),
    history,
  };
}
