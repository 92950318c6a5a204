version: 1
name: Stored
prices: { models: { claude-opus-5-5: { input: 4, output: 20, cacheRead: 0.05x } } }
workload: { traces: [trace.jsonl] }
costs: { perCompaction: 0.5 }
variants:
  - { name: recorded, policy: recorded }
  - { name: smaller, policy: { window: 100k, pinned: 1k }, cache: { ttl: 5m } }
budget: { usd: 50, increase: 5% }
