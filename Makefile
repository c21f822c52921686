# `make help` lists the targets and their variables.

# Nothing needs cgo, and without it the project shares compiled packages with Tekton and Kueue.
export CGO_ENABLED := 0

BUG ?=
LABELS ?=
PROVIDER ?= $(or $(SPOKEPROOF_PROVIDER),auto)
FIXES ?= on
FILES ?=
KEEP ?=
LEAVE ?=
TEKTON_VERSION ?=
KUEUE_VERSION ?=
CONTROLLER ?= process
IMAGE ?= spokeproof.invalid/spokeproof:dev
ARCH ?= $(shell go env GOARCH)
PLATFORM ?= $(shell go env GOOS)/$(ARCH)
VERSION ?=
SNAPSHOT ?=

GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
ACTIONLINT ?= go run github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
GORELEASER ?= go run github.com/goreleaser/goreleaser/v2@v2.17.0
TAGS := examples,browser,engine,compatibility
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

# With more memory, the compiler takes a quarter less time.
go = GOGC=$${GOGC:-400} go
quote = '$(subst ','\'',$(1))'
each = $(foreach word,$(2),$(1)$(call quote,$(word)))
# A pattern that matches nothing is passed on, so that the error names it.
files = $(foreach file,$(FILES),$(or $(wildcard $(file)),$(file)))
switch = $(if $(filter-out 0 false no,$(2)),$(1))
stamp = $(if $(VERSION),-X github.com/spokeproof/spokeproof/internal/version.stamped=$(VERSION))
versions = $(call each,--tekton-version=,$(TEKTON_VERSION)) $(call each,--kueue-version=,$(KUEUE_VERSION))
selection = --provider=$(call quote,$(PROVIDER)) $(versions) $(call each,,$(BUG))
run = bin/spokeproof run --stop-with-parent $(selection) --label-filter=$(call quote,$(value LABELS))

ifeq ($(CONTROLLER),pod)
e2e components: image
e2e: export SPOKEPROOF_CONTROLLER_IMAGE := $(IMAGE)
e2e: export SPOKEPROOF_IMAGES := $(abspath dist/spokeproof-image.tar)
else ifneq ($(CONTROLLER),process)
$(error CONTROLLER must be process or pod, not "$(CONTROLLER)")
endif

.DEFAULT_GOAL := help
.PHONY: help build components components-archive e2e e2e-causes e2e-faults e2e-fixes-off e2e-profile e2e-tekton-examples example test test-browser test-compatibility test-engine test-unit lint check-darwin bench dist image node-image release

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-20s %s\n", $$1, $$2 }' Makefile
	@echo
	@echo '  make e2e [BUG=id|ticket] [LABELS=filter] [PROVIDER=auto|local|kind] [KEEP=1] [FIXES=off] [FILES="a.yaml b.yaml"]'
	@echo '           [LEAVE=1] [CONTROLLER=process|pod] [TEKTON_VERSION=vX.Y.Z] [KUEUE_VERSION=vX.Y.Z]'
	@echo '  make test|e2e-causes|e2e-faults|e2e-profile [LABELS=filter]'
	@echo '  make image [IMAGE=name:tag] [ARCH=amd64|arm64]'
	@echo '  make components-archive [PLATFORM=os/arch]'
	@echo '  make release [SNAPSHOT=1]'

build: ## Write bin/spokeproof
	@$(go) build -ldflags=$(call quote,$(stamp)) -o bin/spokeproof ./cmd/spokeproof

components: build ## Build the upstream programs into the cache, and start nothing
	@exec bin/spokeproof components $(selection)

components-archive: build ## Write the components of a platform as one archive, into dist/components/
	@mkdir -p dist/components
	@exec bin/spokeproof components $(versions) --platform=$(call quote,$(PLATFORM)) \
		--export=$(call quote,dist/components/spokeproof-components_$(subst /,_,$(PLATFORM)).tar.zst)

e2e: build ## Reproduce each bug on a new or kept fleet, and prove its fix
	@exec $(run) --fixes=$(call quote,$(FIXES)) $(call switch,--keep,$(KEEP)) $(call switch,--leave,$(LEAVE)) $(call each,--file=,$(files))

e2e-faults: build ## Prove the fixes under crashes, refused requests, cut links and restarts
	@exec bin/spokeproof run --stop-with-parent $(selection) --label-filter=$(call quote,faults$(if $(value LABELS), && ($(value LABELS))))

