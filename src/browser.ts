// `compactsim/core`: the engine with no I/O and no price catalogue, for a browser or any other runtime.
export {
  type Choices,
  calibrateWork,
  type LastCall,
  type ReplayOptions,
  replay,
  type SweepOptions,
  shouldCompact,
  sweep,
} from './history/library/engine.js';
export * from './history/library/exports.js';
