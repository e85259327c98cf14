# GoMLX's fast kernels need this toolchain and experiment; any recent Go fetches it on first use.
export GOTOOLCHAIN := go1.27.3
export GOEXPERIMENT := simd
export CGO_ENABLED := 0

LINTER_VERSION := v2.15.0
LINTER := bin/golangci-lint-$(LINTER_VERSION)/golangci-lint

# Go may be told to record no commit, so `nrm version` is given it here.
COMMIT := $(shell git describe --always --dirty --abbrev=40 --exclude '*' 2>/dev/null)
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null)
STAMP := $(foreach v,commit=$(COMMIT) release=$(VERSION),-X github.com/nrm/nrm/internal/version.$(v))

# On two cores without AVX-512, the slowest packages come near go test's own limit of ten minutes.
TEST := go test -trimpath -timeout 40m

PLATFORMS := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64

.PHONY: dist wheel build install demo test test-avx2 test-slurm lint linter lint-python race bench field ground mitigations context reference suite suite-quick

build:
	go build -trimpath -ldflags '$(STAMP)' -o bin/nrm ./cmd/nrm

build-xla:
	CGO_ENABLED=1 go build -trimpath -tags xla -ldflags '$(STAMP)' -o bin/nrm ./cmd/nrm

install:
	go install -trimpath -ldflags '$(STAMP)' ./cmd/nrm

dist:
	scripts/dist '$(VERSION)' '$(STAMP)' $(PLATFORMS)

wheel:
	"$${NRM_PYTHON:-python3}" -B python/build_wheel.py dist $(PLATFORMS)

demo: build
	bin/nrm train figure13 --world wilds

test:
	@command -v Xvfb >/dev/null && command -v xdotool >/dev/null || echo "The window is not tested: that needs Xvfb and xdotool."
	$(TEST) ./...

# The kernels for AVX2 round otherwise than those for AVX-512, so a machine that has both tests both.
# Go reads GODEBUG too early for its test cache to notice, hence -count.
test-avx2:
	GODEBUG=cpu.avx512f=off $(TEST) -count=1 ./neural/... ./rl/... ./agents/...

# It needs Debian's slurm-wlm, and starts daemons of its own on loopback.
test-slurm:
	PATH="$$PATH:/usr/sbin" go test -trimpath -count=1 -v -run TestSlurm ./cmd/nrm -slurm

# The suite's peers need PyTorch, which CI lacks, so mypy leaves them out.
lint-python:
	ruff check --no-cache $(shell git ls-files '*.py')
	mypy --cache-dir=/dev/null --python-executable "$${NRM_PYTHON:-python3}" python examples $(filter-out %_peer.py,$(wildcard bench/suite/*.py))

# With -trimpath, go vet and the linter reuse the packages that the tests compiled.
lint: linter
	go vet -trimpath ./...
	GOFLAGS=-trimpath $(LINTER) run

linter: $(LINTER)

$(LINTER):
	GOBIN="$(CURDIR)/$(dir $@)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINTER_VERSION)

# docs/reference.md and python/nrm/_types.py, from the commands' help and results.
reference:
	go test -trimpath -count=1 ./internal/app/cli -run 'TestTheReferenceIsCurrent|TestThePythonTypesAreCurrent' -write-reference

# The race detector needs cgo. -short leaves out the tests that train to the end.
RACED := ./...
race:
	CGO_ENABLED=1 $(TEST) -race -short $(RACED)

# Ratios against peers need PyTorch or Spot: see docs/results.md.
bench: build
	go run ./bench/commands
	go run ./bench/train
	go test -trimpath -p 1 -run '^$$' -bench . -benchmem ./...

mitigations: build
	scripts/mitigations

# The tables of bench/context/README.md. It needs Gymnasium and MiniGrid.
context:
	go run ./bench/context -python "$${NRM_PYTHON:-python3}"
	go run ./bench/context -python "$${NRM_PYTHON:-python3}" -mitigate persistence

# The suite's table in docs/results.md. ARGS chooses environments and flags, as in ARGS='Hall unlock -- --without shaping'.
suite suite-quick: build
	"$${SUITE_PYTHON:-$${NRM_PYTHON:-python3}}" -B bench/suite/table.py $(if $(filter suite-quick,$@),--quick) $(ARGS)

# The tables of bench/ground/README.md. It needs MNIST's files and NumPy.
ground: build
	"$${NRM_PYTHON:-python3}" bench/ground/table.py '$(MNIST)' --nrm bin/nrm

# The field's benchmarks in docs/results.md. It needs MNIST's files, Gymnasium and MiniGrid.
field: build
	go run ./bench/field -python "$${NRM_PYTHON:-python3}" -data '$(MNIST)'
