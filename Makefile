# Every target needs only Go and make, and race a C compiler too. Tools are built from source, once, into a cache.

VERSION ?= $(shell git describe --tags --match 'v*' --dirty 2>/dev/null || echo v0.0.0-dev)
COMMIT ?= $(shell git rev-parse --short=12 HEAD 2>/dev/null || echo unknown)
BIN := bin
DIST := dist
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
RUN_DIR := .run
CLUSTERS := 1
# go test starts packages in the order given, and these take longest.
SLOW_SUITES := ./test/extensions ./test/delivery ./test/shards ./test/swap ./test/run
PKGS := $(SLOW_SUITES) ./test/... ./...
# Suites spend much of their time waiting, so more of them than cores can run at once.
TEST_JOBS = $(shell echo $$(($$(getconf _NPROCESSORS_ONLN) + 2)))
# make race runs the unit tests, which are all outside test/, and these suites.
RACE_SUITES := ./test/delivery ./test/shards
# These tests of other suites have larger sizes under make chaos.
SIZED_TESTS := OutliveTheirShards|GrowLinearlyWithComponents
UNIT_PKGS = $(filter-out ./test/%,$(ALL_PKGS))
ALL_PKGS = $(patsubst mizzen.dev/mizzen/%,./%,$(shell go list ./...))

# With the same settings everywhere, the product, its tests and the control plane share a build cache.
export CGO_ENABLED := 0

STAMP := mizzen.dev/mizzen/internal/process/version
# Tests compare the binary's version with their own, so they get the same stamp. make lint runs go vet.
TEST_FLAGS = -p '$(TEST_JOBS)' -count=1 -vet=off -ldflags '-s -w -X $(STAMP).Version=$(VERSION)'

.DEFAULT_GOAL := help
.PHONY: help build dist image e2e run test test-unit race race-units race-suites test-rest chaos bench conformance generate lint verify controlplane

help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-11s %s\n", $$1, $$2 }' Makefile

build: ## Build the programs of cmd/ into bin/.
	@echo 'Building $(BIN)/ (minutes the first time, then seconds)'
	@go build -ldflags '-X $(STAMP).Version=$(VERSION) -X $(STAMP).Commit=$(COMMIT)' -o '$(BIN)/' ./cmd/...

dist: ## Write a release into dist/: archives, the image, the chart and checksums. VERSION names it, and PLATFORMS picks targets.
	@go run ./hack/dist -version '$(VERSION)' -commit '$(COMMIT)' -platforms '$(PLATFORMS)' -dir '$(DIST)' $(ARGS)

image: ## Write the image alone into dist/, as an OCI archive. It needs no Docker.
	@go run ./hack/dist -only-image -version '$(VERSION)' -commit '$(COMMIT)' -platforms '$(PLATFORMS)' -dir '$(DIST)' $(ARGS)

e2e: build ## Install, upgrade and remove Mizzen on the cluster in KUBECONFIG, which must have the image. ARGS goes to go test.
	@go test -count=1 -vet=off -v -timeout 60m ./test/e2e $(ARGS) \
		-args -use-kubeconfig -version '$(VERSION)' -mizzen "$$(cd '$(BIN)' && pwd)/mizzen"

run: controlplane build ## Run Mizzen and an example on a local control plane. CLUSTERS=3 gives a fleet, and ARGS goes to mizzen-core.
	@go build -o '$(BIN)/hack/' ./hack/run
	@assets=$$(hack/controlplane/build.sh) && \
		exec '$(BIN)/hack/run' -assets "$$assets" -core '$(BIN)/mizzen-core' -cli '$(BIN)/mizzen' \
			-clusters '$(CLUSTERS)' -dir '$(RUN_DIR)' -- $(ARGS)

