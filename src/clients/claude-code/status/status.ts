import { profileUnder } from '../../../core/config/config.js';
import { outlookOf, type Status } from '../../../core/outlook/outlook.js';
import { triggerOf } from '../../../core/replay/profile.js';
import { CLAUDE_PRICES } from '../../../pricing/claude-prices.js';
import type { ModelPrice } from '../../../pricing/model-price.js';
import { finderOver, type SettingsLayer } from '../../../settings/layers.js';
import { thisMachine } from '../../../settings/surroundings.js';
import { parseObject, positiveOf } from '../../../support/json.js';
import { CLAUDE_CODE, SHORT_LIMIT_TOKENS } from '../profile.js';
import { layersOf } from '../settings/layers.js';
import { resolveLayers } from '../settings/resolve.js';
import { commandIn, inheritedCommand, REFRESH_KEY } from './command.js';
import { type LiveMeter, readMeters, readStatusInput, type StatusInput } from './input.js';

function triggerInForce(input: StatusInput, layers: readonly SettingsLayer[]): number | undefined {
  const { model, limitTokens, promptTokens, impliedWindow } = input;
  if (model === undefined || limitTokens === undefined) return undefined;
  const { config, origins, trigger, window } = resolveLayers(
    layers,
    process.env,
    limitTokens > SHORT_LIMIT_TOKENS ? `${model}[1m]` : model,
  );
  const isSet = origins.window !== undefined && config.window !== 'auto';
  // Before the first call, nothing shows whether a flag has set another window.
  if ((trigger === null && (isSet || impliedWindow === undefined)) || (!isSet && promptTokens === undefined))
    return undefined;
  const own = triggerOf(profileUnder(CLAUDE_CODE, config), isSet ? window : (impliedWindow ?? window), limitTokens);
  // A window that was just lowered can be behind the context. Any other trigger that was passed is not the real one.
  const isStated = isSet && config.window === window && window <= limitTokens;
  const isDoubtful = (promptTokens ?? 0) > own ? !isStated : input.isLimitMisreported && !isSet;
  return own > 0 && !isDoubtful ? own : undefined;
}

/** Whether the line is set up so that the client leaves it as it is for over a minute while idle. */
function freezes(layers: readonly SettingsLayer[]): boolean {
  return layers.some(commandIn) && (finderOver(layers)(REFRESH_KEY, positiveOf)?.value ?? Infinity) > 60;
}

async function priceOf(model: string, { provider, fast }: StatusInput): Promise<ModelPrice | undefined> {
  const known = fast || provider ? undefined : new Map(CLAUDE_PRICES).get(model);
  if (known) return known;
  const { PriceList } = await import('../../../pricing/price-list.js');
  return new PriceList().priceOf({ model, provider, service: fast ? 'fast' : undefined });
}

/** What can be said of a live session, from the client's input to its status line. */
export async function statusOf(text: string, nowSeconds: number): Promise<Status & { freezes: boolean }> {
  const input = readStatusInput(parseObject(text.trim()) ?? {});
  // The client's own state is large and seldom matters, and this runs after every message.
  const { layers } = layersOf(thisMachine(input.project));
  const { model, promptTokens, ttl, outputTokens, expiresSeconds } = input;
  const secondsLeft = input.warm && expiresSeconds !== undefined ? expiresSeconds - nowSeconds : undefined;
  const warm = input.warm && (secondsLeft ?? 1) > 0;
  const price = model && promptTokens ? await priceOf(model, input) : undefined;
  const outlook = promptTokens ? outlookOf({ promptTokens, outputTokens, warm, ttl, price }, CLAUDE_CODE) : {};
  return {
    ...outlook,
    contextTokens: promptTokens,
    triggerTokens: triggerInForce(input, layers),
    freezes: freezes(layers),
    warm,
    secondsLeft: warm ? secondsLeft : undefined,
  };
}

export function liveMeters(text: string, nowSeconds: number): LiveMeter[] {
  return readMeters(parseObject(text.trim()) ?? {}, nowSeconds);
}

/** The person's own status line command: the one that ours was given, or the one that it hides. */
export function otherCommand(text: string, { beside, inherits }: { beside?: string; inherits?: boolean }): string {
  return inherits
    ? (inheritedCommand(readStatusInput(parseObject(text.trim()) ?? {}).project) ?? '')
    : Buffer.from(beside ?? '', 'base64url').toString();
}

/** The shell that the client would have run it in: Git Bash on Windows, and elsewhere `/bin/sh`, whatever `SHELL` is. */
export function otherShell(): string | true {
  return (process.platform === 'win32' && (process.env.CLAUDE_CODE_GIT_BASH_PATH || process.env.SHELL)) || true;
}
