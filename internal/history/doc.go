// Package history reads a ledger for people and programs. It changes nothing.
//
// A ledger holds events, but its readers want calls: who asked for what, and how
// that ended. [Call.Apply] is the one place where events become a call, and every
// reader filters or counts its result:
//
//   - [Underway] follows calls through a stream of steps, such as an export.
//   - [Search] finds calls in a stored ledger, and [Explain] tells why one was refused.
//   - [List] gives the calls that still need a person, from the ledger's present state.
//   - [DeedQuery] finds operators' acts, and [Summarize] sums up a period.
//
// The command line, the HTTP API, the console, the grader and the drafts all read
// through it. The monitors of `ledger verify` do not, so that a fault here cannot
// hide one in core.
package history
