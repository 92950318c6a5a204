import { parseISO } from 'date-fns/parseISO';
import type { Options } from 'yargs';
import { PROFILE_NAMES } from '../clients/index.js';
import { BREAKDOWNS } from '../core/audit/audit.js';
import { LEVER_NAMES } from '../core/plan/levers/index.js';
import { TTLS } from '../core/replay/cache.js';
import type { Rediscovery, WindowSetting } from '../core/replay/profile.js';
import type { Moment } from '../core/trace/select.js';
import { OUTPUT_FORMATS } from '../report/write.js';
import { SCOPES } from '../settings/in-force.js';
import { InputError } from '../support/errors.js';
import { parseQuantity } from '../support/quantity.js';
import { DAY_SECONDS, utcDayOf } from '../support/time.js';

type Typed<Value> = Options & { type: 'string'; coerce: (given: string | string[]) => Value };

/** An option that takes one value. Given twice, the last counts. */
function option<Value>(describe: string, read: (text: string) => Value): Typed<Value> {
  return { type: 'string', requiresArg: true, describe, coerce: (given) => read([given].flat().at(-1) ?? '') };
}

function oneOf<Name extends string>(flag: string, names: readonly Name[], describe: string): Typed<Name> {
  return option(`${describe}: ${names.join(', ')}`, (text) => {
    const name = names.find((one) => one === text.trim().toLowerCase());
    if (name) return name;
    throw new InputError(`--${flag} ${text} is not known. Use one of: ${names.join(', ')}.`);
  });
}

function windowOf(flag: string, text: string): WindowSetting {
  const window = text.trim().toLowerCase() === 'auto' ? 'auto' : parseQuantity(text, 'tokens');
  if (window !== undefined) return window;
  throw new InputError(`--${flag}: "${text}" is not a window. Write auto, or a size such as 200k or 1M.`);
}

/** No number begins with a zero, so `200,000` is one value and `100k,200k` is two. */
function commaList(text: string): string[] {
  return text.split(/,(?!0\d\d(?!\d))/);
}

function rediscoveryOf(text: string): Rediscovery {
  if (text.trim().toLowerCase() === 'none') return { tokens: 0, calls: 0 };
  const [tokensText, callsText = '0', ...rest] = commaList(text);
  const [tokens, calls] = [parseQuantity(tokensText, 'tokens'), parseQuantity(callsText, 'count')];
  // More calls than tokens is a thousands separator, as in 14,500.
  if (
    tokens !== undefined &&
    calls !== undefined &&
    rest.length === 0 &&
    tokens <= 1e6 &&
    calls <= 1000 &&
    (tokens === 0 || calls <= tokens)
  )
    return { tokens, calls };
  throw new InputError(
    `--rediscovery: cannot use "${text}". Write none, TOKENS or TOKENS,CALLS, such as 14k,10, up to 1M and 1000.`,
  );
}

/** A day means all of it, so the end of a range is the next midnight. */
function timeOf(flag: 'since' | 'until', text: string): Moment {
  const ago = /[dh]\w*$/i.test(text) ? parseQuantity(text, 'seconds') : undefined;
  if (ago !== undefined) return Date.now() / 1000 - ago;
  const [, year, month, day, clock] =
    /^(\d{4})(?:[-/.](?=\d\d?[-/.]))?(\d\d?)[-/.]?(\d\d?)(?:[T ](.+))?$/.exec(text.trim()) ?? [];
  const date = `${year}-${month?.padStart(2, '0')}-${day?.padStart(2, '0')}`;
  const hasZone = /z|[+-]/i.test(clock ?? '');
  const seconds = parseISO(`${date}T${clock ?? '00:00'}${hasZone ? '' : 'Z'}`.toUpperCase()).getTime() / 1000;
  if (Number.isNaN(seconds)) {
    throw new InputError(`--${flag}: "${text}" is not a date. Write it as 2027-01-31, or as an age such as 7d.`);
  }
  if (hasZone) return seconds;
  const named = utcDayOf(seconds);
  return { day: flag === 'until' && !clock ? named + 1 : named, clockSeconds: seconds - named * DAY_SECONDS };
}

const text = (describe: string): Typed<string> => option(describe, String);
const flag = (describe: string): { type: 'boolean'; describe: string } => ({ type: 'boolean', describe });

export const SOURCE_OPTIONS = {
  demo: flag('Use a synthetic month of work'),
  since: option('Only calls from this day (2027-01-31) or age (7d)', (given) => timeOf('since', given)),
  until: option('Only calls up to this day', (given) => timeOf('until', given)),
  project: text("Only projects with this in their folder's path"),
  person: text("Only this person's work"),
  'no-cache': flag('Read every file again, and keep nothing'),
  columns: text("Where a table's fields are, as session=chat,input=usage.in"),
  'input-includes-cache': oneOf('input-includes-cache', ['yes', 'no'], "Whether a table's input counts cached tokens"),
};

