import assert from 'node:assert/strict';
import { waitForUpdate } from '@pydantic/genai-prices';
import { build } from 'rolldown';

const UNUSED_KEYS = ['name', 'description', 'price_comments', 'pricing_urls', 'extractors'];

/** The bundled providers, which involves no network, without their prose. */
const providers = JSON.stringify(await waitForUpdate(), (key, value) =>
  UNUSED_KEYS.includes(key) ? undefined : value,
);

/** A plugin that bundles the price library's data as JSON, which loads several times as fast as its code. */
export const priceData = {
  name: 'price-data',
  transform: {
    filter: { id: /genai-prices[\\/]dist[\\/]index\.js$/ },
    handler(code) {
      const list = this.parse(code).body[0].declarations?.[0].init;
      assert.equal(list?.elements?.length, JSON.parse(providers).length, 'The library no longer starts with its data.');
      return `${code.slice(0, list.start)}JSON.parse(${JSON.stringify(providers)})${code.slice(list.end)}`;
    },
  },
};

/** A plugin that works out the prices of Claude's models once, here. */
export const claudePrices = {
  name: 'claude-prices',
  load: {
    filter: { id: /pricing[\\/]claude-prices\.ts$/ },
    async handler(input) {
      const { output } = await build({ input, write: false });
      const { CLAUDE_PRICES } = await import(
        `data:text/javascript;base64,${Buffer.from(output[0].code).toString('base64')}`
      );
      return `export const CLAUDE_PRICES = ${JSON.stringify(CLAUDE_PRICES)};`;
    },
  },
};
