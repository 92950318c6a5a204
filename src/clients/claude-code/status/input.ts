import { range } from 'd3-array';
import { TTLS, type Ttl } from '../../../core/replay/cache.js';
import { MAX_WINDOW } from '../../../core/replay/profile.js';
import { hashId } from '../../../core/trace/hash.js';
import { FIVE_HOURS_MINUTES, WEEK_MINUTES } from '../../../core/trace/meters.js';
import { identify } from '../../../pricing/model-id.js';
import { type JsonObject, objectOf, positiveOf, stringOf } from '../../../support/json.js';
import { CLAUDE_CODE } from '../profile.js';

/** What Claude Code hands to a status line command. */
export interface StatusInput {
  model?: string;
  /** The host that the model's id names, which can have its own prices. */
  provider?: string;
  fast: boolean;
  project?: string;
  /** The model's limit. Some clients report 200k for a 1M model, which shows once the context is larger. */
  limitTokens?: number;
  promptTokens?: number;
  outputTokens: number;
  warm?: boolean;
  ttl?: Ttl;
  /** When the cache expires, in seconds since 1970. */
  expiresSeconds?: number;
  isLimitMisreported: boolean;
  /** The window that the client's own percentage implies. */
  impliedWindow?: number;
}

/** A subscription's meter as one session shows it. */
export interface LiveMeter {
  windowMinutes: number;
  percent: number;
  resetsAt: number;
  /** The hashed id of the session. */
  conversation: number;
}

const METER_MINUTES = { five_hour: FIVE_HOURS_MINUTES, seven_day: WEEK_MINUTES };

/** An idle session goes on showing a meter that has since been reset, and that is left out. */
export function readMeters(input: JsonObject, nowSeconds: number): LiveMeter[] {
  return Object.entries(METER_MINUTES).flatMap(([name, windowMinutes]) => {
    const { used_percentage: used, resets_at: reset } = objectOf(objectOf(input.rate_limits)[name]);
    const resetsAt = Math.round(positiveOf(reset) ?? 0);
    const isRunning = resetsAt > nowSeconds && resetsAt < nowSeconds + 2 * 60 * windowMinutes;
    if (!isRunning || typeof used !== 'number' || !(used >= 0 && used <= 1000)) return [];
    const percent = Math.round(used * 1000) / 1000;
    return { windowMinutes, percent, resetsAt, conversation: hashId(stringOf(input.session_id)) };
  });
}

/** Below this percentage, its rounding hides which window it is of. */
const MIN_TELLING_PERCENT = 5;

/**
 * Recent clients give the context as a percentage of the window in force, even one set by a flag, and
 * older ones as a percentage of the model's limit, where they also compact.
 */
function windowFromPercent(promptTokens: number, percent: number, limitTokens: number): number | undefined {
  const profile = CLAUDE_CODE;
  const fits = (window: number): boolean => Math.abs((100 * promptTokens) / window - percent) <= 0.5;
  const round = [1e5, 5e4, 1e4].flatMap((step) => range(profile.minWindow, limitTokens, step));
  const usual = [profile.defaultWindow(limitTokens, ''), limitTokens];
  return (percent >= MIN_TELLING_PERCENT ? [...usual, ...round] : usual).find(fits);
}

export function readStatusInput(input: JsonObject): StatusInput {
  const [context, cache] = [objectOf(input.context_window), objectOf(input.prompt_cache)];
  const usage = objectOf(context.current_usage);
  const parts = [usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens];
  // The totals beside it were cumulative in older clients, so only the last call's usage is trusted.
  const promptTokens = positiveOf(parts.reduce<number>((total, part) => total + (positiveOf(part) ?? 0), 0));
  const reported = positiveOf(context.context_window_size);
  const isLimitMisreported = (promptTokens ?? 0) > (reported ?? Infinity);
  const limitTokens = isLimitMisreported ? MAX_WINDOW : reported;
  const percent = isLimitMisreported ? undefined : positiveOf(context.used_percentage);
  const model = stringOf(objectOf(input.model).id);
  const isObserved = typeof cache.warm === 'boolean' && cache.caching_observed !== false;
  return {
    ...(model && identify(model)),
    fast: input.fast_mode === true,
    project: stringOf(objectOf(input.workspace).project_dir) ?? stringOf(input.cwd),
    limitTokens,
    isLimitMisreported,
    promptTokens,
    outputTokens: positiveOf(usage.output_tokens) ?? 0,
    warm: isObserved ? cache.warm === true : undefined,
    ttl: TTLS.find((ttl) => ttl === cache.ttl),
    expiresSeconds: positiveOf(cache.expires_at),
    impliedWindow:
      promptTokens && percent && limitTokens && limitTokens <= 1e7
        ? windowFromPercent(promptTokens, percent, limitTokens)
        : undefined,
  };
}
