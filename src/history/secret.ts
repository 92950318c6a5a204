import { randomBytes } from 'node:crypto';
import { existsSync, linkSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ownFolder } from '../clients/index.js';
import { ignoreExistingFolder, ignoreFolder } from '../settings/git-ignore.js';
import { errorCode, fileError, InputError } from '../support/errors.js';
import { readText } from '../support/read-text.js';
import { writeFile } from '../support/write-file.js';

const OWNER_ONLY = 0o600;

function storedSecret(path: string): string {
  if (existsSync(path)) ignoreExistingFolder(dirname(path));
  else {
    ignoreFolder(dirname(path));
    const draft = `${path}.${process.pid}`;
    writeFile(draft, randomBytes(32).toString('hex'), OWNER_ONLY);
    try {
      // A link fails where the file has appeared meanwhile, so two first exports agree on one secret.
      linkSync(draft, path);
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') throw fileError('write', path, error);
    } finally {
      rmSync(draft);
    }
  }
  return readText(path, 1).trim();
}

/** The secret behind an export's pseudonyms. It is made on first use, and kept so that exports merge. */
export function exportSecret(warn: (message: string) => void): () => string {
  let secret = process.env.COMPACTSIM_SALT;
  return () => {
    try {
      secret ||= storedSecret(join(ownFolder(), 'secret'));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      warn(`${error.message} This export's pseudonyms will match no other's, unless you set COMPACTSIM_SALT.`);
    }
    secret ||= randomBytes(32).toString('hex');
    return secret;
  };
}
