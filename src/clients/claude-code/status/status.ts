import { profileUnder } from '../../../core/config.js';
import { outlookOf, type Status } from '../../../core/replay/outlook.js';
import { triggerOf } from '../../../core/replay/profile.js';
import { PriceList } from '../../../pricing/price-list.js';
import { thisMachine } from '../../../settings/surroundings.js';
import { parseObject } from '../../../support/json.js';
import { CLAUDE_CODE, SHORT_LIMIT_TOKENS } from '../profile.js';
import { layersOf } from '../settings/layers.js';
import { resolveLayers } from '../settings/resolve.js';
import { inheritedCommand } from './command.js';
import { readStatusInput, type StatusInput } from './input.js';

function triggerInForce({ model, project, limitTokens, promptTokens, impliedWindow }: StatusInput): number | undefined {
  if (model === undefined || limitTokens === undefined) return undefined;
  // The client's own state is large and seldom matters, and this runs after every message.
  const { config, origins, trigger, window } = resolveLayers(
    layersOf(thisMachine(project)).layers,
    process.env,
    limitTokens > SHORT_LIMIT_TOKENS ? `${model}[1m]` : model,
  );
  const isSet = origins.window !== undefined && config.window !== 'auto';
  // Before the first call, nothing shows whether a flag has set another window.
  if ((trigger === null && (isSet || impliedWindow === undefined)) || (!isSet && promptTokens === undefined))
    return undefined;
  const own = triggerOf(profileUnder(CLAUDE_CODE, config), isSet ? window : (impliedWindow ?? window), limitTokens);
  return own > 0 ? own : undefined;
}

/** What can be said of a live session, from the client's input to its status line. */
export function statusOf(text: string, nowSeconds: number): Status {
  const input = readStatusInput(parseObject(text.trim()) ?? {});
  const { model, fast, promptTokens, ttl, outputTokens, expiresSeconds } = input;
  const secondsLeft = input.warm && expiresSeconds !== undefined ? expiresSeconds - nowSeconds : undefined;
  const warm = input.warm && (secondsLeft ?? 1) > 0;
  const price =
    model && promptTokens ? new PriceList().priceOf({ model, service: fast ? 'fast' : undefined }) : undefined;
  const outlook = promptTokens ? outlookOf({ promptTokens, outputTokens, warm, ttl, price }, CLAUDE_CODE) : {};
  return {
    ...outlook,
    contextTokens: promptTokens,
    triggerTokens: triggerInForce(input),
    warm,
    secondsLeft: warm ? secondsLeft : undefined,
  };
}

/** The person's own status line command: the one that ours was given, or the one that it hides. */
export function otherCommand(text: string, { beside, inherits }: { beside?: string; inherits?: boolean }): string {
  return inherits
    ? (inheritedCommand(readStatusInput(parseObject(text.trim()) ?? {}).project) ?? '')
    : Buffer.from(beside ?? '', 'base64url').toString();
}

/** The shell that the client would have run it in. */
export function otherShell(): string | true {
  return (process.platform === 'win32' && (process.env.CLAUDE_CODE_GIT_BASH_PATH || process.env.SHELL)) || true;
}
