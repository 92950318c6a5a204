import type { JsonObject } from '../support/json.js';

/** Edits one kind of settings file as text, leaving every other byte as it is. */
export interface Editor {
  /** The text of a file with no settings. */
  empty: string;
  /** Throws an `InputError` if the text doesn't parse. */
  parse(text: string, path: string): JsonObject;
  /** An undefined value removes the key. */
  set(text: string, key: readonly string[], value: unknown): string;
}

/** Where in a file to paste a key. At the end of a TOML file, it would fall into the last table. */
export const whereToPaste = (file: string): string => (file.endsWith('.toml') ? 'at the top of' : 'in');

/** A file that holds only these keys, to paste from. */
export function textOfKeys(editor: Editor, keys: readonly { key: readonly string[]; value: unknown }[]): string {
  return keys.reduce((text, { key, value }) => editor.set(text, key, value), editor.empty).trim();
}
