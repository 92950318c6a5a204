import { identify } from '../../pricing/model-id.js';
import {
  CONTEXT_ONLY,
  emptySteps,
  HAS_EVENT,
  type Steps,
  type Workload,
  type WorkThread,
  WRITE_BITS,
  withMoreSteps,
} from './workload.js';

type Changes = Partial<Record<keyof Steps, number>>;

/** Builds a workload step by step from another, for policies that add steps or move them between threads. */
export class StepWriter {
  private target: Workload;
  private length = 0;

  constructor(private readonly source: Workload) {
    const steps = emptySteps(source.steps.growth.length);
    this.target = {
      ...source,
      steps,
      threads: [],
      models: [...source.models],
      events: new Map(),
      explanations: new Map(),
    };
  }

  addModel(model: string): number {
    return this.target.models.push(identify(model)) - 1;
  }

  startThread(like: WorkThread): void {
    this.target.threads.push({ ...like, start: this.length, end: this.length });
  }

  /** A step of the source, with whatever happened at it. */
  copy(step: number, changes: Changes = {}): void {
    const { steps, events } = this.source;
    const event = steps.flags[step] & HAS_EVENT ? events.get(step) : undefined;
    if (event) this.target.events.set(this.length, event);
    this.add(
      changes.growth ?? steps.growth[step],
      changes.output ?? steps.output[step],
      steps.gapSeconds[step],
      steps.model[step],
      steps.flags[step],
    );
    this.target.steps.uncached[this.length - 1] = steps.uncached[step];
    this.target.steps.cacheMark[this.length - 1] = steps.cacheMark[step];
    this.target.steps.tools[this.length - 1] = steps.tools[step];
  }

  /** A new, plain step that is billed as a step of the source is. */
  addLike(
    step: number,
    { growth = 0, output = 0, gapSeconds = 0, model }: Changes,
    writes = this.source.steps.flags[step] & WRITE_BITS,
  ): void {
    const { steps } = this.source;
    this.add(growth, output, gapSeconds, model ?? steps.model[step], writes | (steps.flags[step] & CONTEXT_ONLY));
  }

  finish(): Workload {
    return this.target;
  }

  private add(growth: number, output: number, gapSeconds: number, model: number, flags: number): void {
    if (this.length === this.target.steps.growth.length) this.target = withMoreSteps(this.target, this.length + 1);
    const { steps, threads } = this.target;
    steps.growth[this.length] = Math.round(growth);
    steps.output[this.length] = output;
    steps.gapSeconds[this.length] = gapSeconds;
    steps.model[this.length] = model;
    steps.flags[this.length] = flags;
    threads[threads.length - 1].end = ++this.length;
  }
}
