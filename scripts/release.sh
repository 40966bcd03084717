#!/usr/bin/env bash
# Builds release archives and their checksums in dist/.
#
#   scripts/release.sh                                        every target
#   VERSION=v1.0.0 scripts/release.sh linux/arm64 linux/armv7
set -euo pipefail
cd "$(dirname "$0")/.."

known=(linux/amd64 linux/arm64 linux/armv7 linux/riscv64 darwin/amd64 darwin/arm64)
[ $# -gt 0 ] || set -- "${known[@]}"
for target; do
	if [[ " ${known[*]} " != *" $target "* ]]; then
		echo "unknown target $target; choose from: ${known[*]}" >&2
		exit 2
	fi
done
version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo devel)}

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf dist
mkdir dist
for target; do
	os=${target%/*} arch=${target#*/}
	name=vigil-$version-$os-$arch
	mkdir -p "$stage/$name/docs"
	CGO_ENABLED=0 GOOS=$os GOARCH=${arch%v7} GOARM=7 go build -tags goolm -trimpath -buildvcs=false \
		-ldflags "-s -w -X github.com/vigil/vigil/internal/app.version=$version" -o "$stage/$name/vigil" ./cmd/vigil
	cp LICENSE NOTICE ./*.md config.example.json config.schema.json "$stage/$name"
	cp docs/*.md "$stage/$name/docs"
	tar -czf "dist/$name.tar.gz" -C "$stage" "$name"
	echo "dist/$name.tar.gz"
done

cd dist
if command -v sha256sum >/dev/null; then sha256sum -- *.tar.gz; else shasum -a 256 -- *.tar.gz; fi >SHA256SUMS
