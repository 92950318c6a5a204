import { parse, patch } from '@decimalturn/toml-patch';
import { InputError, messageOf } from '../support/errors.js';
import type { Editor } from './editor.js';

/** People turn a limit off with the largest integer, which no number can hold and JSON can't store. */
function withoutBigInts(_: string, value: unknown): unknown {
  return typeof value === 'bigint' ? Math.sign(Number(value)) * Number.MAX_SAFE_INTEGER : value;
}

/** Edits top-level keys, keeping comments and layout. */
export const tomlEditor: Editor = {
  empty: '',
  parse(text, path) {
    try {
      return JSON.parse(JSON.stringify(parse(text), withoutBigInts));
    } catch (error) {
      // The library's message quotes the line, which may hold a secret.
      const line = /\((\d+), \d+\)/.exec(messageOf(error))?.[1] ?? 1;
      throw new InputError(
        `${path}:${line}: this is not valid TOML, so the file was left as it is. Fix it and run again.`,
      );
    }
  },
  set(text, [name], value) {
    // The library would take the comments around a key away with it. The only keys removed are our own integers.
    if (value === undefined)
      return text.replace(new RegExp(`^[ \\t]*${name}[ \\t]*=[ \\t]*[\\d_]+[ \\t]*(\\r?\\n)?`, 'm'), '');
    return patch(text, { ...parse(text), [name]: value });
  },
};
