import { lifetimeSeconds, recordedRule } from '../core/replay/cache.js';
import type { Setup } from '../core/replay/engine.js';
import { clearToolResults } from '../core/replay/policies/clear-tool-results.js';
import { delegate } from '../core/replay/policies/delegate.js';
import { handoff } from '../core/replay/policies/handoff.js';
import { compactWhenIdle, IDLE_SHARE_OF_TTL } from '../core/replay/policies/idle.js';
import { offload } from '../core/replay/policies/offload.js';
import { pinInstructions } from '../core/replay/policies/pinned.js';
import { retrieval } from '../core/replay/policies/retrieval.js';
import { compactAtTurnEnd, type Size } from '../core/replay/policies/turn-end.js';
import type { Policy } from '../core/replay/policy.js';
import type { Workload } from '../core/workload/workload.js';
import { formatPercent, formatSeconds, formatTokens } from '../support/format.js';
import type { PolicyConfig } from './language/schema.js';

/** Gives a value, and notes it as assumed when it is the default. */
export type Assume = <Value>(
  key: string,
  given: Value | undefined,
  fallback: Value,
  show: (value: Value) => string,
) => Value;

const percent = (share: number): string => formatPercent(share * 100);
const showSize = (size: Size): string => ('tokens' in size ? formatTokens(size.tokens) : percent(size.share));

/** The policies that a variant names, apart from summarising at a window. Those that drop least are asked first. */
export function policiesOf(
  config: PolicyConfig,
  around: { setup: Setup; workload: Workload; window: number | undefined; assume: Assume },
): Policy[] {
  const { setup, workload, window, assume } = around;
  const ofWindow = (size: Size): Size => ('share' in size ? { ...size, window } : size);
  const tokens = (key: string, given: number | undefined, fallback: number): number =>
    assume(`policy.${key}`, given, fallback, formatTokens);
  const share = (key: string, given: number | undefined, fallback: number): number =>
    assume(`policy.${key}`, given, fallback, percent);
  const { offloadAboveTokens } = setup.profile;
  const offloading = 'offload' in config ? config.offload : offloadAboveTokens === undefined ? undefined : {};
  const { delegate: delegating, clearToolResults: clearing, retrieval: retrieving, idle, handoff: handing } = config;
  const mainRule =
    setup.cache?.main ??
    recordedRule(workload.steps.flags[workload.threads.findLast((one) => !one.subagent)?.start ?? 0]);
  const policies = [
    delegating &&
      delegate({
        share: share('delegate.share', delegating.share, 0.3),
        callsPerTask: Math.max(1, tokens('delegate.calls', delegating.calls, 10)),
        startTokens: tokens('delegate.start', delegating.start, 17_000),
        reportTokens: tokens('delegate.report', delegating.report, 1500),
        readBackShare: share('delegate.readBack', delegating.readBack, 0.2),
        model: delegating.model,
      }),
    offloading &&
      offload({
        aboveTokens: tokens('offload.above', offloading.above, offloadAboveTokens ?? 20_000),
        previewTokens: tokens('offload.preview', offloading.preview, 200),
        readBackShare: share('offload.readBack', offloading.readBack, 0.3),
      }),
    clearing &&
      clearToolResults({
        aboveTokens: tokens('clearToolResults.above', clearing.above, 100_000),
        keepResults: tokens('clearToolResults.keep', clearing.keep, 3),
        atLeastTokens: tokens('clearToolResults.atLeast', clearing.atLeast, 0),
      }),
    retrieving &&
      retrieval({
        boundTokens: tokens('retrieval.bound', retrieving.bound, 100_000),
        passageTokens: tokens('retrieval.passages', retrieving.passages, 4000),
        keepShare: share('retrieval.keep', retrieving.keep, 0.5),
      }),
    handing &&
      handoff({
        above: ofWindow(assume<Size>('policy.handoff.above', handing.above, { share: 0.6 }, showSize)),
        fileTokens: tokens('handoff.file', handing.file, 3000),
      }),
    config.turnEnd && compactAtTurnEnd(ofWindow(config.turnEnd)),
    idle &&
      compactWhenIdle({
        afterSeconds: assume(
          'policy.idle.after',
          idle.after,
          lifetimeSeconds(mainRule) * IDLE_SHARE_OF_TTL,
          formatSeconds,
        ),
        aboveTokens: tokens('idle.above', idle.above, 200_000),
      }),
    config.pinned === undefined ? undefined : pinInstructions(config.pinned),
  ];
  return policies.filter((policy) => policy !== undefined);
}
