import { readFileSync, writeSync } from 'node:fs';
import { isatty } from 'node:tty';
import { CLAUDE_CODE } from '../../clients/claude-code/profile.js';
import { allLayers, effectiveWindow, resolveSettings } from '../../clients/claude-code/settings.js';
import { inheritedCommand } from '../../clients/claude-code/status/command.js';
import { readStatusInput, type StatusInput } from '../../clients/claude-code/status/input.js';
import { outlookOf } from '../../clients/claude-code/status/outlook.js';
import { triggerOf } from '../../core/replay/profile.js';
import { PriceList } from '../../pricing/price-list.js';
import { statusLine } from '../../report/status-line.js';
import { parseObject } from '../../support/json.js';

const OTHER_COMMAND_MILLISECONDS = 10_000;

function triggerInForce({ model, project, limitTokens, promptTokens, impliedWindow }: StatusInput): number | undefined {
  if (model === undefined || limitTokens === undefined) return undefined;
  const profile = CLAUDE_CODE;
  const settings = resolveSettings(allLayers(project), model);
  const configured = effectiveWindow(settings, limitTokens);
  // Before the first call, nothing shows whether a flag has set another window.
  if (typeof configured !== 'number' && promptTokens === undefined) return undefined;
  const window =
    typeof configured === 'number' ? configured : (impliedWindow ?? profile.defaultWindow(limitTokens, ''));
  const trigger = triggerOf(profile, window, limitTokens);
  return settings.disabledIn || trigger <= 0 ? undefined : trigger;
}

function ownLine(text: string): string {
  const input = readStatusInput(parseObject(text.trim()) ?? {});
  const { model, fast, promptTokens, warm, ttl, outputTokens } = input;
  const price =
    model && promptTokens ? new PriceList().priceOf({ model, service: fast ? 'fast' : undefined }) : undefined;
  const outlook = promptTokens ? outlookOf({ promptTokens, outputTokens, warm, ttl, price }) : {};
  // The client reads this through a pipe and shows it in a terminal, so it has colour by default.
  return statusLine(
    { ...outlook, contextTokens: promptTokens, triggerTokens: triggerInForce(input), warm },
    !process.env.NO_COLOR,
  );
}

/** The person's own status line command, run in a shell as the client would have run it. */
async function otherLine(command: string, input: string): Promise<string> {
  const { spawnSync } = await import('node:child_process');
  const shell = process.env.CLAUDE_CODE_GIT_BASH_PATH || process.env.SHELL || true;

  const options = {
    shell: process.platform === 'win32' ? shell : true,
    input,
    encoding: 'utf8',
    timeout: OTHER_COMMAND_MILLISECONDS,
  } as const;
  return spawnSync(command, options).stdout.trimEnd();
}

async function orNothing(part: () => string | Promise<string>): Promise<string> {
  try {
    return await part();
  } catch {
    // Whatever is printed lands in the person's status line, where an error helps nobody.
    return '';
  }
}

export async function printStatusLine({
  beside,
  inherits,
}: {
  beside?: string;
  inherits?: boolean;
} = {}): Promise<void> {
  const input = await orNothing(() => (isatty(0) ? '' : readFileSync(0, 'utf8')));
  const theirs = await orNothing(() =>
    inherits
      ? (inheritedCommand(readStatusInput(parseObject(input) ?? {}).project) ?? '')
      : Buffer.from(beside ?? '', 'base64url').toString(),
  );
  const lines = [theirs && (await orNothing(() => otherLine(theirs, input))), await orNothing(() => ownLine(input))];
  await orNothing(() => String(writeSync(1, `${lines.filter(Boolean).join('\n')}\n`)));
}
