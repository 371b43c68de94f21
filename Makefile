# Every target needs only Go and make. Tools are built from source, once, into a cache.

VERSION ?= $(shell git describe --tags --match 'v*' --dirty 2>/dev/null || echo v0.0.0-dev)
COMMIT ?= $(shell git rev-parse --short=12 HEAD 2>/dev/null || echo unknown)
BIN := bin
DIST := dist
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
RUN_DIR := .run
CLUSTERS := 1
PKGS := ./...

# With the same settings everywhere, the product, its tests and the control plane share a build cache.
export CGO_ENABLED := 0

STAMP := mizzen.dev/mizzen/internal/version

.DEFAULT_GOAL := help
.PHONY: help build dist run test chaos bench generate lint verify controlplane

help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-9s %s\n", $$1, $$2 }' Makefile

build: ## Build the programs of cmd/ into bin/.
	@echo 'Building $(BIN)/ (minutes the first time, then seconds)'
	@go build -ldflags '-X $(STAMP).Version=$(VERSION) -X $(STAMP).Commit=$(COMMIT)' -o '$(BIN)/' ./cmd/...

dist: ## Write a release into dist/: archives, the chart and checksums. VERSION names it, and PLATFORMS picks targets.
	@go run ./hack/dist -version '$(VERSION)' -commit '$(COMMIT)' -platforms '$(PLATFORMS)' -dir '$(DIST)' $(ARGS)

run: controlplane build ## Run Mizzen and an example on a local control plane. CLUSTERS=3 gives a fleet, and ARGS goes to mizzen-core.
	@go build -o '$(BIN)/hack/' ./hack/run
	@assets=$$(hack/controlplane/build.sh) && \
		exec '$(BIN)/hack/run' -assets "$$assets" -core '$(BIN)/mizzen-core' -cli '$(BIN)/mizzen' \
			-clusters '$(CLUSTERS)' -dir '$(RUN_DIR)' -- $(ARGS)

# Tests compare the binary's version with their own, so they get the same stamp.
test: controlplane build ## Run the tests. PKGS picks packages, and ARGS goes to go test.
	@KUBEBUILDER_ASSETS=$$(hack/controlplane/build.sh) && MIZZEN_CORE=$$(cd '$(BIN)' && pwd)/mizzen-core && \
		export KUBEBUILDER_ASSETS MIZZEN_CORE && go test -ldflags '-X $(STAMP).Version=$(VERSION)' -count=1 -timeout 60m $(PKGS) $(ARGS)

chaos: controlplane build ## Run every fault of the fault rig, and the soak. ARGS goes to go test.
	@KUBEBUILDER_ASSETS=$$(hack/controlplane/build.sh) && MIZZEN_CORE=$$(cd '$(BIN)' && pwd)/mizzen-core && MIZZEN_CHAOS=all && \
		export KUBEBUILDER_ASSETS MIZZEN_CORE MIZZEN_CHAOS && go test -count=1 -v -timeout 3h ./test/chaos $(ARGS)

bench: controlplane build ## Measure Mizzen, and vela-core if it is given. ARGS goes to hack/bench.
	@go build -o '$(BIN)/hack/' ./hack/bench
	@assets=$$(hack/controlplane/build.sh) && exec '$(BIN)/hack/bench' -assets "$$assets" -core '$(BIN)/mizzen-core' $(ARGS)

generate: ## Regenerate deep copies, CRDs, the chart's definitions and the reference pages.
	@hack/generate.sh

lint: ## Check formatting, then run go vet, golangci-lint and helm lint.
	@hack/lint.sh

verify: ## Fail if a generated file, a go.mod or a go.sum is stale. Changes nothing.
	@hack/verify.sh

# It comes before build because it shows its progress, and compiles most of what Mizzen imports.
controlplane:
	@hack/controlplane/build.sh >/dev/null
