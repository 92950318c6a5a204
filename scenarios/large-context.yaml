# yaml-language-server: $schema=./scenario.schema.json
# A cached turn costs in proportion to its context, so 900k costs 4.5 times what 200k does.
version: 1
name: A 900k context against a 200k one
description: Each of 100 turns reads the whole context from the cache. Compare the reads, which differ 4.5 times.
model: claude-opus-5-6
workload: { calls: 100, growth: 0, output: 0, gap: 10 s }
policy: keep
cache: { ttl: 5m }
variants:
  - { name: 200k, workload: { start: 200k } }
  - { name: 900k, workload: { start: 900k } }
