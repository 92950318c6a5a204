#!/usr/bin/env bash
# Every check that needs the reference data, which is kept outside this repository: runs of the real clients, and
# public histories. Nothing else here needs it. Build first, and use Node 22.15 or later, for OpenCode's database.
# Usage: scripts/check-reference.sh [DATA_FOLDER]
set -euo pipefail
cd "$(dirname "$0")/.."
data=${1:-../shared}
[ -x "$data/tools/score.mjs" ] || { echo "The reference data is not in $data. Name its folder." >&2; exit 2; }

# The scoring tool gives each run a scratch home of its own.
printf '%s\n' advice verdict limits headline replay cases reported totals bills rediscovery codex pi opencode opencode2 settings levers own-window sources misses |
  data=$data xargs -P 2 -I {} bash -o pipefail -c '"$data/tools/score.mjs" {} -- node dist/cli.js | tail -n 6 | sed "s/^/{}: /"'
printf '%s\n' histories pool meters ttl | xargs -P 2 -I {} node scripts/check-{}.mjs "$data"
