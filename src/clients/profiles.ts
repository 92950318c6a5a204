import type { Profile } from '../core/replay/profile.js';
import { InputError, sharedByEntries } from '../support/errors.js';
import { suggest } from '../support/suggest.js';
import { API_PROFILES } from './api/profiles.js';
import { CLAUDE_CODE } from './claude-code/profile.js';
import { CODEX } from './codex/profile.js';
import { OPENCODE } from './opencode/profile.js';
import { OPENCODE_2 } from './opencode/profile-v2.js';
import { PI } from './pi/profile.js';

/** Every client's profiles without its readers, which need Node. A test holds this equal to the clients' own lists. */
export const PROFILES: readonly Profile[] = [CLAUDE_CODE, CODEX, PI, OPENCODE, OPENCODE_2, ...API_PROFILES];
const byName: Record<string, Profile> = Object.fromEntries(PROFILES.map((profile) => [profile.name, profile]));
export const PROFILES_BY_NAME = byName as Readonly<Record<ProfileName, Profile> & Record<string, Profile>>;

/** Spelt out so that `profiles.codex` is known to exist under `noUncheckedIndexedAccess`. */
type ProfileName =
  | 'claude-code'
  | 'codex'
  | 'pi'
  | 'opencode'
  | 'opencode2'
  | 'anthropic-api'
  | 'openai-responses'
  | 'gemini-cli'
  | 'deep-agents';

const shipped = sharedByEntries('profiles', new WeakSet<Profile>());
for (const profile of PROFILES) shipped.add(profile);

export function profileAmong<Kind extends Profile>(profiles: readonly Kind[], name: string): Kind {
  const names = profiles.map((one) => one.name);
  if (names.includes(name)) return profiles[names.indexOf(name)];
  throw new InputError(`The profile ${name} is not known. ${suggest(name, names)}`);
}

/** For a plan or an audit, which are about a real client and so can't take a changed profile. */
export function shippedName(profile: string | Profile | undefined): string | undefined {
  if (typeof profile !== 'object') return profile;
  if (shipped.has(profile)) return profile.name;
  throw new InputError("A changed profile can't be used here. Give a profile's name, or use sweep() or replay().");
}
