package engine

import (
	"maps"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/trace"
)

// The records behind handles are stored for as long as the handles are remembered, and a principal has a share of those
// bytes. Past it the oldest copies go, and no read is refused: a write that needs one of them is told to read again.

// storedBytes counts what a process has stored, to say when the shares are worth checking.
type storedBytes struct{ total atomic.Int64 }

// add reports whether another eighth of a share has been stored. The count starts anywhere, so that processes which
// each store one read, as hooks do, check as often between them as one that stores them all.
func (b *storedBytes) add(size, share int64) bool {
	b.total.CompareAndSwap(0, 1+rand.Int64N(1<<40))
	step, after := share/8, b.total.Add(size)
	return after/step != (after-size)/step
}

// storeRecords stores the records that a call found, and keeps its policy's principals within their share.
func (c *activeCall) storeRecords(tx *trace.Tx, expires core.Time, records []byte) {
	tx.Put(blobName(c.id, blobRecords), expires, records)
	p := c.parsed.Policy
	if share := p.StoredBytes(); c.engine.stored.add(int64(len(records)), share) {
		trimRecords(tx, p.Name, share)
	}
}

// trimRecords deletes the copies whose handles are all forgotten, and each principal's oldest past the share.
// The newest always stays, however large it is.
func trimRecords(tx *trace.Tx, policy core.PolicyName, share int64) {
	sizes, reads := tx.Sizes(), tx.State().Reads()
	used := map[core.Principal]int64{}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(sizes))) {
		if name >= resultName(0) || name%blobKinds != blobRecords {
			continue
		}
		run, remembered := reads[core.CallID(name/blobKinds)]
		switch of, who := facts.OwnerOf(string(run)); {
		case remembered && of != policy:
		case remembered && (used[who] == 0 || used[who]+sizes[name] <= share):
			used[who] += sizes[name]
		default:
			tx.Remove(name, sizes[name])
		}
	}
}
