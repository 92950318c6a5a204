import type { Profile } from '../../replay/profile.js';
import { commandModel } from './command-model.js';
import { idleFloor } from './idle.js';
import { instructions } from './instructions.js';
import type { OptionLever, PlanLever } from './lever.js';
import { model } from './model.js';
import { skills } from './skills.js';
import { subagentModel } from './subagent-model.js';
import { subagentTtl } from './subagent-ttl.js';
import { tools } from './tools.js';
import { ttl } from './ttl.js';

/** The window is the axis of every curve, so it has no file of its own. */
export const WINDOW_LEVER = 'window';

/** In the order that a plan prices them, each on top of those before. */
export const PLAN_LEVERS: readonly PlanLever[] = [ttl, subagentTtl, idleFloor];
export const OPTION_LEVERS: readonly OptionLever[] = [skills, tools, instructions, commandModel, subagentModel, model];

export const LEVER_NAMES: string[] = [WINDOW_LEVER, ...[...PLAN_LEVERS, ...OPTION_LEVERS].map(({ name }) => name)];

/** The levers that a client has, or those of them that are `wanted`. */
export function leverNamesFor(profile: Profile, wanted: readonly string[] = LEVER_NAMES): string[] {
  const others = [...PLAN_LEVERS, ...OPTION_LEVERS].filter((lever) => lever.isFor?.(profile) ?? true);
  return [WINDOW_LEVER, ...others.map(({ name }) => name)].filter((name) => wanted.includes(name));
}
