import { parse, patch } from '@decimalturn/toml-patch';
import { InputError, messageOf } from '../support/errors.js';
import type { Editor } from './editor.js';

/** Edits top-level keys, keeping comments and layout. */
export const tomlEditor: Editor = {
  empty: '',
  parse(text, path) {
    try {
      return parse(text);
    } catch (error) {
      // The library's message quotes the line, which may hold a secret.
      const line = /\((\d+), \d+\)/.exec(messageOf(error))?.[1] ?? 1;
      throw new InputError(
        `${path}:${line}: this is not valid TOML, so the file was left as it is. Fix it and run again.`,
      );
    }
  },
  set(text, [name], value) {
    const values = parse(text);
    if (value === undefined) delete values[name];
    else values[name] = value;
    return patch(text, values);
  },
};
