import { groups, sum } from 'd3-array';
import { profileNamed } from '../../clients/index.js';
import { decidingPercent, LEAST_PLAN_PERCENT } from '../../core/plan/changes.js';
import type { Difference } from '../../core/plan/differences.js';
import { PLAN_LEVERS, WINDOW_LEVER } from '../../core/plan/levers/index.js';
import type { LimitSaving } from '../../core/plan/limits.js';
import type { Change, Obstacle, Recommendation } from '../../core/plan/recommendation.js';
import { planOf } from '../../core/plan/recommendation.js';
import {
  formatDates,
  formatNumber,
  formatPercent,
  formatWindow,
  listSome,
  modelTitle,
  plural,
} from '../../support/format.js';
import type { Line } from '../model.js';
import { pricedLikeLine, SYNTHETIC_NOTE } from '../parts.js';
import type { Money } from './money.js';
import { moneyOf } from './money.js';

const OBSTACLES: Record<Obstacle, (model: string) => string> = {
  unpriced: (model) => `${model} has no price. Give its rates with --prices, or choose another model with --model.`,
  'only totals': () =>
    'Most of these calls record no input tokens, so they can be totalled by an audit, but not replayed.',
  'too little history': () => 'There is too little history to judge. Try again after a few long sessions.',
  'all overridden': () => 'Every project sets a window for itself, so the setting makes no difference.',
};
/** A period within this many days of 30 is about a month. */
const MONTH_SLACK_DAYS = 3;

export const countPeople = (count: number): string => `${formatNumber(count)} ${count === 1 ? 'person' : 'people'}`;

export function obstacleLine({ obstacle, model }: Recommendation): Line {
  return obstacle && OBSTACLES[obstacle](model);
}

export function currentText({ current, evidence }: Recommendation): string {
  return new Set(evidence?.people?.each.map((one) => one.current)).size > 1
    ? "each person's window"
    : formatWindow(current);
}

export function changeText({ lever, to }: Pick<Change, 'lever' | 'to'>, profile: string): string {
  return (
    PLAN_LEVERS.find(({ name }) => name === lever)?.describe(to) ?? profileNamed(profile).wording.window(Number(to))
  );
}

/** Names the main model where another model's window changes, so that the two aren't confused. */
function onMainModel({ model, changes }: Recommendation): string {
  return changes.some((one) => one.model !== undefined && one.model !== model) ? ` on ${modelTitle(model)}` : '';
}

/** What to type, or to leave alone. */
export function actionText(advice: Recommendation): string {
  const { obstacle, changes, profile, evidence } = advice;
  if (obstacle) return 'No recommendation';
  const setsWindow = planOf(advice).window !== undefined;
  if (setsWindow || (changes.length === 1 && changes[0].lever !== WINDOW_LEVER)) {
    // Someone who types only this line should know when most of the saving is elsewhere.
    const isLesserPart = decidingPercent(changes[0]) < sum(changes, decidingPercent) / 2;
    const rest = isLesserPart ? `, and ${plural(changes.length - 1, 'more change')}` : '';
    // A line to type is not a sentence until it has a verb.
    return changeText(changes[0], profile).replace(/^(?![A-Z])/, 'Set ') + rest;
  }
  if (evidence?.searchedWindow === false)
    return changes.length > 0 ? `Make ${plural(changes.length, 'change')}` : 'Nothing to apply';
  return `Keep ${currentText(advice)}${onMainModel(advice)}${changes.length > 0 ? `, and make ${plural(changes.length, 'other change')}` : ''}`;
}

/** As `13% less`, or `1% more`. */
export function lessOrMore(savingPercent: number): string {
  return Math.abs(savingPercent) < 0.05
    ? 'the same'
    : `${formatPercent(Math.abs(savingPercent))} ${savingPercent > 0 ? 'less' : 'more'}`;
}

/** `ofWhat` follows the saving, and comes before its interval. */
export function savingText(percent: number, interval: readonly number[] | undefined, ofWhat = ''): string {
  const saving = lessOrMore(percent) + ofWhat;
  if (!interval) return saving;
  const [low, high] = interval;
  if (low > -0.05) return `${saving} (${formatPercent(Math.abs(low))} to ${formatPercent(high)})`;
  return `${saving}, and could be between ${lessOrMore(low)} and ${lessOrMore(high)}`;
}

