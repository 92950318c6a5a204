import { hashId } from '../../core/trace/hash.js';
import { addReading, callKey, type MeterLog } from '../../core/trace/meters.js';
import type { Call } from '../../core/trace/trace.js';
import { epochSeconds, sizeHint } from '../../ingest/source.js';
import { type JsonObject, numberOf, objectOf, stringOf } from '../../support/json.js';

/** Early clients gave the seconds that were left, or a date. */
function resetOf({ resets_at: at, resets_in_seconds: left }: JsonObject, time: number): number {
  if (typeof at === 'string') return epochSeconds(Date.parse(at));
  return epochSeconds(1000 * (numberOf(at) ?? time + (numberOf(left) ?? Number.NaN)));
}

/** The readings of a subscription's meters in one conversation. */
export class RolloutLimits {
  readonly logs: MeterLog[] = [];

  constructor(private readonly conversation: number) {}

  add(limits: JsonObject, time: number, call: Call | undefined): void {
    const name = stringOf(limits.limit_id);
    // Clients from before meters had names knew only the main one.
    const meter = name === 'codex' ? 0 : hashId(name);
    const plan = hashId(stringOf(limits.plan_type));
    for (const window of [objectOf(limits.primary), objectOf(limits.secondary)]) {
      const [percent, minutes] = [numberOf(window.used_percent), sizeHint(window.window_minutes)];
      if (percent === undefined || minutes === undefined) continue;
      // Five hours were once logged as 299 minutes.
      const windowMinutes = minutes % 60 === 59 ? minutes + 1 : minutes;
      addReading(
        this.logs,
        { client: 'codex', windowMinutes, conversation: this.conversation },
        { time, percent, resetsAt: resetOf(window, time), meter, plan, call: call && callKey(call.id, call.time) },
      );
    }
  }
}
