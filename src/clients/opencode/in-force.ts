import { maxWindow, type Profile } from '../../core/replay/profile.js';
import { limitOf } from '../../core/replay/tally.js';
import { canonicalModel } from '../../pricing/model-id.js';
import { PriceList } from '../../pricing/price-list.js';
import { type Found, type FoundConfig, type InForce, splitFound } from '../../settings/in-force.js';
import { splitModelName } from '../../settings/layers.js';
import { MOST_OUTPUT_TOKENS } from './profile.js';

/** What either version's settings say of one model. */
interface ModelSettings {
  name: string;
  /** The model that the settings choose. */
  named: Found<string> | undefined;
  /** Under the limits in force, and under the listed ones. Each is missing where those limits are unknown. */
  trigger: number | undefined;
  listedTrigger: number | undefined;
  /** What sets the trigger, and what turns compaction off. */
  origin: string | undefined;
  off: string | undefined;
}

/** The part of what is in force that both versions work out alike. `others` is the rest of the config. */
export function inForceFor(
  profile: Profile,
  { name, named, trigger, listedTrigger = 0, origin, off }: ModelSettings,
  others: FoundConfig,
): Omit<InForce, 'ignored' | 'overridden'> {
  const { model, id } = splitModelName(name);
  const window = trigger ?? maxWindow(profile, limitOf({ model: canonicalModel(model) }, new PriceList(), profile));
  // With no list to say how far the model really goes, the limit in the config is never raised.
  const limitTokens = Math.max(window, listedTrigger) + MOST_OUTPUT_TOKENS;
  return {
    model: id,
    settingName: named?.value,
    limitTokens,
    isLimitAssumed: trigger === undefined,
    ...splitFound({
      model: named && { ...named, value: splitModelName(named.value).model },
      limitTokens: trigger === undefined ? undefined : { value: limitTokens, origin: '' },
      window: off ? { value: 'none', origin: off } : origin ? { value: window, origin } : undefined,
      ...others,
    }),
    window,
    trigger: off ? null : window,
  };
}
