/** `compactsim` and `compactsim/core` are bundled apart. This gives both the value of whichever was loaded first. */
export function sharedByEntries<Value>(name: string, value: Value): Value {
  const shared = globalThis as Record<symbol, Value | undefined>;
  const key = Symbol.for(`compactsim.${name}`);
  shared[key] ??= value;
  return shared[key];
}

export interface InputError extends Error {
  readonly name: 'InputError';
}

/** A fault in what the user supplied. The message names the cause and the remedy; the CLI exits 2. */
export const InputError: new (message?: string, options?: ErrorOptions) => InputError = sharedByEntries(
  'InputError',
  class extends Error {
    override readonly name = 'InputError';
  },
);

const FILE_FAULTS: Record<string, string> = {
  ENOENT: 'it does not exist. Check the path',
  ENOTDIR: 'part of the path is not a folder. Check the path',
  EISDIR: 'it is a folder. Name a file',
  EACCES: 'permission was denied. Check its owner and mode',
  EPERM: 'permission was denied. Check its owner and mode',
  EROFS: 'the disk is read-only. Choose another place',
  ELOOP: 'its symbolic links form a loop. Fix the link',
  ENOSPC: 'the disk is full. Free some space and run again',
  EDQUOT: 'the disk quota is used up. Free some space and run again',
  EFBIG: 'the file size limit was reached. Raise it and run again',
};

export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function fileError(verb: 'read' | 'write', path: string, error: unknown): InputError {
  if (error instanceof InputError) return error;
  return new InputError(`Cannot ${verb} ${path}: ${FILE_FAULTS[errorCode(error) ?? ''] ?? messageOf(error)}.`);
}

/** For numbers that reach the library without passing through a schema. */
export function requireWithin(name: string, value: unknown, most: number, remedy = 'Check the value'): void {
  if (typeof value === 'number' && value >= 0 && value <= most) return;
  throw new InputError(`${name} is ${String(value)}, and must be a number from 0 to ${most}. ${remedy}.`);
}
