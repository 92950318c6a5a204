import type { SingleBar } from 'cli-progress';

const QUIET_MILLISECONDS = 1000;

/** Shows a bar on a terminal once a read has taken a second. */
export async function withProgress<Result>(
  read: (onProgress?: (done: number, total: number) => void) => Promise<Result>,
): Promise<Result> {
  if (!process.stderr.isTTY) return read();
  const { default: progress } = await import('cli-progress');
  const started = performance.now();
  let bar: SingleBar | undefined;
  try {
    return await read((done, total) => {
      if (performance.now() - started < QUIET_MILLISECONDS) return;
      if (!bar) {
        bar = new progress.SingleBar(
          { format: 'Reading logs {bar} {percentage}%', clearOnComplete: true, linewrap: true },
          progress.Presets.shades_classic,
        );
        bar.start(total, done);
      }
      bar.update(done);
    });
  } finally {
    bar?.stop();
  }
}