e2e-causes: ## Break a fleet in each way that "why" knows, and run the remedies
	SPOKEPROOF_PROVIDER=$(call quote,$(PROVIDER)) go tool ginkgo --procs=10 --silence-skips --label-filter=$(call quote,$(value LABELS)) ./suites/causes

e2e-profile: ## Run the behaviours of the MultiKueue profile as specs
	SPOKEPROOF_PROVIDER=$(call quote,$(PROVIDER)) go tool ginkgo --procs=10 --silence-skips --label-filter=$(call quote,$(value LABELS)) ./suites/multikueueprofile

e2e-fixes-off: build ## Check that FIXES=off fails every fix spec on its symptom, and no other spec
	@go run ./scripts/fixesoff $(run)

e2e-tekton-examples: ## Run Tekton's own examples on one cluster, and through the hub without and with the fix
	SPOKEPROOF_BUILD=1 go test -vet=off -count=1 -timeout=60m -tags=examples -v ./test/differential

example: ## Build spokeproof with the private bug of examples/, from its own module, and try it
	cd examples/private-bug && go test -vet=off -count=1 -timeout=30m ./test

# The tests with a fleet mostly wait for Kueue and for namespaces to go, so more of one package run at once than there are cores.
# More packages at once would each add a fleet, and starve the controllers.
# The race detector needs cgo, and so a C compiler. By default it would add a second to each of the many processes.
test: export GORACE := atexit_sleep_ms=0
test: export SPOKEPROOF_FLEET := new
test: build ## Run all tests under the race detector, on the local provider
	bin/spokeproof components --provider=local
	SPOKEPROOF_BUILD=1 SPOKEPROOF_PROVIDER=local CGO_ENABLED=1 go test -race -vet=off -count=1 -parallel=10 -timeout=30m $$(go list ./... | grep -v -E '/suites(/causes|/multikueueprofile)?$$')
	SPOKEPROOF_PROVIDER=local CGO_ENABLED=1 go tool ginkgo --race --procs=10 --randomize-all --silence-skips \
		--label-filter=$(call quote,$(value LABELS)) ./suites/causes ./suites/multikueueprofile ./suites

test-browser: ## Check report.html in headless Chromium: "chromium" on the PATH, or $CHROMIUM
	go test -count=1 -tags=browser ./internal/results

test-compatibility: ## Check the API, the CLI and the stored formats against the latest release
	go test -vet=off -count=1 -timeout=60m -tags=compatibility ./cmd/internal/compatibility

test-engine: ## Check the choice of provider against the Docker or Podman that answers
	go test -vet=off -count=1 -tags=engine ./framework/fleet

test-unit: ## Run the tests that need no cluster
	go test -short ./...

lint: ## Run go vet, golangci-lint and actionlint
	$(go) vet -tags=$(TAGS) ./...
	$(GOLANGCI_LINT) run --build-tags=$(TAGS) ./...
	cd examples/private-bug && $(GOLANGCI_LINT) run ./...
	$(ACTIONLINT)

check-darwin: ## Check that everything compiles for macOS
	GOOS=darwin GOARCH=arm64 $(go) build ./...

bench: ## Run the benchmarks
	SPOKEPROOF_BUILD=1 go test -run='^$$' -p=1 -bench=. -benchmem -timeout=60m ./...

dist: ## Write standalone binaries for Linux and macOS into dist/
	@set -e; for platform in $(PLATFORMS); do \
		echo "building dist/spokeproof-$${platform%/*}-$${platform#*/}"; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(go) build -ldflags=$(call quote,-s -w $(stamp)) \
			-o dist/spokeproof-$${platform%/*}-$${platform#*/} ./cmd/spokeproof; \
	done

image: ## Pack the controller's image as dist/spokeproof-image.tar, with no container engine
	@GOOS=linux GOARCH=$(call quote,$(ARCH)) $(go) build -ldflags=$(call quote,-s -w $(stamp)) -o dist/image/spokeproof ./cmd/spokeproof-controller
	@go run ./scripts/image -binary=dist/image/spokeproof -name=$(call quote,$(IMAGE)) -output=dist/spokeproof-image.tar

node-image: ## Build a kind node image with no registry, if it is missing or stale
	@go run ./scripts/nodeimage

release: ## Publish the current tag, with the archives in dist/components/; SNAPSHOT=1 only writes dist/release/
	GOGC=$${GOGC:-400} $(GORELEASER) release --clean --timeout=80m $(call switch,--snapshot,$(SNAPSHOT))
