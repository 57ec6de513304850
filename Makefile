# docs/contributing.md describes the targets and their variables.
MATRIX  ?= 5.7,8.0,8.4,9.6,mariadb
SHARED  ?= ../shared
COMPOSE ?= docker compose

# Tests build and run programs, which the test cache cannot see, and spend much of their time waiting.
GOTEST = go test -count=1 -parallel 4 $(TESTFLAGS)

# What depends on the server's version: whole packages, and the beginnings of names in e2e.
MATRIX_PACKAGES = ./e2e/values ./internal/localdb ./pkg/binlog ./pkg/grants ./pkg/schema
MATRIX_TESTS    = Scenarios Comparison BusyTables LargeTransaction SourceRestarts CommitsThatAreLogged \
	CheckListsEvery DDLIsCarried RandomDDL VerifySeesSubtle BankThrough CutoverCarries
space := $() $()

.PHONY: bench build demo package lint lint-deploy test test-matrix test-memory test-shared test-full chaos e2e-docker

build:
	CGO_ENABLED=0 go build -trimpath -o bin/binsync ./cmd/binsync

demo: build
	bin/binsync demo

package:
	goreleaser release --snapshot --clean

lint-deploy:
	deploy/lint.sh

lint:
	golangci-lint run
	go vet ./...

test:
	$(GOTEST) -timeout 20m ./...

test-matrix:
	BINSYNC_MATRIX=$(MATRIX) $(GOTEST) -timeout 30m $(MATRIX_PACKAGES)
	BINSYNC_MATRIX=$(MATRIX) $(GOTEST) -timeout 30m -run '^Test($(subst $(space),|,$(MATRIX_TESTS)))' ./e2e

test-memory:
	$(GOTEST) -timeout 2h -run TestMemory ./e2e

test-shared:
	BINSYNC_SHARED=$(abspath $(SHARED)) $(GOTEST) -run Shared ./...

test-full:
	BINSYNC_FULL=1 $(GOTEST) -timeout 2h -v -run 'TestMemory|TestTargetDown' ./e2e
	BINSYNC_FULL=1 $(GOTEST) -timeout 2h -v -run TestFullSize ./pkg/binlog

chaos:
	BINSYNC_FULL=1 $(GOTEST) -timeout 2h -v -run TestChaos ./e2e

e2e-docker:
	export BINSYNC_DOCKER_PASSWORD=$$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n'); \
	trap '$(COMPOSE) -f e2e/compose.yaml down --volumes' EXIT; \
	$(COMPOSE) -f e2e/compose.yaml up --wait && $(GOTEST) -timeout 30m ./e2e

bench: build
	go run ./bench $(BENCHFLAGS)