test: controlplane build ## Run the tests. PKGS picks packages, and ARGS goes to go test.
	@KUBEBUILDER_ASSETS=$$(hack/controlplane/build.sh) && MIZZEN_CORE=$$(cd '$(BIN)' && pwd)/mizzen-core && \
		export KUBEBUILDER_ASSETS MIZZEN_CORE && hack/test.sh '$(BIN)/test' '$(PKGS)' $(TEST_FLAGS) -timeout 60m $(ARGS)

test-unit: ## Run the tests outside test/ that need no API server. UNIT_PKGS picks packages, and ARGS goes to go test.
	@hack/test.sh '$(BIN)/test' '$(UNIT_PKGS)' $(TEST_FLAGS) -short $(ARGS)

race: race-units race-suites ## Run both of the next two.

race-units: controlplane ## Run the unit tests under the race detector. UNIT_PKGS picks packages, and ARGS goes to go test.
	@KUBEBUILDER_ASSETS=$$(hack/controlplane/build.sh) && export KUBEBUILDER_ASSETS && \
		CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 go test -race -vet=off -count=1 -timeout 30m $(UNIT_PKGS) $(ARGS)

# Only the manager is instrumented. test/testenv fails a test whose manager, or one of its evaluators, reports a race.
race-suites: controlplane ## Run the delivery, fleet and shard tests against a race-built mizzen-core. RACE_SUITES picks packages.
	@echo 'Building $(BIN)/race/ (minutes the first time, then seconds)'
	@CGO_ENABLED=1 go build -race -ldflags '-X $(STAMP).Version=$(VERSION)' -o '$(BIN)/race/' ./cmd/mizzen-core
	@KUBEBUILDER_ASSETS=$$(hack/controlplane/build.sh) && MIZZEN_CORE=$$(cd '$(BIN)/race' && pwd)/mizzen-core && \
		export KUBEBUILDER_ASSETS MIZZEN_CORE && go test -p 1 -ldflags '-X $(STAMP).Version=$(VERSION)' -count=1 -timeout 60m $(RACE_SUITES) $(ARGS)

test-rest: PKGS = $(filter-out $(UNIT_PKGS) $(RACE_SUITES),$(SLOW_SUITES) $(ALL_PKGS))
test-rest: test ## Run the tests that make race leaves out.

chaos: controlplane build ## Run every fault of the fault rig, and the soak. ARGS goes to go test.
	@KUBEBUILDER_ASSETS=$$(hack/controlplane/build.sh) && MIZZEN_CORE=$$(cd '$(BIN)' && pwd)/mizzen-core && MIZZEN_CHAOS=all && \
		export KUBEBUILDER_ASSETS MIZZEN_CORE MIZZEN_CHAOS && go test -count=1 -v -timeout 3h ./test/chaos $(ARGS) \
		$(if $(ARGS),,&& go test -p 1 -count=1 -v -run '$(SIZED_TESTS)' ./test/shards ./test/delivery)

bench: controlplane build ## Measure Mizzen, and vela-core if it is given. ARGS goes to hack/bench.
	@go build -o '$(BIN)/hack/' ./hack/bench
	@assets=$$(hack/controlplane/build.sh) && exec '$(BIN)/hack/bench' -assets "$$assets" -core '$(BIN)/mizzen-core' $(ARGS)

conformance: controlplane build ## Run KubeVela's own test suites, if they are given. ARGS goes to hack/conformance.
	@go build -o '$(BIN)/hack/' ./hack/conformance
	@assets=$$(hack/controlplane/build.sh) && exec hack/offline.sh '$(BIN)/hack/conformance' -assets "$$assets" -core '$(BIN)/mizzen-core' $(ARGS)

generate: ## Regenerate deep copies, CRDs, the chart's definitions and the reference pages.
	@hack/generate.sh

lint: ## Check formatting, then run go vet, golangci-lint and helm lint.
	@hack/lint.sh

verify: ## Fail if a generated file, a go.mod or a go.sum is stale. Changes nothing.
	@hack/verify.sh

# It comes before build because it shows its progress, and compiles most of what Mizzen imports.
controlplane:
	@hack/controlplane/build.sh >/dev/null
