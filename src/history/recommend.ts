import { sum } from 'd3-array';
import { clientOf, profileNamed } from '../clients/index.js';
import { historyFacts } from '../core/audit/history.js';
import { WINDOW_LEVER } from '../core/plan/levers/index.js';
import type { Proposal } from '../core/plan/levers/lever.js';
import { type Person, personOf, surveyHistory } from '../core/plan/person.js';
import { findingsOf, obstacleTo, type Planned, personalFindings, planFor } from '../core/plan/recommend.js';
import type { Recommendation } from '../core/plan/recommendation.js';
import { peopleOf } from '../core/plan/team.js';
import { byPerson, select } from '../core/trace/select.js';
import type { Trace } from '../core/trace/trace.js';
import { isObject } from '../support/json.js';
import type { ClientInputs, ClientOptions } from './advice-inputs.js';
import { profileOf, settingNameIn } from './choose-client.js';

/** A recommendation, and how the client's settings name its model. */
export interface Advice {
  recommendation: Recommendation;
  settingName: string;
}

/** With what it was made from, for a page that prices other configs too. */
export interface WorkedAdvice extends Advice {
  persons: Person[];
  planned?: Planned;
  /** Behind its options. */
  proposals?: Proposal[];
}

/** A model with no price of its own gets percentages, and never dollars. */
function withoutDollars(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutDollars);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, inner]) => (/^usd$|Usd/.test(key) ? [] : [[key, withoutDollars(inner)]])),
  );
}

function adviceFor(
  all: Person[],
  given: Pick<Recommendation, 'share' | 'history' | 'overridingProjects'>,
  options: ClientOptions,
  known: { isMain: boolean; instructionTokens?: number; settingName?: string },
): WorkedAdvice {
  // One person's few calls shouldn't deny a team its answer.
  const usable = all.filter((person) => !obstacleTo(person));
  const persons = (usable.length > 0 ? usable : all).toSorted((a, b) => b.paidUsd - a.paidUsd);
  const [first] = persons;
  const { work, window, config } = first.situation;
  const profile = profileNamed(work.rules.profile.name);
  const model = work.model ?? '';
  const pricedLike = persons
    .map((person) => options.prices.standInFor?.(person.situation.work.model ?? ''))
    .find(Boolean);
  const unchanged: Recommendation = {
    profile: profile.name,
    profileAssumed: options.profile === undefined && clientOf(first.trace).assumedProfile !== undefined,
    model,
    pricedLike,
    billing: options.billing ?? (first.seemsSubscribed ? 'plan' : 'api'),
    action: 'keep',
    confidence: 'none',
    obstacle: obstacleTo(first),
    window,
    current: window,
    currentSource: first.currentSource,
    ttl: config.ttl,
    currentTtl: config.ttl,
    savingPercent: 0,
    differences: [],
    changes: [],
    options: [],
    range: [window, window],
    ...given,
  };
  const settingName = known.settingName ?? settingNameIn(first.trace, model);
  if (unchanged.obstacle) return { recommendation: unchanged, settingName, persons };

  // The other levers serve every model, so the main model decides them.
  const levers = known.isMain
    ? options.levers
    : [WINDOW_LEVER].filter((name) => options.levers?.includes(name) ?? true);
  const choices = {
    levers,
    billing: options.billing,
    instructionFiles: profile.wording.instructions,
    instructionTokens: known.instructionTokens,
  };
  const planned = planFor(persons, choices);
  const { evidence, ...findings } = findingsOf(persons, planned);
  const { backtest, ownWindow, proposals, ...personal }: Partial<ReturnType<typeof personalFindings>> =
    persons.length === 1 && known.isMain ? personalFindings(first, planned, choices) : {};
  const people = all.length > 1 ? peopleOf(persons, planned, choices) : undefined;
  const recommendation = {
    ...unchanged,
    ...findings,
    ...personal,
    evidence: { ...evidence, backtest, ownWindow, people, peopleLeftOut: people && all.length - persons.length },
  };
  return {
    recommendation: pricedLike ? (withoutDollars(recommendation) as Recommendation) : recommendation,
    settingName,
    persons,
    planned,
    proposals,
  };
}

function adviceForTeam(trace: Trace, members: Trace[], options: ClientOptions): WorkedAdvice {
  const choices = { ...options, profile: profileOf(trace, options.profile) };
  const persons = members.map((own) => {
    const surveyed = surveyHistory(own, choices);
    return personOf({ ...choices, trace: own, model: options.model ?? surveyed.use.models[0]?.model ?? '' }, surveyed);
  });
  return adviceFor(
    persons,
    { share: 1, history: historyFacts(trace, options.prices), overridingProjects: [] },
    options,
    { isMain: true },
  );
}

function adviceForClient(whole: Trace, { options, models }: ClientInputs): WorkedAdvice[] {
  if (!models) return [adviceForTeam(whole, byPerson(whole), options)];
  const { prices } = options;
  const profile = profileOf(whole, options.profile);
  const all = surveyHistory(whole, { profile, prices });
  const history = historyFacts(whole, prices, all.activity);
  return models.map(({ model, share, config, overridingProjects, ...known }, i) => {
    const governed = whole.threads.filter(({ project }) => !overridingProjects.includes(project ?? ''));
    const isWhole = governed.length === whole.threads.length || governed.length === 0;
    const trace = isWhole ? whole : { ...whole, threads: governed };
    const person = personOf(
      { ...options, profile, trace, model, config },
      isWhole ? all : surveyHistory(trace, { profile, prices }),
    );
    if (governed.length === 0) person.obstacle = 'all overridden';
    return adviceFor([person], { share, history, overridingProjects }, options, { ...known, isMain: i === 0 });
  });
}

/** The advice for each client, dearest first. It depends on nothing but its arguments, so it can be kept. */
export function advise(whole: Trace, inputs: readonly ClientInputs[]): WorkedAdvice[] {
  const advice = inputs.map((own) => adviceForClient(select(whole, { client: own.client }), own));
  const spend = ([main]: WorkedAdvice[]): number =>
    main.planned?.beforeUsd ?? sum(main.persons, ({ paidUsd }) => paidUsd);
  return advice.sort((a, b) => spend(b) - spend(a)).flat();
}
