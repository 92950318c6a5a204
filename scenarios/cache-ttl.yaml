# yaml-language-server: $schema=./scenario.schema.json
# A one-hour write costs 2x and a five-minute write 1.25x, so the answer depends on how often you pause.
# Try it with your own pause: compactsim run cache-ttl --set pause=20min
version: 1
name: Is the one-hour cache worth it?
model: claude-opus-5-6
variables: { pause: 8 min }
workload:
  calls: 150
  start: 33k
  growth: 1450
  output: 680
  gap: 9 s # between the calls of a turn
  turn: 10 # calls in a turn
  turnGap: pause # between turns
variants:
  - { name: five minutes, cache: { ttl: 5m } }
  - { name: one hour, cache: { ttl: 1h } }
breakEven: { key: workload.turnGap, from: 1 min, to: 30 min }
