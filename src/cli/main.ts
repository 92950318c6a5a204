#!/usr/bin/env node
const args = process.argv.slice(2);

/** Node has a cache of compiled code from version 22 on. */
async function useCompileCache(): Promise<void> {
  const modules: object & { enableCompileCache?(): unknown } = await import('node:module');
  modules.enableCompileCache?.();
}

// The status line runs after every message and the hook after every session, so they don't wait for the argument parser to load.
if (/^statusline(?: --inherit| --beside [\w-]+)?$/.test(args.join(' '))) {
  await useCompileCache();
  await (await import('./commands/statusline.js')).printStatusLine({
    inherits: args[1] === '--inherit',
    beside: args[2],
  });
} else if (args.join(' ') === 'track --hook') {
  await useCompileCache();
  await (await import('./commands/track-hook.js')).runHook();
} else {
  // V8's optimising compiler otherwise takes over a third of a run. Compiled code is cached by flags, so this comes first.
  const { setFlagsFromString } = await import('node:v8');
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=100');
  // Node 20 also optimises code that has nearly finished. Later versions wait longer, and have no such flag.
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=400000');
  if (!args.includes('--no-cache')) await useCompileCache();
  await (await import('./failure.js')).reportingFailure(async () =>
    // The usual run has no arguments to parse.
    args.length === 0
      ? (await import('./commands/recommend.js')).run({ paths: [] })
      : (await import('./program.js')).runProgram(args),
  );
}

export {};
