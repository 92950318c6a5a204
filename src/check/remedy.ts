import { clientWith } from '../clients/index.js';
import type { Config } from '../core/config/config.js';
import { canonicalModel } from '../pricing/model-id.js';
import type { AgentSetup } from '../scenario/configure.js';
import { repositoryAt, repositoryTop } from '../scenario/repository.js';
import type { VariantBuilder } from '../scenario/run.js';
import type { Variant } from '../scenario/variant.js';
import { pathFrom } from '../settings/globs.js';
import { DISK } from '../settings/surroundings.js';
import { InputError } from '../support/errors.js';
import { formatNumber, formatWindow, listSome } from '../support/format.js';
import type { Before } from './compare.js';
import { withoutFolder } from './result.js';

const HALVINGS = 10;

/** Whether a variant would be within its budget, as it is or with some changes. */
export type BudgetTest = (variant: Variant, changes?: Config) => boolean;

const CUTS = [
  { size: 'instructionBytes', of: 'the instructions that always load' },
  { size: 'skillBytes', of: "the skills' descriptions" },
] as const;

const kilobytes = (bytes: number): string => `${formatNumber(Math.floor(bytes / 100) / 10, 1)} kB`;

/** Where a window is set now, or else the line that would set it, and whether that is for the main model alone. */
async function placeOfWindow(
  { scenario }: VariantBuilder,
  variant: Variant,
  window: number,
): Promise<{ place: string; isForOneModel: boolean }> {
  const { inForce } = variant.fromFiles;
  const { repository, settings: named } = variant.keys;
  const { profile } = variant.rules;
  const settings = await clientWith(profile.name).settings?.(profile.name);
  const root = pathFrom(scenario.folder, repository ?? '.');
  const differsByModel = variant.config.windowModel !== undefined;
  if (!inForce || !settings) return { place: 'policy.window in the scenario', isForOneModel: differsByModel };
  // In a monorepo, a path from the gate's folder would be taken for one from the top, as the report's others are.
  const top = repositoryTop(root);
  if (inForce.origins.window)
    return { place: withoutFolder(inForce.origins.window, top), isForOneModel: differsByModel };
  const where = repositoryAt(root, DISK);
  const { path } = settings.file('project', where);
  const file = named ?? withoutFolder(path, top);
  const forAll = differsByModel ? undefined : settings.forTeam.keysFor?.({ window });
  const isForOneModel = profile.hasWindowPerModel && !forAll;
  try {
    const keys = forAll ?? settings.keysFor({ window }, inForce.settingName ?? variant.work.mainModel, where, path);
    const line = keys.map(({ key, value }) => `${key.join('.')} = ${JSON.stringify(value)}`).join(', ');
    return { place: `${line} in ${file}`, isForOneModel };
  } catch (error) {
    if (error instanceof InputError) return { place: `in ${file}`, isForOneModel };
    throw error;
  }
}

/** Holds every model but the main one at the window that it has. */
function otherModelsHeld({ config: { window, windowModel }, work }: Variant): Config {
  if (windowModel !== undefined) return {};
  const held = typeof window === 'number' ? work.workload.models.map(({ model }) => [model, window]) : [];
  return { windowModel: work.mainModel, otherWindows: Object.fromEntries(held) };
}

/** A window for a model that is no longer used could pass the gate, and would save nothing. */
function hasLeftMainModel({ work }: Variant): boolean {
  return work.model === undefined && work.recorded?.recentModels().includes(canonicalModel(work.mainModel)) === false;
}

async function windowRemedy(
  builder: VariantBuilder,
  variant: Variant,
  passes: BudgetTest,
): Promise<string | undefined> {
  if (variant.window === undefined) return undefined;
  const best = variant.bestSize();
  const window = 'window' in best ? best.window : best.trigger;
  if (window === variant.window) return undefined;
  const { place, isForOneModel } = await placeOfWindow(builder, variant, window);
  const works = isForOneModel
    ? !hasLeftMainModel(variant) && passes(variant, { ...best, ...otherModelsHeld(variant) })
    : passes(variant, best);
  return works ? `set the window to ${formatWindow(window)} (${place})` : undefined;
}

/** Finds the smallest cut to newly added instructions or skills that is enough to pass. */
async function cutRemedy(
  builder: VariantBuilder,
  variant: Variant,
  passes: BudgetTest,
  earlier: AgentSetup,
): Promise<string | undefined> {
  for (const { size, of } of CUTS) {
    const bytes = variant.agent[size] ?? 0;
    const passesAt = async (cutTo: number): Promise<boolean> =>
      passes(await builder.build({ ...variant, agent: { ...variant.agent, [size]: cutTo } }));
    let [fits, fails] = [earlier[size] ?? 0, bytes];
    if (fails <= fits || !(await passesAt(fits))) continue;
    for (let i = 0; i < HALVINGS; i++) {
      const middle = Math.floor((fits + fails) / 2);
      if (await passesAt(middle)) fits = middle;
      else fails = middle;
    }
    // Give the size to cut to, not the amount to cut, since a client may load only the start of a long file.
    return `cut ${of} from ${kilobytes(bytes)} to ${kilobytes(fits)}`;
  }
  return undefined;
}

/** Suggests how to get back within the budget, keeping the rest of the change if it can. */
export async function remedyFor(
  builder: VariantBuilder,
  variant: Variant,
  passes: BudgetTest,
  before: Before,
): Promise<string | undefined> {
  const cut = await cutRemedy(builder, variant, passes, before.agent);
  const ways = [cut, await windowRemedy(builder, variant, passes)].filter(Boolean).join('; or ');
  if (ways) return `${ways[0].toUpperCase()}${ways.slice(1)}.`;
  const names = await before.toTakeBack(passes);
  return names.length > 0 ? `Take back the change to ${listSome(names)}.` : undefined;
}
