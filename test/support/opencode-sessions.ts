import { at, OPUS } from './logs.js';

export const OPENCODE_CONFIG = 'home/.config/opencode/opencode.jsonc';

export const asked = (seconds, parts = [{ type: 'text', text: 'Go on.' }]) => ({
  info: { role: 'user', time: { created: Date.parse(at(seconds)) }, summary: { diffs: [] } },
  parts,
});

export function answered(seconds, { input = 0, read = 0, write = 0, output = 0, reasoning = 0, total }, more = {}) {
  const created = Date.parse(at(seconds));
  const sum = input + read + write + output + reasoning;
  const tokens = { total: total ?? sum, input, output, reasoning, cache: { read, write } };
  const own = { providerID: 'anthropic', modelID: OPUS, time: { created, completed: created + 2000 }, finish: 'stop' };
  return { info: { role: 'assistant', ...own, tokens, ...more }, parts: [{ type: 'step-finish', tokens }] };
}

/** As `opencode export` writes one. */
export const exported = (id, messages, more = {}) => ({
  info: { id, directory: '/work/app', version: '1.19.5', ...more },
  messages,
});

/** One session that grows by 3k a call, and never compacts. */
export function longSession(model = {}) {
  const messages = Array.from({ length: 120 }, (_, i) =>
    answered(
      i * 10,
      { read: i && 7000 + i * 3000, write: i ? 3000 : 10_000, output: 100 },
      { finish: 'tool-calls', ...model },
    ),
  );
  return exported('ses_long', messages);
}

// $0.07 in all: 10k written and 1k of output.
const first = answered(1, { write: 10_000, output: 1000 });

/** Six calls that cost $0.2142, with one compaction. */
export const FAMILY = [
  exported('ses_main', [
    asked(0),
    first,
    // $0.002 + $0.01 + $0.01, with the reasoning on top of the output.
    answered(20, { read: 10_000, write: 2000, output: 200, reasoning: 300 }),
    answered(25, {}, { error: { name: 'APIError' } }),
    asked(30, [{ type: 'compaction', auto: true }]),
    // $0.02 + $0.02
    answered(31, { write: 4000, output: 1000 }, { summary: true }),
    // $0.0016 + $0.01 + $0.002
    answered(40, { read: 8000, write: 2000, output: 100 }),
  ]),
  // $0.04 + $0.02, with the reasoning within the output, as the total shows.
  exported('ses_child', [asked(5), answered(6, { write: 8000, output: 1000, reasoning: 400, total: 9000 })], {
    parentID: 'ses_main',
  }),
  // A copy of the first call, and then $0.002 + $0.005 + $0.0016.
  exported('ses_fork', [asked(0), first, asked(50), answered(51, { read: 10_000, write: 1000, output: 80 })]),
];