const names = flag('Show people, projects and sessions by name, as a terminal does');

export const OUTPUT_OPTIONS = {
  names,
  format: oneOf('format', OUTPUT_FORMATS, 'Output format'),
  output: { ...text('Write to this file'), alias: 'o' },
  prices: text('A YAML or JSON file of rates or a discount'),
};

export const STUDY_OPTIONS = {
  model: text('Use this model in place of the recorded ones'),
  profile: oneOf('profile', PROFILE_NAMES, 'Whose rules apply'),
  rediscovery: option('Extra work after a compaction: none, or TOKENS[,CALLS]', rediscoveryOf),
};

const scope = oneOf('scope', SCOPES, 'Which settings file to change');

const PLAN_OPTIONS = {
  current: option('The window in force, if not the one found', (given) => windowOf('current', given)),
  levers: option(`Search only these: ${LEVER_NAMES.join(', ')}`, (given) =>
    given
      .toLowerCase()
      .split(',')
      .map((name) => name.trim())
      .filter(Boolean),
  ),
  billing: oneOf('billing', ['api', 'plan'], 'Whether you pay by the token or have a subscription'),
};

export const RECOMMEND_OPTIONS = {
  ...PLAN_OPTIONS,
  explain: flag('Show every window, all the options and the evidence'),
  apply: flag("Write the advice to the client's settings"),
  undo: flag('Take back what --apply wrote'),
  scope,
};

/** All that decides the advice. */
export const ADVICE_OPTIONS = { ...SOURCE_OPTIONS, ...STUDY_OPTIONS, ...PLAN_OPTIONS, prices: OUTPUT_OPTIONS.prices };

export const SWEEP_OPTIONS = {
  windows: option('Windows to price, such as 100k,200k,auto,1M', (given) =>
    commaList(given).map((one) => windowOf('windows', one)),
  ),
  ttl: oneOf('ttl', TTLS, "The main thread's cache"),
};

export const SCENARIO_OPTIONS = {
  set: {
    type: 'string',
    requiresArg: true,
    describe: 'Override a key, as policy.window=200k',
    coerce: (given: string | string[]): string[] => [given].flat(),
  },
} as const;

export const RUN_OPTIONS = {
  on: {
    type: 'string',
    array: true,
    describe: 'Run the variants on these logs, or with no path on your own',
    coerce: (given: string[]): string[] => given.filter(Boolean),
  },
} as const;

export const AUDIT_OPTIONS = {
  billing: PLAN_OPTIONS.billing,
  by: oneOf('by', BREAKDOWNS, 'Break the bill down by'),
  'group-by': text('Group people by an attribute of their telemetry, such as department'),
  session: text('One session over time, by its id or the start of that'),
};

export const SETTINGS_OPTIONS = {
  profile: STUDY_OPTIONS.profile,
  model: text('For this model, in place of the one that is set'),
};

export const CHECK_OPTIONS = {
  'no-cache': { ...SOURCE_OPTIONS['no-cache'], hidden: true },
  base: text('Take the gate from this git ref, and compare with it'),
  baseline: text('The baseline file (compactsim-baseline.json)'),
  update: flag('Write the baseline from this run'),
  accept: text('Who accepts an increase or an unpriced change'),
};

/** For the commands that write no report. */
const unusedNames = { ...names, hidden: true };

export const EXPORT_OPTIONS = {
  names: unusedNames,
  output: { ...text('The trace file to write, or to merge into'), alias: 'o' },
  person: text('A pseudonym for whoever did this work'),
};

export const INIT_OPTIONS = {
  names: unusedNames,
  output: { ...text('The scenario file to write (compactsim.yaml)'), alias: 'o' },
  profile: STUDY_OPTIONS.profile,
  files: {
    ...RUN_OPTIONS.on,
    requiresArg: true,
    describe: 'Files or globs that are in every context, for the gate to watch',
  },
};

export const STATUSLINE_OPTIONS = {
  names: unusedNames,
  install: flag("Add it to Claude Code's settings"),
  uninstall: flag('Take it out again'),
  scope,
};

export const TRACK_OPTIONS = {
  names: unusedNames,
  stop: flag('Take out the hook and the status line, and keep the data'),
  forget: flag('Stop, and delete the data'),
};

/** The values of some options, after parsing. */
export type Arguments<Given> = {
  [Name in keyof Given]?: Given[Name] extends { coerce: (given: never) => infer Value } ? Value : boolean;
} & { paths: string[] };
