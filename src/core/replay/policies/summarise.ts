import { requireWithin } from '../../../support/errors.js';
import { STARTS_TURN } from '../../workload/workload.js';
import type { Policy } from '../policy.js';
import { resolveWindow, triggerOf, type WindowSetting } from '../profile.js';
import { summaryEdit } from '../summary.js';

/** Summarises at a client's window, which fires a reserve early, or at a bare trigger. */
export function summarise(at: { window: WindowSetting } | { trigger: number }): Policy {
  for (const [name, size] of Object.entries(at)) if (size !== 'auto') requireWithin(name, size, Infinity);
  return {
    name: 'summarise',
    thresholds(limitTokens, profile, model) {
      if ('trigger' in at) return { tokens: Math.min(at.trigger, limitTokens) };
      const tokens = triggerOf(profile, resolveWindow(at.window, profile, limitTokens, model), limitTokens);
      return { tokens, turnEndTokens: profile.atTurnEnd && tokens };
    },
    edit(context) {
      const { profile, workload, step, thread } = context;
      const edit = summaryEdit(context);
      return profile.atTurnEnd && (step === thread.end || workload.steps.flags[step] & STARTS_TURN)
        ? { ...edit, ...profile.atTurnEnd }
        : edit;
    },
  };
}
