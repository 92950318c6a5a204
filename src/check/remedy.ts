import { clientWith } from '../clients/index.js';
import type { Config } from '../core/config/config.js';
import type { AgentSetup } from '../scenario/configure.js';
import { repositoryAt } from '../scenario/repository.js';
import type { VariantBuilder } from '../scenario/run.js';
import type { Variant } from '../scenario/variant.js';
import { pathFrom } from '../settings/globs.js';
import { DISK } from '../settings/surroundings.js';
import { InputError } from '../support/errors.js';
import { formatNumber, formatWindow } from '../support/format.js';
import { withoutFolder } from './result.js';

const HALVINGS = 10;

/** Whether a variant would be within its budget, as it is or with some changes. */
export type Judge = (variant: Variant, changes?: Config) => boolean;

const CUTS = [
  { size: 'instructionBytes', of: 'the instructions that always load' },
  { size: 'skillBytes', of: "the skills' descriptions" },
] as const;

const kilobytes = (bytes: number): string => `${formatNumber(Math.floor(bytes / 100) / 10, 1)} kB`;

/** Where a window is set now, or else the line that would set it. */
async function placeOfWindow({ scenario }: VariantBuilder, variant: Variant, window: number): Promise<string> {
  const { inForce } = variant.fromFiles;
  const { repository, settings: named } = variant.keys;
  const settings = await clientWith(variant.rules.profile.name).settings?.();
  const root = pathFrom(scenario.folder, repository ?? '.');
  if (!inForce || !settings) return 'policy.window in the scenario';
  if (inForce.origins.window) return withoutFolder(inForce.origins.window, root);
  const where = repositoryAt(root, DISK);
  const file = named ?? withoutFolder(settings.file('project', where).path, root);
  try {
    const keys = settings.keysFor({ window }, inForce.settingName ?? variant.work.mainModel, where);
    return `${keys.map(({ key, value }) => `${key.join('.')} = ${JSON.stringify(value)}`).join(', ')} in ${file}`;
  } catch (error) {
    if (error instanceof InputError) return `in ${file}`;
    throw error;
  }
}

async function windowRemedy(builder: VariantBuilder, variant: Variant, passes: Judge): Promise<string | undefined> {
  if (variant.window === undefined) return undefined;
  const best = variant.bestSize();
  const window = 'window' in best ? best.window : best.trigger;
  return window !== variant.window && passes(variant, best)
    ? `set the window to ${formatWindow(window)} (${await placeOfWindow(builder, variant, window)})`
    : undefined;
}

/** The smallest cut that is enough, out of what has been added to a part of the fixed context. */
async function cutRemedy(
  builder: VariantBuilder,
  variant: Variant,
  passes: Judge,
  earlier: AgentSetup,
): Promise<string | undefined> {
  for (const { size, of } of CUTS) {
    const bytes = variant.agent[size] ?? 0;
    const passesAt = async (own: number): Promise<boolean> =>
      passes(await builder.build({ ...variant, agent: { ...variant.agent, [size]: own } }));
    let [fits, fails] = [earlier[size] ?? 0, bytes];
    if (fails <= fits || !(await passesAt(fits))) continue;
    for (let i = 0; i < HALVINGS; i++) {
      const middle = Math.floor((fits + fails) / 2);
      if (await passesAt(middle)) fits = middle;
      else fails = middle;
    }
    // As a size and not an amount, since a client may load only the start of a long file.
    return `cut ${of} from ${kilobytes(bytes)} to ${kilobytes(fits)}`;
  }
  return undefined;
}

/** The ways back within a budget that keep the rest of a change, each tried on the same work. */
export async function remedyFor(
  builder: VariantBuilder,
  variant: Variant,
  passes: Judge,
  earlier: AgentSetup,
): Promise<string | undefined> {
  const ways = [
    await cutRemedy(builder, variant, passes, earlier),
    await windowRemedy(builder, variant, passes),
  ].filter(Boolean);
  return ways.length > 0 ? `${ways.join('; or ').replace(/^./, (first) => first.toUpperCase())}.` : undefined;
}
