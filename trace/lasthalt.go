package trace

import (
	"math"

	"github.com/go-json-experiment/json"

	"github.com/interlock-gate/interlock/core"
)

// LastHalt is the latest halt, while the gate is halted. It is stored format, so that it outlasts an archive.
type LastHalt struct {
	Seq  int64          `json:"seq"`
	Time core.Time      `json:"time"`
	By   core.Principal `json:"by"`
	// Note is read from the halt's own step, so that an erasure reaches it.
	Note string `json:"note,omitzero"`
}

func (tx *Tx) putLastHalt(step *Step) {
	data, err := json.Marshal(LastHalt{Seq: step.Seq, Time: step.Wall(), By: step.Command.By})
	tx.note(err)
	if step.Command.Op == core.OpResume {
		data = []byte("{}")
	}
	tx.stored = true
	tx.put(lastHaltName, math.MaxInt64, nil, data, nil)
}

// LastHalt returns the zero LastHalt if the gate is open, or was halted by a release that kept none.
func (tx *Tx) LastHalt() (h LastHalt) {
	if !tx.State().Halted() {
		return h
	}
	data, err := tx.ledger.get(lastHaltName)
	tx.note(err)
	if data != nil {
		tx.note(json.Unmarshal(data, &h))
	}
	if h.Seq != 0 {
		h.Note = tx.Began(core.CallID(h.Seq)).Detail.Note
	}
	return h
}
