import { lstatSync } from 'node:fs';
import { dirname, join, parse, resolve } from 'node:path';
import { recommend } from '../advice/recommend.js';
import { starterScenario } from '../scenario/starter.js';
import { InputError } from '../support/errors.js';
import { writeFile } from '../support/write-file.js';
import { exportTrace } from '../trace/export-file.js';
import { readWithIds } from '../trace/read.js';
import { byClient, select } from '../trace/select.js';
import { loadHistory, settingsFor } from './history.js';
import { note } from './notes.js';
import type { Arguments, INIT_OPTIONS, SOURCE_OPTIONS } from './options.js';

export async function run(args: Arguments<typeof INIT_OPTIONS & typeof SOURCE_OPTIONS>): Promise<void> {
  const { output = 'compactsim.yaml' } = args;
  const traceFile = `${parse(output).name}-trace.jsonl`;
  const tracePath = join(dirname(output), traceFile);
  const taken = [output, tracePath].find((path) => lstatSync(path, { throwIfNoEntry: false }));
  if (taken)
    throw new InputError(`${taken} already exists, and init overwrites nothing. Choose another name with --output.`);

  const project = process.cwd();
  const history = await loadHistory(args, readWithIds);
  const here = args.paths.length === 0 && args.project === undefined ? select(history, { project }) : history;
  if (here.threads.length === 0 && !args.demo) note('No session ran in this folder, so all of your history is used.');
  const [trace] = byClient(here.threads.length > 0 ? here : history);
  const [advice] = recommend(trace, { settings: await settingsFor(trace, args) });
  await exportTrace(trace, tracePath);
  writeFile(output, starterScenario(advice, { project, folder: resolve(dirname(output)), traceFile }));
  note(`Wrote ${output} and ${tracePath}. Next: compactsim check ${output} --update`);
}
