export PATH := $(CURDIR)/.tools/bin:$(CURDIR)/.tools/conda/bin:$(PATH)

.PHONY: build demo test lint

build:
	CGO_ENABLED=0 go build -trimpath -o cdp-node ./cmd/cdp-node

demo:
	@deploy/setup.sh demo
	@$(MAKE) --no-print-directory build
	@go run ./deploy/demo ./cdp-node

# One package at a time: each runs its own Chromium.
test:
	@deploy/setup.sh test
	go test -race -count=1 -p 1 -timeout 20m ./...

lint:
	@deploy/setup.sh lint
	go vet ./...
	golangci-lint run
	GOOS=darwin GOARCH=arm64 go build -o /dev/null ./cmd/cdp-node
	GOOS=windows GOARCH=amd64 go build -o /dev/null ./cmd/cdp-node
