import { printable } from '../support/format.js';

/** Notes and errors go to stderr, so that stdout holds only the result. */
export function note(message: string): void {
  process.stderr.write(`${printable(message)}\n`);
}
