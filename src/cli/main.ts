#!/usr/bin/env node
const args = process.argv.slice(2);

// The status line runs after every message and the hook after every session, so they don't wait for the argument parser to load.
if (/^statusline(?: --inherit| --beside [\w-]+)?$/.test(args.join(' '))) {
  await (await import('./commands/statusline.js')).printStatusLine({
    inherits: args[1] === '--inherit',
    beside: args[2],
  });
} else if (args.join(' ') === 'track --hook') {
  await (await import('./commands/track-hook.js')).runHook();
} else {
  await (await import('./program.js')).runProgram(args);
}

export {};
