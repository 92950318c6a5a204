import type { ModelPrice } from './model-price.js';

/** `fast` is Anthropic's fast mode and OpenAI's priority tier. */
export const SERVICES = ['fast', 'batch', 'flex'] as const;
export type Service = (typeof SERVICES)[number];

/** What decides a call's rates, apart from its model, date and size. */
export interface Terms {
  /** Who sold it, where that is known and is not the model's maker. */
  provider?: string;
  service?: Service;
  usOnly?: boolean;
  /** For a price that follows the clock: when its period begins, in seconds after midnight UTC. */
  periodSeconds?: number;
  /** The day whose prices apply, in days since 1970, where an export moved the call to a day with others. */
  priceDay?: number;
}

export interface Billing extends Terms {
  model: string;
}

/** Resolved rates. Undefined means unpriced, never free. */
export interface Prices {
  priceOf(billing: Billing, epochSeconds?: number): ModelPrice | undefined;
  readonly webSearchUsd: number;
  /** For a model that is newer than these prices: the newest of its family that has one. */
  standInFor?(model: string): string | undefined;
}

export const STANDARD_TERMS: Terms = Object.freeze({});

/** The terms alone, in one order of keys and with nothing that is unset. */
export function termsIn({ provider, service, usOnly, periodSeconds, priceDay }: Terms): Terms {
  const given = Object.entries({ provider, service, usOnly, periodSeconds, priceDay });
  return Object.fromEntries(given.filter(([, value]) => value));
}

export function billingName({ model, service }: Billing): string {
  return service ? `${model} (${service})` : model;
}
