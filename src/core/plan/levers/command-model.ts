import { group, groups, sort } from 'd3-array';
import { canonicalModel } from '../../../pricing/model-id.js';
import { modelTitle } from '../../../support/format.js';
import { type CommandRun, commandRuns } from '../../trace/command-runs.js';
import type { Thread, Trace } from '../../trace/trace.js';
import { moveSteps, type StepMove } from '../../workload/retarget.js';
import type { Workload } from '../../workload/workload.js';
import type { OptionLever } from './lever.js';

/** Each takes a replay. */
const MOST_COMMANDS = 5;

/** Subagents that began during a command, and took its model from it. */
function subagentsOf({ calls }: Trace, threads: readonly Thread[], { start, end }: CommandRun): Thread[] {
  const [from, to] = [calls.time[start], calls.time[end - 1]];
  return threads.filter(
    ({ kind, start: first }) =>
      kind === 'subagent' &&
      calls.model[first] === calls.model[start] &&
      calls.time[first] >= from &&
      calls.time[first] < to,
  );
}

/** One proposal for each command that names a model, since a cheap model can be worth its misses for one and not another. */
export const commandModel: OptionLever = {
  name: 'command-model',
  isFor: ({ settable }) => settable.includes('skills'),
  whenNothing: 'no command switched the model',
  propose({ work, billed: { trace } }) {
    const { steps, models } = work.workload;
    const modelAt = (row: number): string => models[steps.model[row]].model;
    const recorded = work.workload.threads.flatMap((thread) => thread.recorded ?? []);
    const runs = recorded.flatMap((thread) =>
      thread.marks ? commandRuns(trace.calls, thread).map((run) => ({ ...run, session: thread.session })) : [],
    );
    const sessionModelOf = ({ sessionRow }: CommandRun): string =>
      sessionRow === undefined ? canonicalModel(work.mainModel) : modelAt(sessionRow);
    const commands = groups(runs, ({ name }) => name).flatMap(([name, all]) => {
      const chosen = new Set(all.filter(({ choseModel }) => choseModel).map(({ start }) => modelAt(start)));
      // Without its `model` line the command moves everywhere, and that includes sessions where it broke no cache.
      const moving = all.filter((run) => chosen.has(modelAt(run.start)) && modelAt(run.start) !== sessionModelOf(run));
      return moving.length > 0 ? [{ name, moving }] : [];
    });
    const bySession = group(commands.length > 0 ? recorded : [], ({ session }) => session);
    return sort(commands, ({ moving }) => -moving.length)
      .slice(0, MOST_COMMANDS)
      .map(({ name, moving }) => {
        const moves = moving.flatMap((run): StepMove[] =>
          [run, ...subagentsOf(trace, bySession.get(run.session) ?? [], run)].map(({ start, end }) => ({
            start,
            end,
            model: sessionModelOf(run),
          })),
        );
        const transform = (workload: Workload): Workload => moveSteps(workload, moves, work.prices);
        return {
          config: { policies: [{ name: `command-model ${name}`, transform }] },
          text: `Stop a command switching to ${modelTitle(modelAt(moving[0].start))}`,
          names: [name],
        };
      });
  },
  caveat: "It then runs on the session's model, and keeps the cache.",
};
