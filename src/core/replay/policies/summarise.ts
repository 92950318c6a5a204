import { requireWithin } from '../../../support/errors.js';
import type { Policy } from '../policy.js';
import { triggerOf } from '../profiles.js';
import { summaryEdit } from '../summary.js';

/** Summarises at a client's window, which fires a reserve early, or at a bare trigger. */
export function summarise(at: { window: number } | { trigger: number }): Policy {
  for (const [name, size] of Object.entries(at)) requireWithin(name, size, Infinity);
  return {
    name: 'summarise',
    thresholds: (limitTokens, profile) => ({
      tokens: 'window' in at ? triggerOf(profile, at.window, limitTokens) : Math.min(at.trigger, limitTokens),
    }),
    edit: (context) => summaryEdit(context),
  };
}
