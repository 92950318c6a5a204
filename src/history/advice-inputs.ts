import { clientOf, clientWith } from '../clients/index.js';
import { activityOf, recentUse } from '../core/audit/activity.js';
import type { Config } from '../core/config/config.js';
import type { SearchOptions } from '../core/plan/choice/search.js';
import { LEVER_NAMES } from '../core/plan/levers/index.js';
import { checkWindow, type WindowSetting } from '../core/replay/profile.js';
import { hasSeveralPeople } from '../core/trace/select.js';
import type { Trace } from '../core/trace/trace.js';
import type { Prices } from '../pricing/billing.js';
import { withStandIns } from '../pricing/derived-prices.js';
import { canonicalModel } from '../pricing/model-id.js';
import { InputError } from '../support/errors.js';
import { suggest } from '../support/suggest.js';
import { type HistoryOptions, withDefaults } from './analyse.js';
import { mainClientFirst, profileOf, settingNameIn } from './choose-client.js';
import type { OwnSettings, SettingsInUse } from './own-settings.js';

export interface AdviceOptions extends HistoryOptions, SearchOptions {
  /** The window in force, in place of the one found in the settings or the logs. */
  current?: WindowSetting;
}

export type ClientOptions = AdviceOptions & { prices: Prices };

/** A model to advise on, and what the settings say of it. */
interface ModelInputs {
  model: string;
  share: number;
  settingName: string;
  config?: Config;
  overridingProjects: string[];
  instructionTokens?: number;
}

/** All that one client's advice depends on beside its logs, with the settings already read. */
export interface ClientInputs {
  client: string;
  options: ClientOptions;
  /** The main one first. A team has none, since people's models differ. */
  models?: ModelInputs[];
}

/** A model below this share of recent spend gets no row. */
const MIN_MODEL_SHARE = 0.15;

/** The model that the settings name comes first, and then those with a real share of recent use. */
function modelsFor(trace: Trace, options: ClientOptions, named?: string): Pick<ModelInputs, 'model' | 'share'>[] {
  if (options.model) return [{ model: options.model, share: 1 }];
  const { models } = recentUse(trace, activityOf(trace), withStandIns(options.prices));
  const used = models.filter(({ share }, i) => i === 0 || share >= MIN_MODEL_SHARE);
  if (!named) return used;
  const isNamed = ({ model }: { model: string }): boolean => model === canonicalModel(named);
  return [{ model: named, share: models.find(isNamed)?.share ?? 0 }, ...used.filter((one) => !isNamed(one))];
}

function modelInputs(trace: Trace, options: ClientOptions, settings: SettingsInUse | undefined): ModelInputs[] {
  const folders = [...new Set(trace.threads.flatMap(({ project }) => project ?? []))];
  return modelsFor(trace, options, settings?.namedModel).map(({ model, share }, i) => {
    const settingName = (model === settings?.namedModel && settings.settingName) || settingNameIn(trace, model);
    return {
      model,
      share,
      settingName,
      overridingProjects: folders.filter((folder) => settings?.differsIn(folder, settingName)).sort(),
      config: settings?.configFor(settingName),
      instructionTokens: i === 0 ? settings?.instructionTokens(model) : undefined,
    };
  });
}

/** The profile of a client that writes logs picks that client. Any other is for logs that name none. */
function tracesFor(whole: Trace, { profile, prices }: ClientOptions): Trace[] {
  const all = mainClientFirst(whole, prices);
  const picked = profile === undefined ? undefined : clientWith(profile);
  const matching = all.filter((trace) => clientOf(trace) === picked && !picked.assumedProfile);
  return matching.length > 0 ? matching : all;
}

export function adviceInputs(whole: Trace, given: AdviceOptions = {}, settings?: OwnSettings): ClientInputs[] {
  const all = withDefaults(given);
  const { prices, model, levers = [] } = all;
  if (model && !withStandIns(prices).priceOf({ model }))
    throw new InputError(`${model} has no price. Check its name, or give its rates with --prices.`);
  const unknown = levers.find((name) => !LEVER_NAMES.includes(name));
  if (unknown !== undefined) throw new InputError(`There is no lever "${unknown}". ${suggest(unknown, LEVER_NAMES)}`);
  return tracesFor(whole, all).map((trace, i, traces) => {
    // Beside another client's logs, a model or profile applies only to the client that can run it.
    const client = clientOf(trace);
    const isAlone = traces.length === 1;
    const options = {
      ...all,
      model: model && (isAlone || client.runs(canonicalModel(model))) ? model : undefined,
      profile: isAlone || client.assumedProfile ? all.profile : undefined,
      current: i === 0 ? all.current : undefined,
    };
    const profile = profileOf(trace, options.profile);
    if (options.current !== undefined) checkWindow(options.current, profile);
    const isTeam = hasSeveralPeople(trace);
    const inUse = client.assumedProfile ? undefined : settings?.of(profile.name);
    return { client: client.name, options, models: isTeam ? undefined : modelInputs(trace, options, inUse) };
  });
}
