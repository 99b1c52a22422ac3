// Package core holds Interlock's rules as a deterministic state machine:
// [State.Step] takes a [Command] and returns an [Event] or several. It does no
// I/O, reads no clock and starts no goroutine. The caller owns all that, and must
// commit a step's events before it acts on them.
//
// # The decision
//
// Start at admission.go, which is the one way to a target. It runs the checks in order, on the [Facts] of one call.
// A rule that looks only at the call's arguments belongs in package facts, which tells core the result. A rule that
// needs to know of other calls belongs here, in one of these files:
//
//   - access.go: the gate is not halted, the tool is on, the caller holds a role
//   - workflow.go: the run's stage has a step for the tool, and no claim bars it
//   - repeats.go: no identical call runs, is in doubt, or has a result that its caller has not heard
//   - evidence.go: each record has a valid handle, of this run, at its present version
//   - limits.go: no limit would be passed
//   - approval.go: the people who must agree have agreed, to this very call
//
// The other rules follow a call once it is sent. ending.go says what an answer
// proves, freshness.go which reads it voids and which handles it gives, doubt.go
// what ends a doubt, and clock.go what the passing of time ends. revocation.go and
// compensation.go are an operator's acts.
//
// # Bookkeeping
//
// The files named state*.go hold no rule. They index the state, answer a
// runtime's questions, and copy it to and from a [View], whose types serve
// snapshots and the checks. An auditor can leave them for last.
//
// # Promises
//
// The package follows the TLA+ modules in the folder tlaplus. The checks in
// the folder conformance hold it to them, and to the model in package spec.
// So a new rule is written three times. Package fuzz must generate its facts, and package monitor checks its promise.
//
// A ledger is replayed by every later version, so a command gives for ever the
// events that it once gave. New behaviour hangs on a new field or op, whose zero
// value keeps the old. Where a rule itself has changed, earlier.go has the old one.
//
// Programs that guard tools use package gate. The types here are the
// vocabulary of the ledger, for programs that audit one.
package core
