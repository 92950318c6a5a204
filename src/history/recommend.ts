import { sum } from 'd3-array';
import { clientOf, clientWith, profileNamed } from '../clients/index.js';
import { historyFacts } from '../core/audit/history.js';
import type { Config } from '../core/config.js';
import { LEVER_NAMES, WINDOW_LEVER } from '../core/plan/levers/index.js';
import type { Proposal } from '../core/plan/levers/lever.js';
import { type Person, personOf, type Surveyed, surveyHistory } from '../core/plan/person.js';
import {
  findingsOf,
  obstacleTo,
  type PlanChoices,
  type Planned,
  personalFindings,
  planFor,
} from '../core/plan/recommend.js';
import type { Recommendation } from '../core/plan/recommendation.js';
import { peopleOf } from '../core/plan/team.js';
import { checkWindow, type WindowSetting } from '../core/replay/profile.js';
import { byClient, byPerson } from '../core/trace/select.js';
import type { Trace } from '../core/trace/trace.js';
import type { Prices } from '../pricing/billing.js';
import { withStandIns } from '../pricing/derived-prices.js';
import { canonicalModel } from '../pricing/model-id.js';
import { InputError } from '../support/errors.js';
import { isObject } from '../support/json.js';
import { suggest } from '../support/suggest.js';
import { type HistoryOptions, withDefaults } from './analyse.js';
import { profileOf, settingNameIn } from './choose-client.js';
import type { OwnSettings } from './own-settings.js';

export interface AdviceOptions extends HistoryOptions, Pick<PlanChoices, 'levers' | 'billing'> {
  /** The window in force, in place of the one found in the settings or the logs. */
  current?: WindowSetting;
  settings?: OwnSettings;
}

/** A recommendation, with what it was made from, for a page that prices other configs too. */
export interface Advice {
  recommendation: Recommendation;
  /** How the client's settings name its model. */
  settingName: string;
  persons: Person[];
  planned?: Planned;
  /** Behind its options. */
  proposals?: Proposal[];
}

/** A model below this share of recent spend gets no row. */
const MIN_MODEL_SHARE = 0.15;

type Options = AdviceOptions & { prices: Prices };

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
  options: Options,
  known: { isMain: boolean; instructionTokens?: number; settingName?: string },
): Advice {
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

/** The model that the settings name comes first, and then those with a real share of recent use. */
function modelsFor(
  { use }: Surveyed,
  given: string | undefined,
  named: string | undefined,
): { model: string; share: number }[] {
  if (given) return [{ model: given, share: 1 }];
  const used = use.models.filter(({ share }, i) => i === 0 || share >= MIN_MODEL_SHARE);
  if (!named) return used;
  const isNamed = ({ model }: { model: string }): boolean => model === canonicalModel(named);
  return [{ model: named, share: use.models.find(isNamed)?.share ?? 0 }, ...used.filter((one) => !isNamed(one))];
}

function adviceForTeam(trace: Trace, members: Trace[], options: Options): Advice {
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

function adviceForClient(whole: Trace, options: Options): Advice[] {
  const profile = profileOf(whole, options.profile);
  if (options.current !== undefined) checkWindow(options.current, profile);
  const members = byPerson(whole);
  if (members.length > 1) return [adviceForTeam(whole, members, options)];

  const { prices } = options;
  const settings = clientOf(whole).assumedProfile ? undefined : options.settings?.of(profile.name);
  const all = surveyHistory(whole, { profile, prices });
  const history = historyFacts(whole, prices, all.activity);
  return modelsFor(all, options.model, settings?.namedModel).map(({ model, share }, i) => {
    const settingName = (model === settings?.namedModel && settings.settingName) || settingNameIn(whole, model);
    const folders = new Set(settings ? whole.threads.flatMap(({ project }) => project ?? []) : []);
    const overridingProjects = [...folders].filter((folder) => settings?.differsIn(folder, settingName)).sort();
    const governed = whole.threads.filter(({ project }) => !overridingProjects.includes(project ?? ''));
    const isWhole = governed.length === whole.threads.length || governed.length === 0;
    const trace = isWhole ? whole : { ...whole, threads: governed };
    const config: Config | undefined = settings?.configFor(settingName);
    const person = personOf(
      { ...options, profile, trace, model, config },
      isWhole ? all : surveyHistory(trace, { profile, prices }),
    );
    if (governed.length === 0) person.obstacle = 'all overridden';
    const instructionTokens = i === 0 ? settings?.instructionTokens(model) : undefined;
    return adviceFor([person], { share, history, overridingProjects }, options, {
      isMain: i === 0,
      instructionTokens,
      settingName,
    });
  });
}

/** The advice for each client in a history, dearest client first, and for each model with a real share of recent use. */
export function advise(whole: Trace, given: AdviceOptions = {}): Advice[] {
  const options = withDefaults(given);
  const { prices, model, levers = [] } = options;
  if (model && !withStandIns(prices).priceOf({ model }))
    throw new InputError(`${model} has no price. Check its name, or give its rates with --prices.`);
  const unknown = levers.find((name) => !LEVER_NAMES.includes(name));
  if (unknown !== undefined) throw new InputError(`There is no lever "${unknown}". ${suggest(unknown, LEVER_NAMES)}`);
  // The profile of a client with logs of its own picks that client. Any other is for logs that name none.
  const all = byClient(whole);
  const picked = options.profile === undefined ? undefined : clientWith(options.profile);
  const own = all.filter((trace) => clientOf(trace) === picked && !picked.assumedProfile);
  const traces = own.length > 0 ? own : all;
  const advice = traces.map((trace, i) => {
    // Beside another client's logs, a model or profile applies only to the client that can run it.
    const client = clientOf(trace);
    const isAlone = traces.length === 1;
    return adviceForClient(trace, {
      ...options,
      model: model && (isAlone || client.runs(canonicalModel(model))) ? model : undefined,
      profile: isAlone || client.assumedProfile ? options.profile : undefined,
      current: i === 0 ? options.current : undefined,
    });
  });
  const spend = ([main]: Advice[]): number => main.planned?.beforeUsd ?? sum(main.persons, ({ paidUsd }) => paidUsd);
  return advice.sort((a, b) => spend(b) - spend(a)).flat();
}
