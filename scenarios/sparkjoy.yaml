# yaml-language-server: $schema=./scenario.schema.json
# max-sixty/sparkjoy, "When to compact" (2026), from its published parameters. It finds 259k, and 229k
# without the re-reading.
version: 1
name: When to compact
model: claude-opus-5-5
profile: anthropic-api
workload: { calls: 25k, start: 122k, growth: 1706, output: 746, gap: 10 s }
# Each call is charged the expected cost of rewriting all but the shared prefix.
cache: { ttl: 1h, missRate: 0.56%, sharedPrefix: 30k }
policy: { trigger: cheapest, search: { from: 190k, to: 320k, step: 1k } }
compaction: { landing: 122k, cachedPrefix: 30k, summary: 4k, instruction: 0 }
variants:
  - { name: with re-reading, compaction: { rediscovery: { tokens: 20k, calls: 0 } } }
  - { name: without re-reading, compaction: { rediscovery: none } }
