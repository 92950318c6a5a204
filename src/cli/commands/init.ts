import { lstatSync } from 'node:fs';
import { join, parse, resolve } from 'node:path';
import { gitLine } from '../../check/git/commands.js';
import { starterScenario, type Watched, watchedFiles } from '../../check/starter.js';
import { clientOf } from '../../clients/index.js';
import { activityOf } from '../../core/audit/activity.js';
import { hasOnlyTotals, requireReplayable } from '../../core/audit/history.js';
import { MIN_CALLS } from '../../core/plan/recommend.js';
import { select } from '../../core/trace/select.js';
import type { Thread, Trace } from '../../core/trace/trace.js';
import { mainClientFirst, oneClient, profileOf } from '../../history/choose-client.js';
import { exportTrace } from '../../history/export-file.js';
import { advise } from '../../history/recommend.js';
import { exportSecret } from '../../history/secret.js';
import { inMainCheckout } from '../../ingest/worktrees.js';
import { PriceList } from '../../pricing/price-list.js';
import { commandLine } from '../../report/commands.js';
import { InputError } from '../../support/errors.js';
import { plural } from '../../support/format.js';
import { commandText, pathWord } from '../../support/shell.js';
import { writeFile } from '../../support/write-file.js';
import { wordsOfThisRun } from '../command-line.js';
import { loadHistory, settingsFor } from '../history.js';
import { note } from '../notes.js';
import { type Arguments, type INIT_OPTIONS, SOURCE_OPTIONS } from '../options.js';

const NOTHING_TO_WATCH =
  "An agent's own call log doesn't say which files the agent loads, and a gate that watches none can't fail. Name its prompts with --files, as in --files \"prompts/*.md\", or the client that it runs on with --profile, as in --profile claude-code.";

/** A check stops at a call that has no price, so a first gate leaves out the threads that made any. */
function pricedPart(trace: Trace, words: string[] | undefined): Trace {
  const prices = new PriceList();
  const modelsOf = ({ start, end }: Thread): string[] =>
    Array.from(new Set(trace.calls.model.subarray(start, end)), (index) => trace.models[index]);
  const unpriced = [...new Set(trace.threads.flatMap(modelsOf))].filter((model) => !prices.priceOf({ model }));
  if (unpriced.length === 0) return trace;
  const threads = trace.threads.filter((thread) => !modelsOf(thread).some((model) => unpriced.includes(model)));
  const isEnough = activityOf({ ...trace, threads }).calls >= MIN_CALLS;
  const which = `${plural(unpriced.length, 'model')} with no price`;
  note(
    isEnough
      ? `Left out ${plural(trace.threads.length - threads.length, 'thread')} on ${which}.`
      : `This work ran on ${which}. The gate needs the rates under prices.models.`,
  );
  if (words) note(`To see which: ${commandLine(['audit', ...words, '--by', 'model'])}`);
  return isEnough ? { ...trace, threads } : trace;
}

/** The branch that changes are most likely merged into. There is none outside a repository, or without git. */
function baseBranch(folder: string): string | undefined {
  try {
    const exists = (ref: string): boolean => gitLine(['rev-parse', '--verify', '--quiet', ref], folder) !== undefined;
    return ['main', 'master'].find(exists) ?? gitLine(['symbolic-ref', '--short', 'HEAD'], folder);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

export async function run(args: Arguments<typeof INIT_OPTIONS & typeof SOURCE_OPTIONS>): Promise<void> {
  const { output = 'compactsim.yaml', profile, files: patterns } = args;
  const project = process.cwd();
  const { trace: history } = await loadHistory(args, { forExport: true });
  const here =
    args.paths.length === 0 && args.project === undefined
      ? select(history, { folder: inMainCheckout(project) })
      : history;
  if (here.threads.length === 0 && !args.demo) note('No session ran in this folder, so all of your history is used.');

  const { dir, name, ext } = parse(output);
  const words = wordsOfThisRun(SOURCE_OPTIONS, { paths: args.paths }, args.names === true || process.stderr.isTTY);
  const chosen = here.threads.length > 0 ? here : history;
  const clients = (profile ? [oneClient(chosen, profile).trace] : mainClientFirst(chosen)).map((trace) =>
    pricedPart(trace, words),
  );
  const used = clients.filter((trace) => activityOf(trace).calls >= MIN_CALLS && !hasOnlyTotals(trace));
  for (const trace of used.length > 0 ? clients.filter((one) => !used.includes(one)) : [])
    note(`${profileOf(trace).title} has under ${MIN_CALLS} calls here that can be replayed, so it gets no gate.`);
  const watching: { trace: Trace; watched: Watched }[] = [];
  const candidates = used.length > 0 ? used : clients;
  for (const trace of candidates) {
    requireReplayable(trace);
    const isAssumed = profile === undefined && clientOf(trace).assumedProfile !== undefined;
    const watched = await watchedFiles(
      { name: profileOf(trace, profile).name, isAssumed },
      { project, folder: resolve(dir), patterns },
    );
    if (watched) watching.push({ trace, watched });
    else if (candidates.length > 1) note(`One log gets no gate. ${NOTHING_TO_WATCH}`);
  }
  if (watching.length === 0) throw new InputError(`Nothing was written. ${NOTHING_TO_WATCH}`);
  const gates = watching.map(({ trace, watched }, i) => {
    const client = watching.length > 1 ? trace.threads[0].log.client : undefined;
    const stem = i > 0 ? `${name}-${client}` : name;
    return { trace, watched, client, path: join(dir, stem + ext), traceFile: `${stem}-trace.jsonl` };
  });
  const files = gates.flatMap(({ path, traceFile }) => [path, join(dir, traceFile)]);
  const taken = files.find((path) => lstatSync(path, { throwIfNoEntry: false }));
  if (taken)
    throw new InputError(`${taken} already exists, and init overwrites nothing. Choose another name with --output.`);

  const secret = exportSecret(note);
  for (const { trace, watched, client, path, traceFile } of gates) {
    const stored = await exportTrace(trace, join(dir, traceFile), { secret });
    const [{ recommendation: advice }] = advise(
      stored,
      { profile, levers: [], detail: 'screen' },
      await settingsFor(stored, args),
    );
    writeFile(path, starterScenario(advice, watched, { trace: stored, traceFile, secret, client }));
  }
  const check = (...flags: string[]): string =>
    commandText('check', ...gates.map(({ path }) => pathWord(path)), ...flags);
  const base = baseBranch(project);
  const wrote = `Wrote ${files.join(', ')}.`;
  if (base) return note(`${wrote} Commit them, and check each change with: ${check('--base', base)}`);
  note(`${wrote} Record today's cost with: ${check('--update')}`);
  note(`Then check each change with: ${check()}`);
}
