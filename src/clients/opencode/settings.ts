import type { ClientSettings, InForce } from '../../settings/in-force.js';
import type { Files, Surroundings } from '../../settings/surroundings.js';
import { NEWEST_MAJOR, OPENCODE } from './profile.js';
import { OPENCODE_2 } from './profile-v2.js';
import { version1Settings } from './settings-v1.js';
import { version2Settings } from './settings-v2.js';
import { versionInUse } from './version.js';

type Version = ReturnType<typeof versionInUse>;
const versions = new WeakMap<Files, Map<string | undefined, Version>>();

/** Settings are resolved for each model and project, and the log is read only once. */
function versionFor(where: Surroundings): Version {
  const byHome = versions.get(where.files) ?? new Map<string | undefined, Version>();
  if (!byHome.has(where.home)) versions.set(where.files, byHome.set(where.home, versionInUse(where)));
  return byHome.get(where.home);
}

const rulesFor = (where: Surroundings): ClientSettings =>
  (versionFor(where)?.major ?? 1) >= 2 ? version2Settings : version1Settings;

function assumedVersion(where: Surroundings): Pick<InForce, 'profile' | 'assumedVersion'> {
  const version = versionFor(where);
  if (!version)
    return {
      assumedVersion:
        'OpenCode 1 is assumed, since no log or database here shows a version. For version 2, add --profile opencode2',
    };
  const { major, reason } = version;
  return {
    profile: (major >= 2 ? OPENCODE_2 : OPENCODE).name,
    assumedVersion:
      major > NEWEST_MAJOR
        ? `OpenCode is newer than compactsim knows, since ${reason}. Version ${NEWEST_MAJOR}'s rules are assumed, so these settings may be wrong`
        : `OpenCode ${major >= 2 ? 2 : 1} is assumed, since ${reason}`,
  };
}

/** The rules of the version that is in use. */
export const opencodeSettings: ClientSettings = {
  ...version1Settings,
  resolve: (where, ...rest) => ({ ...rulesFor(where).resolve(where, ...rest), ...assumedVersion(where) }),
  namedModels: (where) => rulesFor(where).namedModels?.(where) ?? [],
  instructionFiles: (where) => rulesFor(where).instructionFiles(where),
  unpriced: (where, paths) => rulesFor(where).unpriced(where, paths),
  file: (scope, where) => rulesFor(where).file(scope, where),
  keysFor: (changes, model, where, path) => rulesFor(where).keysFor(changes, model, where, path),
};

const namedVersion2: ClientSettings = {
  ...version2Settings,
  resolve: (...given) => ({
    ...version2Settings.resolve(...given),
    profile: OPENCODE_2.name,
    assumedVersion: 'OpenCode 2 is assumed, since the profile names it',
  }),
};

export const settingsOfProfile = (profile?: string): ClientSettings =>
  profile === OPENCODE_2.name ? namedVersion2 : opencodeSettings;
