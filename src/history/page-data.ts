import type { Audit } from '../core/audit/audit.js';
import { PRIOR, PUBLISHED_REDISCOVERY } from '../core/calibrate/rediscovery.js';
import { costsFor } from '../core/plan/recommend.js';
import { billsOfChoices, type ChoiceBills, type LeverSwitch, switchesOf } from '../core/plan/switches.js';
import type { Rediscovery } from '../core/replay/profile.js';
import type { Trace } from '../core/trace/trace.js';
import { audit, type HistoryOptions } from './analyse.js';
import type { WorkedAdvice } from './recommend.js';

/** Every bill that a page's controls can ask for, worked out beforehand. */
export interface Choices {
  windows: number[];
  switches: Omit<LeverSwitch, 'changes'>[];
  /** The first is the one that the plan rests on. */
  levels: (ChoiceBills & { rediscovery?: Rediscovery })[];
}

export interface PageData {
  audit: Audit;
  /** For the first recommendation. */
  choices?: Choices;
}

const OTHER_LEVELS = [{ tokens: 0, calls: 0 }, PRIOR.high, PUBLISHED_REDISCOVERY];

function choicesOf({ persons, planned, proposals = [], recommendation }: WorkedAdvice): Choices | undefined {
  if (!planned || !recommendation.evidence) return undefined;
  const windows = recommendation.evidence.curve.map(({ window }) => window);
  const switches = switchesOf(planned);
  const others = OTHER_LEVELS.map((rediscovery) => {
    const { people } = costsFor(
      persons.map((person) => person.assuming(rediscovery)),
      windows,
    );
    return { rediscovery, ...billsOfChoices(people, switches, proposals, windows) };
  });
  return {
    windows,
    switches,
    levels: [billsOfChoices(planned.search.people, switches, proposals, windows), ...others],
  };
}

export function pageData(trace: Trace, [main]: readonly WorkedAdvice[], options: HistoryOptions): PageData {
  return { audit: audit(trace, { ...options, model: undefined, by: 'source' }), choices: choicesOf(main) };
}
