# yaml-language-server: $schema=./scenario.schema.json
# Each client at its own defaults, with its provider's cache and prices.
version: 1
name: The clients' defaults compared
description: The models differ, so compare compactions and causes more than totals.
workload:
  sessions: 3
  calls: 450
  start: 20k
  growth: { mean: 1450, median: 730 }
  output: 400
  gap: { mean: 40 s, median: 9 s }
variants:
  - { name: Claude Code, profile: claude-code, model: claude-sonnet-5-6 }
  - { name: Anthropic API, profile: anthropic-api, model: claude-sonnet-5-6 }
  - { name: Deep Agents, profile: deep-agents, model: claude-sonnet-5-6 }
  - { name: Codex, profile: codex, model: gpt-5.6-terra }
  - { name: OpenAI Responses, profile: openai-responses, model: gpt-5.6-terra, policy: { window: 200k } }
  - { name: Gemini CLI, profile: gemini-cli, model: gemini-3.5-flash }
