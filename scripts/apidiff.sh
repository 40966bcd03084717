#!/usr/bin/env bash
# Fails if what pkg/ exports would break a program written against the latest release. It needs apidiff on PATH.
set -euo pipefail
cd "$(dirname "$0")/.."

release=ea784ad
module=$(go list -m)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/old"
git archive "$release" | tar -x -C "$work/old"
(cd "$work/old" && apidiff -m -w "$work/old.api" "$module")
apidiff -m -w "$work/new.api" "$module"
broken=$(apidiff -m -incompatible "$work/old.api" "$work/new.api" 2>"$work/log") || { cat "$work/log"; exit 1; }
if [ -n "$broken" ]; then
	printf 'These changes break programs written against %s:\n%s\n' "$release" "$broken"
	exit 1
fi
echo "The exported API is compatible with $release."
