package facts

import (
	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/policy"
)

// An identical call may continue one in doubt, if the target drops duplicates. It is the same effect, so its rules
// see the records as the first call did, and its rechecks compare with that call's reads.

// inherit takes up what the first call rested on. If that is no longer stored, the call cannot continue it.
func (d *derivation) inherit() {
	if d.in.Repeats == 0 {
		return
	}
	_, d.inherited, d.inheritedVersions = parseBasis(d.in.First)
	if d.inherited != nil {
		d.Repeats = d.in.Repeats
	}
}

// takeOver gives expressions a need's record as the first call had it.
func (d *derivation) takeOver(n *policy.Need) {
	if record, had := d.inherited[n.Name]; had {
		d.records[n.Name] = record
	}
	if version, had := d.inheritedVersions[n.IfMatch]; had {
		d.versions[n.IfMatch] = version
	}
}

// original returns the identical call in doubt that c could continue, or the zero Call.
func (c *Call) original(state State) core.Call {
	if !c.Tool.Idempotent {
		return core.Call{}
	}
	for _, w := range state.Open(func(w *core.Call) bool {
		return w.Terms.Fingerprint == c.Fingerprint && w.Origin.Principal == c.Origin.Principal && w.Blocks()
	}) {
		return w
	}
	return core.Call{}
}

// inheritedRead returns the read of a record that the call's original spent, or the zero Evidence.
func (c *Call) inheritedRead(state State, record core.Record) core.Evidence {
	for _, e := range c.original(state).Spent {
		if e.Sighting.Record == record {
			return e
		}
	}
	return core.Evidence{}
}
