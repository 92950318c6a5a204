import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import type { CheckResult } from '../check/result.js';
import { checkReport, resultFrom } from '../report/check.js';
import { type Block, type Line, textBlock } from '../report/model.js';
import { writeMarkdown } from '../report/writers/markdown.js';
import { InputError, messageOf } from '../support/errors.js';
import { formatChange } from '../support/format.js';
import type { Job } from './job.js';
import type { Annotation } from './runner.js';

/** A comment may have 65,536 characters, and a summary 1 MiB. */
const MAX_CHARACTERS = 60_000;
const NOT_CHECKED = 'The check could not be made';

export interface Outcome {
  exitCode: 0 | 1 | 2;
  blocks: Block[];
  annotation: Annotation | undefined;
}

export function failedOutcome(error: unknown): Outcome {
  const message = messageOf(error).trim();
  return {
    exitCode: 2,
    blocks: [{ kind: 'headline', text: NOT_CHECKED }, ...textBlock(message.split('\n'))],
    annotation: { level: 'error', message: `${NOT_CHECKED}. ${message}` },
  };
}

/** Points to the file that adds most. Where the check fails, only the variants that fail count. */
function annotationOf({ passed, scenarios }: CheckResult): Annotation | undefined {
  const variants = scenarios.flatMap((scenario) => scenario.variants).filter((variant) => passed || !variant.passed);
  const failures = variants.flatMap((variant) => variant.failures);
  const [dearest] = variants
    .flatMap(({ baseline }) => baseline?.byFile.map((file) => ({ ...file, baseline })) ?? [])
    .sort((a, b) => b.usd - a.usd);
  if (!dearest || dearest.usd <= 0) return passed ? undefined : { level: 'error', message: failures.join('\n') };
  const { path, usd, baseline } = dearest;
  const lines = [
    `${path} adds most to the agent's cost: ${formatChange((100 * usd) / baseline.usd)}.`,
    ...(passed ? [] : failures),
    ...(!passed && baseline.remedy ? [`To get back within the budget: ${baseline.remedy}`] : []),
  ];
  // The last row of a long list stands for several files.
  return { level: passed ? 'notice' : 'error', file: path.replace(/ and \d+ more$/, ''), message: lines.join('\n') };
}

/** Runs the CLI, which needs no network and so is not given the token. */
export function check({ folder, paths, prices }: Job, base: string, acceptedBy?: string): Outcome {
  const options = Object.entries({ base, prices, accept: acceptedBy, format: 'json' }).flatMap(([name, value]) =>
    value ? `--${name}=${value}` : [],
  );
  const cli = fileURLToPath(new URL('cli.js', import.meta.url));
  const { status, signal, stdout, stderr } = spawnSync(process.execPath, [cli, 'check', ...options, ...paths], {
    cwd: folder,
    env: { ...process.env, GITHUB_TOKEN: undefined },
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  if ((status !== 0 && status !== 1) || !stdout)
    throw new InputError(stderr || `compactsim stopped with ${signal ?? status}. Run the job again.`);
  const result = resultFrom(stdout);
  return { exitCode: status, blocks: checkReport(result).blocks, annotation: annotationOf(result) };
}

/** The report, cut to fit, and then some closing lines. */
export function markdownOf({ blocks }: Outcome, closing: Line[] = []): string {
  // The CLI's advice names --accept and the default label. The closing lines name the label in use.
  const isKept = (line: string): boolean => !line.startsWith('To accept the change, run');
  const write = (some: Block[]): string =>
    writeMarkdown({ title: '', data: {}, csv: { columns: [], rows: [] }, blocks: some });
  const report = write(
    blocks.flatMap((block) =>
      block.kind === 'text' ? textBlock(block.lines.filter(isKept), { title: block.title }) : block,
    ),
  );
  const isCut = report.length > MAX_CHARACTERS;
  const lines = [isCut && 'The report is cut short. Run compactsim check --base to see all of it.', ...closing];
  const kept = isCut ? report.slice(0, report.lastIndexOf('\n', MAX_CHARACTERS) + 1) : report;
  return `${kept}\n${write(lines.flatMap((line) => textBlock([line])))}`;
}
