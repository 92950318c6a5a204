import type { Profile } from '../core/replay/profile.js';
import { API_PROFILES } from './api/profiles.js';
import { CLAUDE_CODE } from './claude-code/profile.js';
import { CODEX } from './codex/profile.js';
import { OPENCODE } from './opencode/profile.js';
import { PI } from './pi/profile.js';

/** Every client's profiles without its readers, which need Node. A test holds this equal to the clients' own lists. */
export const PROFILES_BY_NAME: Readonly<Record<string, Profile>> = Object.fromEntries(
  [CLAUDE_CODE, CODEX, PI, OPENCODE, ...API_PROFILES].map((profile) => [profile.name, profile]),
);
