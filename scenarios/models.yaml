# yaml-language-server: $schema=./scenario.schema.json
# The best window depends on the model's prices, so each model gets its own.
version: 1
name: What if we move to another model?
description: The same work on each model. A weaker model may need more calls, which this does not show.
workload: { sessions: 5, calls: 300, start: 33k, growth: 1450, output: 680, gap: 9 s }
cache: { ttl: 1h }
policy: { window: best }
matrix:
  model: [claude-opus-5-6, claude-sonnet-5-6, claude-fable-5-2, claude-haiku-5-5]