const REASONS: Record<Difference['reason'], (isDearerNow: boolean) => string> = {
  prices: (isDearerNow) => `before prices ${isDearerNow ? 'rose' : 'fell'}`,
  model: () => 'on the models that really did the work',
  settings: () => 'before your other settings changed',
  cache: () => "since the cache's lifetime was not always today's",
  window: () => "since the window was not always today's",
  idle: () => 'before idle sessions were compacted',
};

function paidLine({ paidUsd = 0, differences, billing, evidence, history }: Recommendation, money: Money): Line {
  const [largest] = differences;
  const start = billing === 'plan' || evidence?.people ? 'As logged it came to' : 'You paid';
  if (largest?.reason === 'model' && history.unpriced.length > 0)
    return `${start} ${money.text(paidUsd)}, without the calls that have no price.`;
  return largest && `${start} ${money.text(paidUsd)}, ${REASONS[largest.reason](largest.percent > 0)}.`;
}

function monthLine({ period, monthlyShare, beforeUsd = 0, afterUsd = 0, action }: Recommendation, money: Money): Line {
  if (!period || !monthlyShare || Math.abs(period.days - 30) <= MONTH_SLACK_DAYS) return false;
  const after = action === 'set' ? `, or ${money.text(afterUsd * monthlyShare)} with the plan` : '';
  return `That is ${period.days} days. At this pace a month costs ${money.text(beforeUsd * monthlyShare)}${after}.`;
}

/** As `2% to 13% less`, or `between 1% more and 7% less`. */
export function rangeText([low, high]: readonly number[]): string {
  if (lessOrMore(low) === lessOrMore(high)) return lessOrMore(low);
  if (Math.abs(low) < 0.05) return `up to ${lessOrMore(high)}`;
  return low > 0
    ? `${formatPercent(low)} to ${lessOrMore(high)}`
    : `between ${lessOrMore(low)} and ${lessOrMore(high)}`;
}

/** A subscriber pays a flat fee, so their limits come first and API dollars second. */
function limitLines(
  advice: Recommendation,
  { savingPercent, range, interval, measured, weekPercent }: LimitSaving,
): Line[] {
  const { action, beforeUsd = 0, afterUsd = 0, period, evidence } = advice;
  const money = moneyOf(advice);
  const isSet = action === 'set';
  const work = `work${period ? ` ${formatDates(period)}` : ''}`;
  const isRange = !measured && range[0] !== range[1];
  const ofWhat = weekPercent ? '' : ' of your usage limits';
  // The range is over what a read may weigh, and the interval over sessions. Either can be the wider.
  const widest = [Math.min(range[0], interval?.[0] ?? Infinity), Math.max(range[1], interval?.[1] ?? -Infinity)];
  const saving = isRange ? rangeText(widest) + ofWhat : savingText(savingPercent, interval, ofWhat);
  const [before, after] = [weekPercent?.before ?? 0, weekPercent?.after ?? 0].map(formatPercent);
  return [
    weekPercent && `A typical week uses ${before} of your weekly limit.${isSet ? ` With this plan, ${after}.` : ''}`,
    isSet && (weekPercent ? `That is ${saving}.` : `With this plan you use ${saving}.`),
    isSet &&
      isRange &&
      `Expect about ${lessOrMore(savingPercent)}. Nobody has published how much a cached token counts.`,
    !isSet &&
      evidence?.searchedWindow &&
      `No change to the settings would safely save ${LEAST_PLAN_PERCENT}% of your usage limits.`,
    money &&
      `At API prices, your ${work} costs ${money.text(beforeUsd)}${isSet ? `, or ${money.text(afterUsd)} with the plan` : ''}.`,
    money && paidLine(advice, money),
  ];
}

/** What the period costs, with nothing changed and under the plan. */
export function billLines(advice: Recommendation): Line[] {
  const { action, beforeUsd = 0, afterUsd = 0, savingPercent, period, evidence, limits, overagePercent } = advice;
  if (limits) return limitLines(advice, limits);
  const money = moneyOf(advice);
  const work = `${evidence?.people ? 'their' : 'your'} work${period ? ` ${formatDates(period)}` : ''}`;
  const saving = savingText(savingPercent, evidence?.interval);
  const keep =
    evidence?.searchedWindow &&
    action === 'keep' &&
    `No change to the settings would safely save ${LEAST_PLAN_PERCENT}%.`;
  if (!money) return [keep || (action === 'set' && `With this plan, ${work} costs ${saving}.`)];
  return [
    `At today's settings, ${work} costs ${money.text(beforeUsd)}.`,
    action === 'set' ? `With this plan it costs ${money.text(afterUsd)}, which is ${saving}.` : keep,
    paidLine(advice, money),
    monthLine(advice, money),
    overagePercent !== undefined &&
      `This is in API dollars, since ${formatPercent(overagePercent)} of your use was past a limit, and paid for.`,
  ];
}

