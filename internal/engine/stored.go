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
	c.countStored(tx, len(records))
}

func (c *activeCall) countStored(tx *trace.Tx, size int) {
	p := c.parsed.Policy
	if share := p.StoredBytes(); c.engine.stored.add(int64(size), share) {
		sizes := tx.Sizes()
		newestFirst := slices.Sorted(maps.Keys(sizes))
		slices.Reverse(newestFirst)
		trimRecords(tx, newestFirst, sizes, p.Name, share)
		trimResults(tx, newestFirst, sizes, c.id)
	}
}

// heardResults is how much is kept, in a whole ledger, of the results that their callers have heard. Only an identical
// call that was waiting at that moment still asks for one.
const heardResults = 256 << 20

func trimResults(tx *trace.Tx, newestFirst []uint64, sizes map[uint64]int64, answering core.CallID) {
	var used int64
	for _, name := range newestFirst {
		if name < resultName(0) || name >= namesakesName {
			continue
		}
		id := core.CallID(name - resultName(0))
		if call, _ := tx.State().Call(id); !call.Untold && id != answering {
			used += sizes[name]
			if used > heardResults {
				tx.Remove(name, sizes[name])
			}
		}
	}
}

// trimRecords deletes the copies whose handles are all forgotten, and each principal's oldest past the share.
// The newest always stays, however large it is.
func trimRecords(tx *trace.Tx, newestFirst []uint64, sizes map[uint64]int64, policy core.PolicyName, share int64) {
	reads := tx.State().Reads()
	used := map[core.Principal]int64{}
	for _, name := range newestFirst {
		if name < blobName(1, 0) || name >= resultName(0) || name%blobKinds != blobRecords {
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
