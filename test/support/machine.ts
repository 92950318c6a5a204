import { relative } from 'node:path';
import { DISK } from '../../src/settings/surroundings.js';
import { sandbox } from './sandbox.js';

/**
 * What one client makes of some files, seen from a folder of the repository `repo`. An object is written as JSON,
 * and `$ROOT` stands for the folder that holds them all.
 */
export function machine(settings, files = {}, { env = {}, cwd = 'repo' } = {}) {
  const box = sandbox({ 'repo/.git/HEAD': '' });
  const rooted = (text) => text.replaceAll('$ROOT', box.dir.replaceAll('\\', '\\\\'));
  for (const [name, content] of Object.entries(files))
    box.write(name, rooted(typeof content === 'string' ? content : JSON.stringify(content)));
  const variables = JSON.parse(rooted(JSON.stringify(env)));
  const where = {
    cwd: box.path(cwd),
    home: box.path('home'),
    env: { COMPACTSIM_MANAGED_DIR: box.path('managed'), ...variables },
    files: { ...DISK },
  };
  const names = (loaded) => loaded.map(({ path }) => relative(box.dir, path).replaceAll('\\', '/'));
  return {
    where,
    resolve: (model) => settings.resolve(where, model),
    instructions: () => names(settings.instructionFiles(where)),
    skills: () => names(settings.skills(where)),
  };
}
