# yaml-language-server: $schema=./scenario.schema.json
# Illustrative. Bouchard (Towards AI, 2026) found that a tutor which kept everything was cheaper at 22
# turns and dearer at 36, at these prices. Those traces are not public, so the sizes here are made up
# and only the shape carries over.
version: 1
name: A tutor that keeps everything (illustrative)
description: The sizes are illustrative, not measured. Keeping everything wins until the chat grows long.
prices: { input: 5, output: 30, cacheRead: 0.5, cacheWrite5m: 1x }
profile: anthropic-api
workload: { calls: 22, start: 4k, growth: 2500, output: 700, gap: 1 min, turn: 1 }
cache: { ttl: 5m }
compaction: { summary: 3k, cachedPrefix: 0, rediscovery: { tokens: 5k, calls: 1 } }
variants:
  - { name: keep, policy: keep }
  - { name: compact, policy: { trigger: 40k } }
matrix:
  workload.calls: [22, 36]