export function rangeLine([{ range, evidence, model, limits }, ...others]: readonly Recommendation[]): Line {
  const [low, high] = range.map(formatWindow);
  const start = others.length > 0 ? `On ${modelTitle(model)}, any` : 'Any';
  return (
    evidence?.searchedWindow &&
    low !== high &&
    `${start} window from ${low} to ${high} ${limits ? 'is' : 'costs'} within 3% of this one.`
  );
}

export function capLine(advice: Recommendation): Line {
  const { cap, profile } = advice;
  if (cap === undefined) return false;
  return `Optional${onMainModel(advice)}, and no dearer so far: ${profileNamed(profile)
    .wording.window(cap)
    .replace(/^Compact/, 'compact')} caps long sessions.`;
}

export function waitLine({ history, evidence, period }: Recommendation): Line {
  if (!evidence) return false;
  const { before, after, people } = evidence;
  const days = history.activeDays * (people?.each.length ?? 1);
  const isDaily = history.activeDays > 1 && Math.abs(after.compactions - before.compactions) >= days;
  const [more, wait] = [after.compactions - before.compactions, after.waitSeconds - before.waitSeconds].map(
    (total) => total / (isDaily ? days : 1),
  );
  if (Math.abs(more) < 0.5) return false;
  const daily = history.activeDays < (period?.days ?? 0) / 2 ? 'each day of work' : 'a day';
  const count = `${plural(Math.round(Math.abs(more)), `${more > 0 ? 'more' : 'fewer'} compaction`)} ${isDaily ? daily : 'in all'}`;
  const who = people ? (isDaily ? 'Each person' : 'They') : 'You';
  return more > 0 && wait >= 30
    ? `${who} would have ${count}, and wait about ${plural(Math.round(wait / 60), 'minute')} for ${Math.round(more) > 1 ? 'them' : 'it'}.`
    : `${who} would have ${count}.`;
}

/** What a reader has to know to take the figures rightly. */
export function caveatLines(advice: Recommendation): Line[] {
  const { history, model, pricedLike, profile, profileAssumed, currentSource, overridingProjects, leftModels } = advice;
  const { evidence, confidence, action, emptyLevers = [], peopleEndedEarly = [] } = advice;
  const sessions = action === 'set' ? (evidence?.differingSessions ?? 0) : history.sessions;
  const leftOut = evidence?.peopleLeftOut ?? 0;
  return [
    history.synthetic && SYNTHETIC_NOTE,
    advice.windowVariable &&
      planOf(advice).window !== undefined &&
      `First remove ${advice.windowVariable}, which overrides this setting.`,
    ...groups(emptyLevers, ({ reason }) => reason).map(
      ([reason, same]) => `Nothing from --levers ${same.map(({ lever }) => lever).join()}: ${reason}.`,
    ),
    pricedLikeLine(model, pricedLike),
    leftModels.length > 0 &&
      `You no longer use ${listSome(
        leftModels.map((one) => modelTitle(one.model)),
        2,
      )}, so that work is priced on ${modelTitle(leftModels[0].toModel)}.`,
    confidence === 'provisional' &&
      sessions > 0 &&
      `${action === 'set' ? 'The main change affects' : 'This rests on'} only ${plural(sessions, 'session')}, so more work may alter it.`,
    profileAssumed &&
      `These logs name no client, so ${profileNamed(profile).title} is assumed. --profile names another.`,
    currentSource.overrun && 'Recent contexts ran past your window, so it is new or something overrides it.',
    ...groups(peopleEndedEarly, ({ isLeftOut }) => isLeftOut).map(([isLeftOut, people]) => {
      const logs = `The logs of ${listSome(people.map(({ person }) => person))}`;
      return isLeftOut
        ? `${logs} end before these days, and are left out. An earlier --since takes them in.`
        : `${logs} show no work in the last week of these days. If an export is late, these figures are too low.`;
    }),
    leftOut > 0 && `The logs of ${countPeople(leftOut)} hold only totals, and are left out.`,
    overridingProjects.length > 0 &&
      `These projects set a window for themselves, and keep it: ${listSome(overridingProjects)}.`,
  ];
}
