// Package facts turns a call into core's facts, and an answer into sightings.
// Core believes what it is told, so this package is trusted as core is.
//
// It reads no clock, takes no lock and does no I/O. A call takes three steps, all
// under one version of the policy:
//
//	call := Parse(policy, request, keys)  // call.go: the arguments, read once
//	result := call.Derive(input)          // derive.go, bind.go: the facts
//	reading := result.Observe(answer)     // observe.go: the sightings
//
// Derive learns of the ledger through its Input. The engine fills that in with the
// functions of standing.go, which evaluate no expression. So no expression runs
// under the ledger's lock.
//
// One rule holds throughout: an expression that fails, or gives the wrong type,
// never lets more through than either of its proper values would have.
package facts
