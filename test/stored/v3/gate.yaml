version: 1
name: Stored gate
prices:
  discount: 10%
  models: { claude-opus-5-5: { input: 4, output: 20, cacheRead: 0.05x, cacheWrite5m: 1.25x, cacheWrite1h: 2x } }
workload: { traces: [gate-trace.jsonl] }
repository: .
context: { recordedBytes: 500 }
costs: { perCompaction: 0.5 }
variants:
  - { name: as configured }
  - { name: smaller, policy: { window: 100k, pinned: 1k }, cache: { ttl: 5m } }
budget: { usd: 50, increase: 5% }
