import { errorCode, fileError, InputError, messageOf } from '../support/errors.js';
import { note } from './notes.js';

const BAD_INPUT = 2;

function fail(error: unknown): void {
  const isUsage = error instanceof Error && error.name === 'YError';
  const expected = error instanceof InputError || isUsage;
  note(expected ? messageOf(error) : `compactsim failed unexpectedly: ${messageOf(error)}. Please report this.`);
  process.exitCode = BAD_INPUT;
}

/** Runs a command, and turns any failure into one line and an exit code. */
export async function reportingFailure(command: () => Promise<void>): Promise<void> {
  // A reader that closes the pipe, as `head` does, has had all it wants.
  process.stdout.on('error', (error) => errorCode(error) === 'EPIPE' || fail(fileError('write', 'the output', error)));
  process.stderr.on('error', () => {});
  await command().catch(fail);
}
