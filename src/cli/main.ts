#!/usr/bin/env node
const args = process.argv.slice(2);

// The status line runs after every message, so it doesn't wait for the argument parser to load.
if (args[0] === 'statusline' && (args.length === 1 || (args.length === 3 && args[1] === '--beside'))) {
  await (await import('./statusline.js')).printStatusLine(args[2]);
} else {
  await (await import('./program.js')).runProgram(args);
}

export {};
