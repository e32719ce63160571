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

# Two packages at a time, the longest first: each runs its own Chromium. make lint vets.
test:
	@deploy/setup.sh test
	go test -race -vet=off -count=1 -p 2 -timeout 20m ./toolgw/farm ./toolgw/e2e $$(go list ./... | grep -v /internal/testing/apps)

# The slow suites on outside programs.
test-apps:
	@deploy/setup.sh test-apps
	go test -vet=off -count=1 -p 1 -timeout 60m ./internal/testing/apps/... $(ARGS)

soak:
	@deploy/setup.sh test
	go test -count=1 -timeout 90m -v ./internal/testing/soak -for 20m -faults 200 -cycles 1000 -events 1000000 -stall 8s $(ARGS)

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
	go vet ./...
	golangci-lint run
	GOOS=darwin GOARCH=arm64 go build -o /dev/null ./cmd/cdp-node
	GOOS=windows GOARCH=amd64 go build -o /dev/null ./cmd/cdp-node
