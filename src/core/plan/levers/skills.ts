import { sum } from 'd3-array';
import { plural } from '../../../support/format.js';
import type { OptionLever } from './lever.js';
import { latestParts, tokensOfParts } from './loaded-parts.js';

/** The entry of a skill whose description is not cut. */
const WHOLE_ENTRY_CHARACTERS = 450;
/** A listing this near its cap has been cut to fit. */
const FULL_SHARE = 0.97;

export const skills: OptionLever = {
  name: 'skills',
  isFor: ({ settable }) => settable.includes('skills'),
  whenNothing: 'the logs list no skill that went unused',
  propose({ work }) {
    const listed = latestParts(work, ['skill']);
    const [kept, unused] = [true, false].map((isUsed) => listed.filter((one) => one.isUsed === isUsed));
    const cap = work.profile.mostSkillCharacters ?? Infinity;
    // Room that is freed in a full listing first goes to the descriptions that were cut.
    const isFull = sum(listed, ({ characters }) => characters) >= FULL_SHARE * cap;
    const regained = isFull
      ? kept.map(({ characters }) => ({ characters: Math.max(0, WHOLE_ENTRY_CHARACTERS - characters) }))
      : [];
    const [freed, refilled] = [unused, regained].map((parts) => tokensOfParts(work, parts));
    const tokens = freed - refilled;
    if (tokens <= 0) return [];
    const text = `Hide ${plural(unused.length, 'skill')} that the model never used`;
    const config = { context: { withoutParts: unused.map(({ part }) => part) } };
    return [{ config, share: tokens / freed, text, names: unused.map(({ name }) => name), tokens }];
  },
  caveat: 'You can still call a hidden skill yourself.',
};
