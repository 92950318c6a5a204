import { basename } from 'node:path';
import { group } from 'd3-array';
import { clientWith } from '../clients/index.js';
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

/** For each plan that is advised. */
export async function rolloutsFor(advice: readonly Advice[], isThisMachine: boolean): Promise<Rollout[]> {
  const rollouts: Rollout[] = [];
  const where = isThisMachine ? thisMachine(process.cwd()) : { cwd: undefined, home: undefined, env: {}, files: DISK };
  const known = advice.filter(({ recommendation }) => !recommendation.profileAssumed);
  for (const [profile, rows] of group(known, ({ recommendation }) => recommendation.profile)) {
    const { evidence, action } = rows[0].recommendation;
    if (action !== 'set') continue;
    const settings = await clientWith(profile).settings?.();
    if (!settings) continue;
    const { path, editor } = settings.file('user', where);
    const { file, keysFor = settings.keysFor } = evidence?.people ? settings.forTeam : { file: basename(path) };
    try {
      const keys = rows.flatMap((row) => keysFor(planOf(row.recommendation), row.settingName, where));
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
