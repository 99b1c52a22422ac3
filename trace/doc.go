// Package trace is the ledger: the only state that Interlock's processes share.
//
// A [Ledger] is a replica. Inside one write transaction it catches up, steps
// the core and appends the events, each as a line of JSON. The lines are the
// leaves of a Merkle tree, as in RFC 6962 and golang.org/x/mod/sumdb/tlog, and
// checkpoints sign its root. [Reader.Export] writes them out, and [Audit.Verify]
// checks an export with nothing but the public key, handing over each [Step].
//
// What may have to be erased is not in those lines. They hold digests in the place of a step's [Contents] and of the
// names of records, and an export puts these back (contents.go, names.go, opening.go).
//
// The format is described in docs/format.md. Programs that guard tools use
// package gate.
package trace
