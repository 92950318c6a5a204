import { sum } from 'd3-array';
import { formatTokens, plural } from '../../../support/format.js';
import { cutOf } from './cut.js';
import type { OptionLever } from './lever.js';
import { latestParts, tokensOfParts } from './unused-parts.js';

/** The entry of a skill whose description is not cut. */
const WHOLE_ENTRY_CHARACTERS = 450;
/** A listing this near its cap has been cut to fit. */
const FULL_SHARE = 0.97;

export const skills: OptionLever = {
  name: 'skills',
  propose(situation) {
    const listed = latestParts(situation, ['skill']);
    const [kept, unused] = [true, false].map((isUsed) => listed.filter((one) => one.isUsed === isUsed));
    const cap = situation.work.rules.profile.mostSkillCharacters ?? Infinity;
    // Room that is freed in a full listing first goes to the descriptions that were cut.
    const isFull = sum(listed, ({ characters }) => characters) >= FULL_SHARE * cap;
    const regained = isFull
      ? kept.map(({ characters }) => ({ characters: Math.max(0, WHOLE_ENTRY_CHARACTERS - characters) }))
      : [];
    const [freed, refilled] = [unused, regained].map((parts) => tokensOfParts(situation, parts));
    if (freed <= refilled) return [];
    return [
      { ...cutOf('skillTokens', freed - refilled), names: unused.map(({ name }) => name), tokens: freed - refilled },
    ];
  },
  describe: ({ names = [], tokens = 0 }) =>
    `Hide ${plural(names.length, 'skill')} that the model never used (${formatTokens(tokens)} tokens)`,
  caveat: 'You can still call a hidden skill yourself.',
};
