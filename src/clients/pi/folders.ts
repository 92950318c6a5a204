import { join, resolve } from 'node:path';
import { type Surroundings, withHome } from '../../settings/surroundings.js';
import { parseObject, stringOf } from '../../support/json.js';

export function piFolder({ env, home = '' }: Surroundings): string {
  return resolve(withHome(env.PI_CODING_AGENT_DIR || join(home, '.pi', 'agent'), home));
}

export function sessionFolder(where: Surroundings): string {
  const { env, home = '', files } = where;
  const set =
    env.PI_CODING_AGENT_SESSION_DIR ||
    stringOf(parseObject(files.read(join(piFolder(where), 'settings.json')) ?? '')?.sessionDir);
  return set ? resolve(withHome(set, home)) : join(piFolder(where), 'sessions');
}
