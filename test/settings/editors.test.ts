import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { digestOf } from '../../src/settings/in-force.js';
import { jsoncEditor, jsonEditor } from '../../src/settings/json-editor.js';
import { tomlEditor } from '../../src/settings/toml-editor.js';

const NAMES = ['a', 'b', 'c'];
const BLANKS = ['', ' ', '\n', '\n  ', '\n\t'];
const COMMENTS = ['/* x, } */', ' // y, "z": {\n', '\n  // w\n  ', '/* two\nlines */ '];

/** Objects as people write them, with anything that the format allows between any two tokens. */
function documents(isLoose) {
  const gap = fc.constantFrom(...BLANKS, ...(isLoose ? COMMENTS : []));
  const scalar = fc.constantFrom('1.0', '"//, /*"', '[1, 2]', 'null');
  const object = (depth) => {
    const value = depth === 0 ? scalar : fc.oneof(scalar, object(depth - 1));
    const member = fc.tuple(fc.constantFrom(...NAMES), gap, gap, value, gap);
    return fc
      .tuple(fc.uniqueArray(member, { selector: ([name]) => name, maxLength: 3 }), fc.boolean(), gap)
      .map(([members, trails, end]) => {
        const texts = members.map(
          ([name, before, between, own, after]) => `${before}"${name}":${between}${own}${after}`,
        );
        return `{${texts.join(',')}${isLoose && trails && texts.length > 0 ? ',' : ''}${end}}`;
      });
  };
  return fc
    .tuple(gap, object(2), gap, fc.constantFrom('\n', '\r\n'))
    .map(([before, text, after, lineBreak]) => `${before}${text}${after}\n`.replaceAll('\n', lineBreak));
}

const commentsIn = (text) => text.match(/\/\* x|\/\/ y|\/\/ w|\/\* two/g) ?? [];
const isObject = (value) => value?.constructor === Object;

describe.each([
  ['JSON', jsonEditor, false],
  ['JSONC', jsoncEditor, true],
])('the %s editor', (_, editor, isLoose) => {
  it('adds a key anywhere and takes it out again, and keeps every value, comment and line ending', () => {
    const property = fc.property(
      documents(isLoose),
      fc.array(fc.constantFrom(...NAMES), { maxLength: 2 }),
      (text, path) => {
        const original = editor.parse(text, 'f');
        const expected = structuredClone(original);
        const parent = path.reduce((own, name) => own?.[name], expected);
        fc.pre(isObject(parent));
        parent.added = { inner: 5 };
        const edited = editor.set(text, [...path, 'added', 'inner'], 5);
        expect(editor.parse(edited, 'f')).toEqual(expected);
        expect(commentsIn(edited)).toEqual(commentsIn(text));
        expect(edited).not.toMatch(text.includes('\r') ? /(?<!\r)\n|\r(?!\n)/ : /\r/);
        const undone = editor.set(edited, [...path, 'added'], undefined);
        expect(editor.parse(undone, 'f')).toEqual(original);
        expect(undone.replace(/\s/g, '')).toBe(text.replace(/\s/g, ''));
      },
    );
    fc.assert(property, { numRuns: 1000 });
  });

  it('removes any key, and leaves the rest', () => {
    const property = fc.property(documents(isLoose), fc.constantFrom(...NAMES), (text, name) => {
      const { [name]: _removed, ...rest } = editor.parse(text, 'f');
      expect(editor.parse(editor.set(text, [name], undefined), 'f')).toEqual(rest);
    });
    fc.assert(property, { numRuns: 1000 });
  });
});

describe('a key added to JSONC', () => {
  it.each([
    ['{\n  "a": 1 // one\n}', '{\n  "a": 1, // one\n  "b": 2\n}'],
    ['{\n\t"a": 1,\n\t// "c": 3,\n}', '{\n\t"a": 1,\n\t// "c": 3,\n\t"b": 2,\n}'],
    ['{ /* one */ "a": 1 }', '{ /* one */ "a": 1, "b": 2 }'],
    ['{\n  // none yet\n}', '{\n  // none yet\n  "b": 2\n}'],
  ])('follows the layout of %j, and leaves no trace', (before, after) => {
    expect(jsoncEditor.set(before, ['b'], 2)).toBe(after);
    expect(jsoncEditor.set(after, ['b'], undefined)).toBe(before);
  });
});

describe('the TOML editor', () => {
  it('reads the largest integer as a number that can be stored', () => {
    const values = tomlEditor.parse('limit = 9223372036854775807\n[a]\nb = [9223372036854775807]', 'f');
    expect(values).toEqual({ limit: Number.MAX_SAFE_INTEGER, a: { b: [Number.MAX_SAFE_INTEGER] } });
    expect(digestOf(values)).not.toBe(digestOf({}));
  });
});
