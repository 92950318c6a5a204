import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';

export interface Annotation {
  level: 'error' | 'warning' | 'notice';
  message: string;
  /** Relative to the repository's root. */
  file?: string;
}

export function annotate({ level, message, file }: Annotation): void {
  const place = file === undefined ? '' : `,file=${file.replace(/[%\r\n:,]/g, encodeURIComponent)},line=1`;
  console.log(`::${level} title=compactsim${place}::${message.replace(/[%\r\n]/g, encodeURIComponent)}`);
}

/** The runner obeys commands that it finds in the log, so they are turned off for the length of the text. */
export function log(text: string): void {
  const token = randomUUID();
  console.log(`::stop-commands::${token}\n${text}\n::${token}::`);
}

export function addToSummary(markdown: string): void {
  const path = process.env.GITHUB_STEP_SUMMARY;
  if (path) appendFileSync(path, markdown);
}
