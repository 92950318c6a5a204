import { randomInt, randomLcg } from 'd3-random';
import { addInput, type Draft } from '../../core/trace/draft.js';
import { ENDS_TURN, PART_OF, splitPart, type ThreadInfo } from '../../core/trace/trace.js';
import { TEXT_DENSITY } from '../../pricing/text-size.js';

/** Lists to draw from, in which a name's repeats are its weight. */
const PROJECTS = ['storefront', 'storefront', 'storefront', 'billing-api', 'billing-api', 'docs-site'];
const TOOLS = [
  ...['Bash', 'Bash', 'Bash', 'Bash', 'Edit', 'Edit', 'Grep'].map(PART_OF.tool),
  PART_OF.server('tracker'),
];

/** In characters. */
const FIXED_PARTS: Record<string, number> = {
  [PART_OF.instructions]: 9000,
  [PART_OF.server('tracker')]: 1500,
  [PART_OF.server('design')]: 3500,
  ...Object.fromEntries(
    ['review', 'release', 'slides', 'spreadsheets', 'diagrams', 'translate'].map((name) => [PART_OF.skill(name), 450]),
  ),
};
const USED_PARTS = [PART_OF.server('tracker'), PART_OF.skill('review')];

/** The demo's names and sources. They have random numbers of their own, so that they don't move its token counts. */
export class DemoDetails {
  private readonly below = randomInt.source(randomLcg(0.14));
  private session: Pick<ThreadInfo, 'sessionName' | 'project'> = {};

  private oneOf(names: readonly string[]): string {
    return names[this.below(names.length)()];
  }

  startSession(): void {
    const sessionName = 'xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx'.replace(/x/g, () => this.below(16)().toString(16));
    this.session = { sessionName, project: `/demo/${this.oneOf(PROJECTS)}` };
  }

  open(info: ThreadInfo): void {
    Object.assign(info, this.session, { loaded: FIXED_PARTS, used: USED_PARTS });
    this.sendFixedParts(info, 0);
  }

  sendFixedParts(info: ThreadInfo, position: number): void {
    for (const [part, characters] of Object.entries(FIXED_PARTS))
      addInput(info, position, splitPart(part)[0] === 'skill' ? 'skills' : part, characters);
  }

  /** Notes what came back after the last call. */
  answer({ info, calls }: Draft, tokens: number): void {
    const last = calls.length - 1;
    const isRead = info.reads.at(-2) === last;
    const source = calls[last].flags & ENDS_TURN ? 'prompts' : isRead ? PART_OF.tool('Read') : this.oneOf(TOOLS);
    addInput(info, calls.length, source, Math.round(tokens * TEXT_DENSITY.least));
  }
}
