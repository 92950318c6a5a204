/** `npx` runs a package from a folder of its own, and leaves no `compactsim` on the PATH. */
export const programWords = (): string[] =>
  /[\\/]_npx[\\/]/.test(process.argv[1] ?? '') ? ['npx', 'compactsim'] : ['compactsim'];

/** A word as a POSIX shell or PowerShell takes it. */
export function shellWord(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  return `'${word.replaceAll("'", process.platform === 'win32' ? "''" : "'\\''")}'`;
}

/** A path that won't be taken for an option, with the slashes that every shell leaves alone. */
export function pathWord(path: string): string {
  const slashed = process.platform === 'win32' ? path.replaceAll('\\', '/') : path;
  return slashed.startsWith('-') ? `./${slashed}` : slashed;
}

/** A whole command, from arguments that are not yet quoted. */
export const commandText = (...words: string[]): string => [...programWords(), ...words.map(shellWord)].join(' ');
