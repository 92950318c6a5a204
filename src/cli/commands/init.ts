import { lstatSync } from 'node:fs';
import { join, parse, resolve } from 'node:path';
import { starterScenario } from '../../check/starter.js';
import { activityOf } from '../../core/audit/activity.js';
import { MIN_CALLS } from '../../core/plan/recommend.js';
import { byClient, select } from '../../core/trace/select.js';
import { profileOf } from '../../history/choose-client.js';
import { exportTrace } from '../../history/export-file.js';
import { advise } from '../../history/recommend.js';
import { exportSecret } from '../../history/secret.js';
import { InputError } from '../../support/errors.js';
import { writeFile } from '../../support/write-file.js';
import { loadHistory, settingsFor } from '../history.js';
import { note } from '../notes.js';
import type { Arguments, INIT_OPTIONS, SOURCE_OPTIONS } from '../options.js';

export async function run(args: Arguments<typeof INIT_OPTIONS & typeof SOURCE_OPTIONS>): Promise<void> {
  const { output = 'compactsim.yaml' } = args;
  const project = process.cwd();
  const history = await loadHistory(args, { forExport: true });
  const here = args.paths.length === 0 && args.project === undefined ? select(history, { folder: project }) : history;
  if (here.threads.length === 0 && !args.demo) note('No session ran in this folder, so all of your history is used.');

  const { dir, name, ext } = parse(output);
  const clients = byClient(here.threads.length > 0 ? here : history);
  const used = clients.filter((trace) => activityOf(trace).calls >= MIN_CALLS);
  for (const trace of used.length > 0 ? clients.filter((one) => !used.includes(one)) : [])
    note(`${profileOf(trace).title} made under ${MIN_CALLS} calls here, too few for a gate, so it has none.`);
  const gates = (used.length > 0 ? used : clients).map((trace, i) => {
    const client = i === 0 ? undefined : trace.threads[0].log.client;
    const stem = client ? `${name}-${client}` : name;
    return { trace, client, path: join(dir, stem + ext), traceFile: `${stem}-trace.jsonl` };
  });
  const files = gates.flatMap(({ path, traceFile }) => [path, join(dir, traceFile)]);
  const taken = files.find((path) => lstatSync(path, { throwIfNoEntry: false }));
  if (taken)
    throw new InputError(`${taken} already exists, and init overwrites nothing. Choose another name with --output.`);

  const secret = exportSecret(note);
  for (const { trace, client, path, traceFile } of gates) {
    const stored = await exportTrace(trace, join(dir, traceFile), { secret });
    const [{ recommendation: advice }] = advise(stored, { settings: await settingsFor(stored, args), levers: [] });
    writeFile(path, await starterScenario(advice, { project, folder: resolve(dir), traceFile, client }));
  }
  note(
    `Wrote ${files.join(', ')}. Commit them, and check each change with: compactsim check ${gates.map(({ path }) => path).join(' ')} --base main`,
  );
}
