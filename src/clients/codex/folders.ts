import { join, resolve } from 'node:path';
import type { Surroundings } from '../../settings/surroundings.js';

export function codexFolder({ env, home = '' }: Surroundings): string {
  return resolve(env.CODEX_HOME || join(home, '.codex'));
}
