package grade

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/grade/runs"
)

// A log does not say when a named run is over. Once the open runs hold more
// than mostOpen bytes, those that made none of the last idleCalls calls are closed.
const (
	mostOpen  = 8 << 20
	idleCalls = 4096
	runWeight = 1 << 10 // what a run holds besides its text
)

var errRetired = errors.New(
	"the run that starts here was idle for over 4096 calls and was taken to be over, but went on; give it a file of its own")

// retire closes the runs that have been idle longest, while the open ones take too much memory.
func (p *replay) retire() {
	size := 0
	for _, r := range p.runs {
		size += r.size + runWeight
	}
	for _, from := range slices.SortedFunc(maps.Keys(p.runs), func(a, b *runs.Run) int {
		return cmp.Compare(p.runs[a].last, p.runs[b].last)
	}) {
		r := p.runs[from]
		if size <= mostOpen || r.last > p.last-idleCalls {
			return
		}
		if p.retired == nil {
			p.retired = map[*runs.Run]bool{}
		}
		size, p.retired[from] = size-r.size-runWeight, true
		p.close(from)
	}
}

func (p *replay) close(from *runs.Run) {
	if r := p.runs[from]; r != nil {
		p.abandon(func(f *pendingCall) bool { return f.run == r })
		p.step(core.Command{Op: core.OpClose, Origin: core.Origin{Run: r.id}})
		p.end(r.Run)
		delete(p.runs, from)
	}
}

// compact rebuilds core's state from its view. Core keeps an ended call, and a
// reminder for each handle, until their time comes, which in a replay may be
// never. The interval grows with the state, so the cost for each call is constant.
func (p *replay) compact() {
	if int(p.last-p.compacted) < max(idleCalls, p.carried) {
		return
	}
	view := p.state.View()
	view.Calls = slices.DeleteFunc(view.Calls, func(c core.Call) bool { return !c.Live() && !c.InDoubt() })
	p.state = core.Restore(view)
	p.compacted = p.last
	p.carried = len(view.Handles) + len(view.Calls) + len(view.Charges)
}
