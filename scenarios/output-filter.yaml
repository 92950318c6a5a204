# yaml-language-server: $schema=./scenario.schema.json
# Add --on to use your own logs. The share of Bash below is an assumption, which your logs replace.
version: 1
name: What would a filter on Bash output save?
description: The same calls with shorter Bash results. This doesn't price the agent asking again for what was cut.
model: claude-opus-5-6
workload:
  sessions: 20
  calls: { min: 30, max: 400 }
  start: 33k
  growth: 1450
  output: 680
  gap: 9 s
  sources: { "tool:Bash": 30% }
variables: { kept: 100% }
context: { scale: { "tool:Bash": kept } }
variants:
  - { name: no filter }
  - { name: half is cut, variables: { kept: 50% } }
  - { name: 90% is cut, variables: { kept: 10% } }
