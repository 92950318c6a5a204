import { clientOf } from '../clients/index.js';
import { historyFacts } from '../core/audit/history.js';
import { logsOf, personOf } from '../core/plan/person.js';
import { recommend } from '../core/plan/recommend.js';
import type { Recommendation } from '../core/plan/recommendation.js';
import { byPerson, select } from '../core/trace/select.js';
import type { Trace } from '../core/trace/trace.js';
import type { ClientInputs } from './advice-inputs.js';
import { profileOf, settingNameIn } from './choose-client.js';

/** A recommendation, and how the client's settings name its model. */
export interface Advice {
  recommendation: Recommendation;
  settingName: string;
}

function adviceForClient(whole: Trace, { options, models }: ClientInputs, withChoices: boolean): Advice[] {
  const choices = { ...options, profile: profileOf(whole, options.profile) };
  const about = {
    history: historyFacts(whole, options.prices),
    profileAssumed: options.profile === undefined && clientOf(whole).assumedProfile !== undefined,
  };
  if (!models) {
    const team = byPerson(whole).map((trace) => {
      const logs = logsOf(trace, choices);
      return personOf(logs, { ...choices, model: options.model ?? logs.recent.models[0]?.model ?? '' });
    });
    const recommendation = recommend(team, {
      ...options,
      withChoices,
      about: { ...about, share: 1, overridingProjects: [] },
    });
    return [{ recommendation, settingName: settingNameIn(whole, recommendation.model) }];
  }
  const allLogs = logsOf(whole, choices);
  return models.map(({ share, overridingProjects, settingName, ...inputs }, i) => {
    const threads = whole.threads.filter(({ project }) => !overridingProjects.includes(project ?? ''));
    const isWhole = threads.length === whole.threads.length || threads.length === 0;
    const person = personOf(isWhole ? allLogs : logsOf({ ...whole, threads }, choices), { ...choices, ...inputs });
    const recommendation = recommend([person], {
      ...options,
      isOtherModel: i > 0,
      withChoices: withChoices && i === 0,
      about: { ...about, share, overridingProjects, obstacle: threads.length === 0 ? 'all overridden' : undefined },
    });
    return { recommendation, settingName };
  });
}

/** The advice for each client, the main one first. It depends on nothing but its arguments, so it can be kept. */
export function advise(whole: Trace, inputs: readonly ClientInputs[], { forPage = false } = {}): Advice[] {
  return inputs.flatMap((one, i) => adviceForClient(select(whole, { client: one.client }), one, forPage && i === 0));
}
