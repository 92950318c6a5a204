import fc from 'fast-check';
import { expect, it } from 'vitest';
import { scanLine } from '../src/trace/scan.js';
import { compileShape, keys, TEXT_BYTES } from '../src/trace/shape.js';
import { assistant, readOf } from './support/logs.js';

const SHAPE = {
  ...keys('type', 'timestamp', 'isSidechain'),
  message: {
    ...keys('id', 'model'),
    content: { ...keys('type'), input: keys('file_path'), size: TEXT_BYTES },
    usage: keys('input_tokens', 'output_tokens'),
  },
};
const compiled = compileShape(SHAPE);

const textBytes = (value) =>
  typeof value === 'string'
    ? Buffer.byteLength(value)
    : Object.values(value ?? {}).reduce((sum, inner) => sum + textBytes(inner), 0);

/** What the scanner must give, worked out from `JSON.parse`. */
function project(value, shape) {
  if (typeof shape === 'string' || typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => project(item, shape));
  return Object.fromEntries(
    Object.entries(shape).map(([key, inner]) => [
      key,
      inner === TEXT_BYTES ? textBytes(value) : project(value[key], inner),
    ]),
  );
}

function scan(line, wants) {
  // Bytes on either side would complete a line that is cut short, if the scanner looked at them.
  const buffer = Buffer.concat([Buffer.from('{"a":'), line, Buffer.from('\n"}]}\n')]);
  return scanLine(buffer, 5, 5 + line.length, compiled, wants);
}

const lookAlike = fc.oneof(
  fc.jsonValue({ maxDepth: 3, stringUnit: 'grapheme' }),
  fc.constantFrom(assistant('fake', { input: 9e6 }), '","type":"user","usage":{"input_tokens":1}}', '\\', '\\"', ']}', {
    type: 'user',
  }),
);
const records = fc
  .tuple(lookAlike, lookAlike, lookAlike, fc.nat(), fc.constantFrom('assistant', 'user'))
  .map(([a, b, c, input, type]) =>
    assistant(
      'a',
      { input, output: 7, extra: b },
      { type, content: [...readOf('C:\\é "x"'), { type: 'text', text: a, input: c }], toolUseResult: c, cwd: a },
    ),
  );

/** The same value with its keys shuffled, odd spacing, and letters written as escapes. */
function respell(value, random) {
  const space = () => ['', '', '', ' ', '\t', ' \r '][random() % 6];
  const text = (string) =>
    random() % 8 > 0
      ? JSON.stringify(string)
      : `"${string.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)}"`;
  const write = (inner) => {
    if (typeof inner === 'string') return text(inner);
    if (Array.isArray(inner)) return `[${space()}${inner.map((item) => write(item) + space()).join(`,${space()}`)}]`;
    if (typeof inner !== 'object' || inner === null) return JSON.stringify(inner);
    const members = Object.entries(inner)
      .map((member) => [random(), member])
      .sort((a, b) => a[0] - b[0]);
    return `{${space()}${members.map(([, [key, item]]) => `${text(key)}${space()}:${space()}${write(item)}${space()}`).join(`,${space()}`)}}`;
  };
  return space() + write(value) + space();
}

const randomFrom = (seed) => {
  let state = (seed % 2147483646) + 1;
  return () => {
    state = (state * 48271) % 2147483647;
    return state;
  };
};

it('agrees with JSON.parse on shuffled keys, odd spacing and look-alike content', () => {
  fc.assert(
    fc.property(records, fc.nat(), fc.boolean(), (record, seed, plain) => {
      const line = plain ? JSON.stringify(record) : respell(record, randomFrom(seed));
      const expected = project(JSON.parse(line), SHAPE);
      expect(scan(Buffer.from(line))).toEqual(expected);
      const wanted = scan(Buffer.from(line), (type) => type === 'assistant');
      if (record.type === 'assistant' || wanted !== 'unwanted') expect(wanted).toEqual(expected);
    }),
    { numRuns: 1000 },
  );
});

it('accepts exactly the damaged lines that JSON.parse accepts', () => {
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(3), fc.constantFrom('', ...'"\\{}[],:0-.eEtnu \t\u0001x')), {
    minLength: 1,
    maxLength: 2,
  });
  fc.assert(
    fc.property(fc.nat(), edits, fc.boolean(), (input, changes, cut) => {
      let line = JSON.stringify(assistant('a', { input, more: [1.5e3, -2, true, false, null, {}, [], 'a\n\u0000'] }));
      for (const [position, length, text] of changes) {
        const from = position % (line.length + 1);
        line = line.slice(0, from) + text + (cut ? '' : line.slice(from + length));
      }
      let expected: unknown;
      try {
        const parsed = JSON.parse(line);
        expected = typeof parsed === 'object' && !Array.isArray(parsed) ? project(parsed, SHAPE) : undefined;
      } catch {}
      expect(scan(Buffer.from(line))).toEqual(expected);
    }),
    { numRuns: 10_000 },
  );
});

it('treats nesting past its limit as a broken line', () => {
  expect(scan(Buffer.from(`{"a":${'['.repeat(100_000)}${']'.repeat(100_000)}}`))).toBeUndefined();
});
