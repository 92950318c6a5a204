import { profileNamed } from '../clients/index.js';
import type { ReplayRules } from '../core/replay/rules.js';
import type { VariantBuilder } from '../scenario/run.js';
import type { Variant } from '../scenario/variant.js';
import { formatNumber, formatWindow } from '../support/format.js';

const HALVINGS = 10;

/** Whether a variant would be within its budget, under its own rules or others. */
export type Judge = (variant: Variant, rules?: ReplayRules) => boolean;

/** The least that brings a variant back within its budget: a setting before a cut, and a cut before taking a file back. */
export async function remedyFor(
  builder: VariantBuilder,
  variant: Variant,
  passes: Judge,
  earlierBytes = 0,
): Promise<string | undefined> {
  const { agent, rules, window } = variant;
  const { instructionBytes: bytes = 0 } = agent;
  const best = window === undefined ? undefined : variant.atBestWindow();
  const setting =
    best && best.window !== window && passes(variant, best.rules) && `Set the window to ${formatWindow(best.window)}`;
  const passesAt = async (size: number): Promise<boolean> =>
    passes(await builder.build({ ...variant, agent: { ...agent, instructionBytes: size } }));
  if (bytes <= earlierBytes || !(await passesAt(earlierBytes)))
    return setting ? `${setting} in ${profileNamed(rules.profile.name).title}'s settings here.` : undefined;
  let [fits, fails] = [earlierBytes, bytes];
  for (let i = 0; i < HALVINGS; i++) {
    const middle = Math.floor((fits + fails) / 2);
    if (await passesAt(middle)) fits = middle;
    else fails = middle;
  }
  const cut = `${formatNumber(Math.ceil((bytes - fits) / 1000))} kB out of the instruction files, or move it to where it loads only when needed`;
  return setting ? `${setting}, or take ${cut}.` : `Take ${cut}.`;
}
