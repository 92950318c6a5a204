# yaml-language-server: $schema=./scenario.schema.json
# Tokens are not the only cost of a compaction: someone waits for it, and the summary forgets things.
version: 1
name: What if waiting and forgetting have a price?
model: claude-opus-5-6
workload: { sessions: 3, calls: { min: 200, max: 700 }, start: 33k, growth: 1450, output: 680, gap: 9 s, repeats: 10 }
cache: { ttl: 1h }
policy: { window: best }
variants:
  - { name: tokens only }
  - { name: $60 an hour, costs: { perHourWaiting: 60 } }
  - { name: and $2 a compaction, costs: { perHourWaiting: 60, perCompaction: 2 } }
