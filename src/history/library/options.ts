// The options that both entry points of the library take, and the checks on them.
import { TTLS } from '../../core/replay/cache.js';
import { PLAIN_PROFILE } from '../../core/replay/profile.js';
import { SERVICES } from '../../pricing/billing.js';
import { TOKEN_CLASSES } from '../../pricing/tokens.js';
import { type Check, FLAG, fields, listOf, mustBe, numberFrom, OBJECT, oneOf, TEXT } from '../../support/checks.js';
import { recordOf } from '../../support/collections.js';
import { isObject, objectOf } from '../../support/json.js';

/** A trace, work or a price list is made by the library, so one member is enough to know it by. */
const madeBy = (maker: string, member: string): Check => mustBe(maker, (value) => isObject(value) && member in value);

export const TRACE = madeBy('a trace, from traceFromRows() or an awaited readTraces()', 'threads');
export const WORK = madeBy('work from calibrateWork()', 'calibration');
export const AMOUNT = numberFrom(0);
export const WINDOW = numberFrom(1, 'auto');
export const REDISCOVERY = fields({ tokens: AMOUNT, calls: AMOUNT }, 'tokens', 'calls');

const POLICY = mustBe('a policy, with a name and either thresholds() and edit(), or transform()', (value) => {
  const { name, thresholds, edit, pings, transform, reattachedTokens } = objectOf(value);
  const acts = (thresholds ?? edit) ? [thresholds, edit ?? pings] : [transform];
  return typeof name === 'string' && (acts.every((one) => typeof one === 'function') || Number(reattachedTokens) >= 0);
});

export const CHOICES = {
  profile: mustBe(
    "a profile's name, or an object with every field of one",
    (value) => typeof value === 'string' || Object.keys(PLAIN_PROFILE).every((key) => key in objectOf(value)),
  ),
  prices: madeBy('prices from pricesFromRates() or new PriceList()', 'priceOf'),
  model: TEXT,
  rediscovery: REDISCOVERY,
};

const LIFETIME = numberFrom(1, ...TTLS, 'fading', 'none');
const REPLAY = { ...CHOICES, ttl: LIFETIME, policies: listOf(POLICY) };
export const REPLAY_OPTIONS = fields(REPLAY);
export const SWEEP_OPTIONS = fields({ ...REPLAY, windows: listOf(WINDOW) });

const TOKEN_CHANGE = mustBe('a number', Number.isFinite);
export const CONFIG = {
  window: numberFrom(1, 'auto', 'none'),
  ttl: LIFETIME,
  subagentTtl: LIFETIME,
  idle: numberFrom(0, 'off'),
  model: TEXT,
  subagentModel: TEXT,
  forcesSubagentModel: FLAG,
  fast: FLAG,
  context: fields({ instructionTokens: TOKEN_CHANGE, skillTokens: TOKEN_CHANGE, toolTokens: TOKEN_CHANGE }),
  policies: listOf(POLICY),
  limitTokens: numberFrom(1),
  reserveTokens: AMOUNT,
  triggerCap: fields({ share: AMOUNT, outputTokens: AMOUNT }, 'share', 'outputTokens'),
  tailTokens: AMOUNT,
  warming: oneOf(['off', 'streaming']),
};

const RATE: Check = (value, name) =>
  (isObject(value) ? fields({ timesInput: AMOUNT }, 'timesInput') : AMOUNT)(value, name);
const RATES = recordOf(TOKEN_CLASSES, () => RATE);
export const MODEL_RATES = fields({
  ...RATES,
  ...recordOf(SERVICES, () => AMOUNT),
  limit: numberFrom(1),
  tiers: listOf(fields({ ...RATES, above: AMOUNT }, 'above')),
});
export const RATES_BY_MODEL: Check = (models, name) => {
  OBJECT(models, name);
  for (const [model, rates] of Object.entries(objectOf(models))) MODEL_RATES(rates, `${name}.${model}`);
};
