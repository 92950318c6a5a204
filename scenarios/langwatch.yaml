# yaml-language-server: $schema=./scenario.schema.json
# Chaves, "The Context Tax" (LangWatch, 2026), from its published parameters. It counts tokens, so every
# class costs $1 a million here and dollars read as millions of tokens. It finds 220k, 314k and 500k.
version: 1
name: The Context Tax
variables: { landing: 65588, growth: 1470 }
prices: { input: 1, output: 1, cacheRead: 1x, cacheWrite5m: 1x, cacheWrite1h: 1x }
profile: anthropic-api
# Hundreds of cycles, so that where the last one is cut off doesn't matter.
workload: { calls: 50k, start: landing, growth: growth, output: 0, gap: 10 s }
cache: { ttl: 5m }
policy:
  trigger: cheapest
  # From where there is room to work after the lost calls.
  search: { from: round((landing + lost * growth) / 10k) * 10k + 60k, to: 560k, step: 5k }
compaction:
  landing: landing
  summary: 4382
  instruction: 0
  rediscovery: { calls: lost, tokens: lost * growth }
costs: { tokensPerCompaction: lost * landing }
variants:
  - { name: 28 lost calls, variables: { lost: 28 } }
  - { name: 55 lost calls, variables: { lost: 55 } }
  - { name: 113 lost calls, variables: { lost: 113 } }
