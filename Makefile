.DEFAULT_GOAL := help
.PHONY: help build test race lint

# gotestsum prints what go test does, and then each test that could not run, with the reason.
TEST := go run gotest.tools/gotestsum@v1.13.0 --format standard-quiet $(TESTFLAGS) --

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## build build/interlock
	go build -o build/interlock ./cmd/interlock

test: ## run the tests; needs only Go, and names those that need more
	$(TEST) ./...

race: ## run the runtime's tests under the race detector
	$(TEST) -race -short ./gate/... ./trace/...

lint: ## check the types and run golangci-lint, on the tests too
	go vet ./...
	golangci-lint run ./...

include verify.mk
