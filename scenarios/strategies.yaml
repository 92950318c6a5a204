# yaml-language-server: $schema=./scenario.schema.json
# Every way to manage context, on the same draws. Unless a variant says otherwise, the client's
# default window and its idle compaction stay on. Add --on to run it on your own work.
version: 1
name: All strategies on one workload
model: claude-opus-5-6
workload:
  sessions: 4
  calls: { min: 200, max: 500 }
  start: 33k
  growth: { mean: 1450, median: 730 }
  output: { mean: 400, median: 250 }
  gap: 9 s
  turn: { mean: 10 }
  turnGap: { mean: 15 min, median: 3 min }
  missRate: 0.5%
  repeats: 10
cache: { ttl: 1h, sharedPrefix: 17k }
variants:
  - { name: default window }
  - { name: keep everything, policy: keep }
  - { name: best window, policy: { window: best } }
  - { name: cheaper summaries, policy: { window: 200k }, compaction: { model: claude-haiku-5-5 } }
  - { name: 60% rule, policy: { turnEnd: 60% } }
  - { name: no idle compaction, policy: { idle: false } }
  - { name: idle from 100k, policy: { idle: { above: 100k } } }
  - { name: keep warm, policy: { idle: false, keepWarm: { pings: 4 } } }
  - { name: clear before a break, policy: { clearOnBreak: { above: 100k } } }
  - { name: handoff file, policy: { handoff: { above: 170k } } }
  - { name: 200k and pinned, policy: { window: 200k, pinned: 3k } }
  - { name: clear tool results, policy: { clearToolResults: { above: 100k, atLeast: 30k } } }
  - { name: offload, policy: { offload: { above: 4k } } }
  - { name: delegate, policy: { delegate: { share: 40% } } }
  - { name: retrieval, policy: { retrieval: { bound: 100k } } }
