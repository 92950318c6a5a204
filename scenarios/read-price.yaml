# yaml-language-server: $schema=./scenario.schema.json
# Compacting saves only reads, so it stops paying when reads are cheap enough.
version: 1
name: At what read price does keeping everything win?
prices: { input: 5, output: 25, cacheRead: 0.1x }
workload: { calls: 400, start: 33k, growth: 1450, output: 680, gap: 9 s }
cache: { ttl: 1h }
variants:
  - { name: compact at 200k, policy: { window: 200k } }
  - { name: keep everything, policy: keep }
breakEven: { key: prices.cacheRead, from: 0x, to: 0.1x }
