#!/bin/sh
# Usage: hack/test.sh FOLDER 'PACKAGES' [flags of go test]
#
# Runs go test, and keeps the test binaries in FOLDER. Go caches what it compiles but not what it links, and linking
# takes longer than most unit tests run. A binary that is kept is linked again only when its sources change.
set -eu
folder=$1 patterns=$2
shift 2

# shellcheck disable=SC2086 # the patterns are several words
packages=$(go list -e -f '{{if or .TestGoFiles .XTestGoFiles .Error}}{{.ImportPath}}{{end}}' $patterns)
if [ -z "$packages" ]; then
	echo "No tests in $patterns" >&2
	exit 1
fi

# One folder cannot hold the binaries of two packages of the same name, so the second of each goes in a second batch.
status=0 batch=1
while :; do
	selected=$(echo "$packages" | awk -F / -v batch="$batch" '++seen[$NF] == batch')
	[ -n "$selected" ] || exit "$status"
	# shellcheck disable=SC2086
	go test -o "$folder/$batch/" $selected "$@" || status=$?
	batch=$((batch + 1))
done
