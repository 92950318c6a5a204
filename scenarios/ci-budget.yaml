# yaml-language-server: $schema=./scenario.schema.json
# A gate for pull requests: compactsim check ci-budget.yaml
# compactsim init writes one like it from your own history, which also follows CLAUDE.md and settings.
version: 1
name: A team's week
model: claude-opus-5-6
workload:
  sessions: 20
  calls: { mean: 150, median: 90 }
  start: 33k
  growth: { mean: 1450, median: 730 }
  output: 680
  gap: { mean: 1 min, median: 9 s }
  subagents: { perSession: 1, calls: 15 }
cache: { ttl: 1h }
policy: { window: 200k }
budget:
  usd: 250 # in all
  increase: 5% # over the baseline
  overspend: 10% # against the best window
  compactionsPerSession: 25
