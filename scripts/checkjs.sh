#!/usr/bin/env bash
# Lints the page's scripts and the browser tool's, and checks their JSDoc types. It needs npm.
set -euo pipefail
cd "$(dirname "$0")/js"
[ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --no-audit --no-fund --ignore-scripts
status=0
find ../../internal/page/static ../../internal/tool/browser -name lib -prune -o -name testdata -prune -o -name '*.js' -print0 |
	xargs -0 node_modules/.bin/biome lint --config-path=. --error-on-warnings --max-diagnostics=100 || status=1
node_modules/.bin/tsc || status=1
exit $status
