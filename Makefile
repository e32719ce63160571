export PATH := $(CURDIR)/.tools/bin:$(PATH)
NPM_BIN := internal/testing/npm/node_modules/.bin

.PHONY: bench build demo dist docs soak test test-apps lint lint-go lint-js lint-python lint-tools

build:
	CGO_ENABLED=0 go build -trimpath -o cdp-node ./cmd/cdp-node

demo:
	@deploy/setup.sh demo
	@$(MAKE) --no-print-directory build
	@go run ./deploy/demo ./cdp-node

# All six platforms, or only some: make dist PLATFORMS="linux/amd64 darwin/arm64"
dist:
	rm -rf dist
	go run ./deploy/dist $(PLATFORMS)

docs:
	go test ./cmd/cdp-node -run 'TestDocsOf' -update

# Some of it: make bench ARGS="-cases Click peers"
bench: build
	@deploy/setup.sh bench
	go run ./bench $(ARGS)

# The tests run the program that make build makes, and a package need not linger for the race detector.
test test-apps: export CDP_TEST_BINARY := $(CURDIR)/cdp-node
test: export GORACE := atexit_sleep_ms=0

# Most tests mostly wait, so more run at once than there are cores. The longest packages go first. make lint vets.
# The race detector leaves out the standard library's pixel loops, which share nothing and would be many times slower.
test:
	@deploy/setup.sh test
	@$(MAKE) --no-print-directory build
	go test -race -gcflags='image/...=-race=false' -vet=off -count=1 -p 3 -parallel 3 -timeout 20m $(ARGS) \
		./toolgw/farm ./internal/testing/soak ./toolgw/e2e ./panel $$(go list ./... | grep -v /internal/testing/apps)

# The slow suites on outside programs.
test-apps:
	@deploy/setup.sh test-apps
	@$(MAKE) --no-print-directory build
	go test -vet=off -count=1 -timeout 20m -tags apps -run '^TestInstall' $(ARGS) ./deploy
	go test -vet=off -count=1 -timeout 60m -p 1 $(ARGS) ./internal/testing/apps/...

soak:
	@deploy/setup.sh test
	go test -count=1 -timeout 90m -v ./internal/testing/soak \
		-for 20m -faults 200 -cycles 1000 -events 1000000 -lanes 2 -stall 8s -width 14000 -device $(ARGS)

lint: lint-js lint-python lint-go

lint-tools:
	@deploy/setup.sh lint

# Linters cover tests too; type checks leave testdata out.
lint-js: lint-tools
	$(NPM_BIN)/biome check --error-on-warnings
	$(NPM_BIN)/tsc

lint-python: lint-tools
	ruff check
	ruff format --check
	mypy

lint-go: lint-tools
	go vet -tags apps ./...
	golangci-lint run
	GOOS=darwin GOARCH=arm64 go build -o /dev/null ./cmd/cdp-node
	GOOS=windows GOARCH=amd64 go build -o /dev/null ./cmd/cdp-node
