BUDGET ?= 90m

.PHONY: verify verify-go mutants nightly graph proof

verify: ## check code against specification, and write build/verify/report.html (needs Docker or Java)
	go run ./cmd/verify

verify-go: ## run only the links of verify that need no TLC
	go run ./cmd/verify -no-tlc -out build/verify-go

mutants: ## try every code mutant
	go run ./cmd/verify -links mutants,facts -mutants . -out build/mutants

nightly: ## verify harder with a fresh seed, then fuzz, for about BUDGET (90m)
	go run ./cmd/verify -nightly $(BUDGET) -complete -seed 0 -out build/nightly

proof: ## check the proof with TLAPS, and record that after a change to it
	go run ./cmd/verify -links proof -update -out build/proof

graph: ## rewrite the committed graph and scripts after a change to the specification
	go run ./cmd/verify -links graph,designs -update -out build/graph
