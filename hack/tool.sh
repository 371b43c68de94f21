#!/bin/sh
# Prints the path of a development tool, after building its pinned version once, outside the checkout.
set -eu

case ${1:-} in
golangci-lint) package=github.com/golangci/golangci-lint/v2/cmd/golangci-lint version=v2.12.2 ;;
helm) package=helm.sh/helm/v4/cmd/helm version=$(cd "$(dirname "$0")/.." && go list -m -f '{{.Version}}' helm.sh/helm/v4) ;;
*)
	echo "usage: $0 golangci-lint|helm" >&2
	exit 2
	;;
esac

# A linter cannot read code that is newer than the Go that built it.
dir=${MIZZEN_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/mizzen}/$1-$version-$(go env GOVERSION | cut -d. -f1,2)
if [ ! -x "$dir/$1" ]; then
	echo "Building $1 $version from source. This happens once and takes a few minutes." >&2
	CGO_ENABLED=0 GOBIN=$dir go install "$package@$version" >&2
fi
echo "$dir/$1"
