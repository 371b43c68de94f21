#!/bin/sh
# Builds the local control plane once, outside the checkout, and prints the folder that holds it.
set -eu

if [ -n "${KUBEBUILDER_ASSETS:-}" ]; then
	echo "$KUBEBUILDER_ASSETS"
	exit 0
fi

cd "$(dirname "$0")"
version=$(awk '$1 == "k8s.io/kubernetes" { print $2 }' go.mod)
sources=$(cat go.mod main.go | cksum | cut -d' ' -f1)
dir=${MIZZEN_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/mizzen}/controlplane-$version-$sources

if [ ! -x "$dir/kube-apiserver" ]; then
	echo "Building etcd and Kubernetes $version from source. This happens once and takes about 10 minutes on two cores." >&2
	export CGO_ENABLED=0
	total=$(go list -deps . | wc -l)
	minor=$(echo "$version" | cut -d. -f2)
	stamp=k8s.io/component-base/version
	mkdir -p "$dir"
	partial=$dir/partial.$$
	trap 'rm -f "$partial"' EXIT
	# go build -v names each package that it compiles; any other line is an error and is shown.
	go build -v -o "$partial" \
		-ldflags "-s -w -X $stamp.gitVersion=$version -X $stamp.gitMajor=1 -X $stamp.gitMinor=$minor" . 2>&1 |
		awk -v total="$total" '
			NF != 1 { print; next }
			++done % 100 == 0 { printf "  compiled %d of at most %d packages\n", done, total; fflush() }' >&2
	[ -x "$partial" ] || { echo "The control plane did not build." >&2; exit 1; }
	mv "$partial" "$dir/controlplane"
	# kube-apiserver comes last, because it marks the folder as complete.
	for name in etcd kubectl kube-controller-manager kube-apiserver; do
		ln -sf controlplane "$dir/$name"
	done
fi
echo "$dir"
