import { clientWith } from '../clients/index.js';
import { configOf, type Recommendation } from '../core/plan/recommendation.js';

export interface Rollout {
  file: string;
  text: string;
}

/** For each plan that is a team's, the managed settings that carry it out. */
export async function rolloutsFor(advice: readonly Recommendation[]): Promise<Map<string, Rollout>> {
  const rollouts = new Map<string, Rollout>();
  for (const one of advice.filter(
    ({ evidence, action, profileAssumed }) => evidence?.people && action === 'set' && !profileAssumed,
  )) {
    const settings = await clientWith(one.profile).settings?.();
    if (!settings) continue;
    const { file, editor, keys } = settings.forTeam(configOf(one), one.model);
    rollouts.set(one.profile, {
      file,
      text: keys.reduce((text, { key, value }) => editor.set(text, key, value), editor.empty).trim(),
    });
  }
  return rollouts;
}
