// Rebuilds the table of values that Claude Code accepts, from an unpacked @anthropic-ai/claude-agent-sdk:
//   node scripts/claude-setting-types.mjs FOLDER && npx biome format --write src/clients/claude-code/settings
// Its declared types name the keys. Its resolver, which is the client's, says which values void a file.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseAst } from 'rolldown/parseAst';

const sdk = resolve(process.argv[2]);
const home = mkdtempSync(join(tmpdir(), 'setting-types-'));
Object.assign(process.env, { HOME: home, USERPROFILE: home, CLAUDE_CONFIG_DIR: home });
const { resolveSettings } = await import(pathToFileURL(join(sdk, 'sdk.mjs')));

async function isUsed(settings) {
  writeFileSync(join(home, 'settings.json'), JSON.stringify({ model: 'marker', language: 'marker', ...settings }));
  const { effective } = await resolveSettings({ cwd: home, settingSources: ['user'] });
  return effective.model === 'marker' || effective.language === 'marker';
}

const declared = parseAst(readFileSync(join(sdk, 'sdk.d.ts'), 'utf8'), { lang: 'dts' }).body.find(
  (node) => node.declaration?.id?.name === 'Settings',
).declaration.body;

const KINDS = {
  TSStringKeyword: 'string',
  TSNumberKeyword: 'number',
  TSBooleanKeyword: 'boolean',
  TSArrayType: 'list',
  TSTupleType: 'list',
  TSTypeLiteral: 'object',
};
const SAMPLES = {
  null: [null],
  boolean: [true, false],
  number: [1, 0, 100_000],
  string: ['https://example.com/a', 'unheard-of', 'true', '1', '', '/a', '07:00'],
  list: [[], ['a']],
  object: [{}],
};
/** Spellings that the client may take without declaring them. */
const OTHER_WORDS = ['manual', 'auto', 'default', 'max', 'xhigh', 'none', 'on', 'off', 'true', 'false', ''];
/** A bad hook voids the file only for the events that guard a tool call. */
const GUARDING_EVENTS = ['PreToolUse', 'PermissionRequest'];
const NUMBERS = [-1e9, -1, 0, 1, 2, 1000, 100_000, 1e9];

const optionsOf = (type) =>
  type.type === 'TSParenthesizedType'
    ? optionsOf(type.typeAnnotation)
    : type.type === 'TSUnionType'
      ? type.types.flatMap(optionsOf)
      : [type];

const membersOf = (type) =>
  type.members.map(({ key, optional, typeAnnotation }) => ({
    name: key ? (key.name ?? key.value) : '*',
    isRequired: key && !optional,
    type: typeAnnotation.typeAnnotation,
  }));

async function filter(values, test) {
  const kept = [];
  for (const value of values) if (await test(value)) kept.push(value);
  return kept;
}

function sampleOf(union) {
  const [type] = optionsOf(union);
  if (type.literal) return type.literal.value;
  if (!type.members) return SAMPLES[KINDS[type.type] ?? 'string'][0];
  return Object.fromEntries(membersOf(type).flatMap((one) => (one.isRequired ? [[one.name, sampleOf(one.type)]] : [])));
}

async function numberRule(accepts) {
  const good = await filter(NUMBERS, accepts);
  if (good.length === 0) return 'number';
  const kind = (await accepts(good[0] + 0.5)) || (await accepts(good[0] - 0.5)) ? 'number' : 'integer';
  const edge = async (start, end) => {
    if (await accepts(end)) return '';
    let [inside, outside] = [start, end];
    while (Math.abs(outside - inside) > 1) {
      const middle = Math.trunc((inside + outside) / 2);
      if (await accepts(middle)) inside = middle;
      else outside = middle;
    }
    return (await accepts((inside + outside) / 2)) ? outside : inside;
  };
  const range = `${await edge(good[0], NUMBERS[0])}..${await edge(good.at(-1), NUMBERS.at(-1))}`;
  return range === '..' ? kind : `${kind} ${range}`;
}

async function objectRule(type, accepts, members = membersOf(type)) {
  const sample = sampleOf(type);
  if (!(await accepts(sample))) return 'object';
  const rules = {};
  for (const member of members) {
    const acceptsMember = (value) => accepts({ ...sample, [member.name.replace('*', 'name')]: value });
    const rule = await (member.name === 'hooks' && accepts === isUsed ? hooksRule : ruleFor)(
      member.type,
      acceptsMember,
    );
    if (rule) rules[member.name + (member.isRequired && !(await acceptsMember(undefined)) ? '!' : '')] = rule;
    // A named member must not fall under the rule for all the others.
    else rules[member.name] = 'any';
  }
  const strict = Object.entries(rules).filter(([, rule]) => rule !== 'any' || (rules['*'] ?? 'any') !== 'any');
  return strict.length > 0 ? Object.fromEntries(strict) : 'object';
}

async function shapeOf(type, accepts) {
  if (type.members) return objectRule(type, accepts);
  const item = type.elementType && (await ruleFor(type.elementType, (value) => accepts([value])));
  return item && [item];
}

async function hooksRule(type, accepts) {
  const [anyEvent] = membersOf(type);
  const events = GUARDING_EVENTS.map((name) => ({ ...anyEvent, name }));
  return { '|': [await objectRule(type, accepts, events), 'null|boolean|number|string|list'] };
}

/** Undefined where no value voids the file. Where a type is unclear, the rule allows more than the client does. */
async function ruleFor(union, accepts) {
  const options = optionsOf(union);
  const kinds = await filter(
    Object.keys(SAMPLES),
    async (kind) =>
      options.some(({ type }) => KINDS[type] === kind) ||
      (await filter(kind === 'string' && options.some((one) => one.literal) ? ['unheard-of'] : SAMPLES[kind], accepts))
        .length > 0,
  );
  if (kinds.length === Object.keys(SAMPLES).length) return undefined;
  if (!options.every((one) => one.literal || KINDS[one.type] || one.type === 'TSNullKeyword')) return undefined;
  const literals = options.flatMap(({ literal }) => literal?.value ?? []).filter((one) => !kinds.includes(typeof one));
  const others = literals.some((one) => typeof one === 'string') ? await filter(OTHER_WORDS, accepts) : [];
  const parts = [...new Set([...literals, ...others])].map((value) => `=${value}`);
  const shapes = [];
  for (const kind of kinds) {
    const own = [];
    for (const option of options.filter(({ type }) => KINDS[type] === kind)) own.push(await shapeOf(option, accepts));
    if (own.length > 0 && own.every((shape) => typeof shape === 'object')) shapes.push(...own);
    else parts.push(kind === 'number' ? await numberRule(accepts) : kind);
  }
  const alternatives = [...shapes, parts.join('|')].filter(Boolean);
  return alternatives.length > 1 ? { '|': alternatives } : alternatives[0];
}

const rules = await objectRule({ members: declared.body }, isUsed);
const target = new URL('../src/clients/claude-code/settings/accepted-values-table.ts', import.meta.url);
const heading = '// Written by scripts/claude-setting-types.mjs. accepted-values.ts explains the notation.';
// The hook events share one long rule, so it is written once.
const hookEvent = JSON.stringify(rules.hooks['|'][0].PreToolUse);
const table = JSON.stringify(rules).replaceAll(hookEvent, 'HOOK_EVENT');
writeFileSync(target, `${heading}\nconst HOOK_EVENT = ${hookEvent};\n\nexport const ACCEPTED_VALUES = ${table};\n`);
rmSync(home, { recursive: true });
