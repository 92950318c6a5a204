import { basename } from 'node:path';
import { clientWith, profileNamed } from '../clients/index.js';
import { planOf } from '../core/plan/recommendation.js';
import { DISK, thisMachine } from '../settings/surroundings.js';
import { InputError } from '../support/errors.js';
import type { Advice } from './recommend.js';

/** The settings that carry out a plan, to write by hand. */
export interface Rollout {
  profile: string;
  file: string;
  text: string;
}

/** For each plan that is a team's, or whose client has no one line to type. */
export async function rolloutsFor(advice: readonly Advice[], isOwn: boolean): Promise<Rollout[]> {
  const rollouts: Rollout[] = [];
  const where = isOwn ? thisMachine(process.cwd()) : { cwd: undefined, home: undefined, env: {}, files: DISK };
  for (const { recommendation, settingName } of advice) {
    const { profile, evidence, action, profileAssumed } = recommendation;
    const isWanted = evidence?.people || profileNamed(profile).wording.showsSettings;
    if (!isWanted || action !== 'set' || profileAssumed || rollouts.some((one) => one.profile === profile)) continue;
    const settings = await clientWith(profile).settings?.();
    if (!settings) continue;
    const { path, editor } = settings.file('user', where);
    const { file, keysFor = settings.keysFor } = evidence?.people ? settings.forTeam : { file: basename(path) };
    try {
      const keys = keysFor(planOf(recommendation), settingName, where);
      rollouts.push({
        profile,
        file,
        text: keys.reduce((text, { key, value }) => editor.set(text, key, value), editor.empty).trim(),
      });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  }
  return rollouts;
}
