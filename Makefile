.DEFAULT_GOAL := help
.PHONY: help build test race lint bench torture

# gotestsum prints what go test does, and then each test that could not run, with the reason.
TEST := go run gotest.tools/gotestsum@v1.13.0 --format standard-quiet --

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## build build/interlock
	go build -o build/interlock ./cmd/interlock

test: ## run the tests; needs only Go, and names those that need more
	$(TEST) ./...
	cd e2e && $(TEST) ./...

race: ## run the runtime's tests under the race detector
	$(TEST) -race -short -skip Torture ./gate ./trace
	cd e2e && $(TEST) -race -short -skip 'Torture|Scripts|RealCoding|Console|Picture|SizeAndNesting' .

lint: ## compile, and run golangci-lint with go vet, on the tests too
	go build ./...
	go run ./cmd/plainlint .
	golangci-lint run ./...
	cd e2e && golangci-lint run ./...
	cd bench && golangci-lint run .

bench: ## measure Interlock beside its peers, on an idle Linux machine
	cd bench && go run .

torture: ## kill, starve and flood the gate at full size; SEED=n varies it
	cd e2e && go test -v -count=1 -timeout 1h -run Torture . -full -seed $(or $(SEED),1)
	go test -v -count=1 -timeout 1h -run Torture ./gate -full

include verify.mk
