import { clearOnBreak } from './clear-on-break.js';
import { clearToolResults } from './clear-tool-results.js';
import { delegate } from './delegate.js';
import { handoff } from './handoff.js';
import { idle } from './idle.js';
import { keepWarm } from './keep-warm.js';
import type { PolicyKind } from './kind.js';
import { offload } from './offload.js';
import { pinned } from './pinned.js';
import { retrieval } from './retrieval.js';
import { turnEnd } from './turn-end.js';

/** In the order that they are asked, which puts those that drop least first. */
export const POLICY_KINDS = [
  delegate,
  offload,
  clearToolResults,
  retrieval,
  handoff,
  clearOnBreak,
  turnEnd,
  idle,
  keepWarm,
  pinned,
] as readonly PolicyKind[];
