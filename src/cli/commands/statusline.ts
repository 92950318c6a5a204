import { readFileSync, writeSync } from 'node:fs';
import { isatty } from 'node:tty';
import { liveMeters, otherCommand, otherShell, statusOf } from '../../clients/status-line.js';
import { isTracking, keptFolder } from '../../history/kept/folder.js';
import { recordReadings } from '../../history/kept/readings.js';
import { statusLine } from '../../report/status-line.js';

const OTHER_COMMAND_MILLISECONDS = 10_000;

async function otherLine(command: string, input: string): Promise<string> {
  const { spawnSync } = await import('node:child_process');
  return spawnSync(command, {
    shell: otherShell(),
    input,
    encoding: 'utf8',
    timeout: OTHER_COMMAND_MILLISECONDS,
  }).stdout.trimEnd();
}

async function orNothing(part: () => string | Promise<string>): Promise<string> {
  try {
    return await part();
  } catch {
    // Whatever is printed lands in the person's status line, where an error helps nobody.
    return '';
  }
}

export async function printStatusLine(other: { beside?: string; inherits?: boolean } = {}): Promise<void> {
  const input = await orNothing(() => (isatty(0) ? '' : readFileSync(0, 'utf8')));
  const theirs = await orNothing(() => otherCommand(input, other));
  const nowSeconds = Date.now() / 1000;
  const meters = liveMeters(input, nowSeconds);
  // This comes first, since the client kills a status line that is still running when the next is due.
  await orNothing(() => {
    const folder = meters.length > 0 && keptFolder();
    const time = Math.floor(nowSeconds);
    if (folder && isTracking(folder))
      recordReadings(
        folder,
        meters.map((meter) => ({ ...meter, time })),
      );
    return '';
  });
  const lines = [
    theirs && (await orNothing(() => otherLine(theirs, input))),
    // The client reads this through a pipe and shows it in a terminal, so it has colour by default.
    await orNothing(async () =>
      statusLine({ ...(await statusOf(input, nowSeconds)), meters }, nowSeconds, !process.env.NO_COLOR),
    ),
  ];
  await orNothing(() => String(writeSync(1, `${lines.filter(Boolean).join('\n')}\n`)));
}
