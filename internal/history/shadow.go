package history

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace"
)

// Shadowed counts the calls of a tool that only shadow mode let through, for one reason.
type Shadowed struct {
	Policy core.PolicyName `json:"policy"`
	Tool   core.ToolID     `json:"tool"`
	Reason core.Reason     `json:"reason"`
	Calls  int             `json:"calls"`
	Last   core.CallID     `json:"last"`
}

// WouldRefuse sums up what shadow mode let through since a time, the commonest first.
func WouldRefuse(ctx context.Context, reader *trace.Reader, since core.Time) (rows []Shadowed, err error) {
	from, err := reader.Since(since)
	if err != nil {
		return nil, err
	}
	places := map[Shadowed]int{} // the index in rows, by a row without its counts
	err = Steps(ctx, reader, from, math.MaxInt64, trace.ShadowedCalls, func(step *trace.Step) {
		for _, c := range Glimpses(step) {
			if !c.Shadow || step.Wall() < since {
				continue
			}
			key := Shadowed{Policy: c.Policy, Tool: c.Tool, Reason: c.Reason}
			if _, known := places[key]; !known {
				places[key] = len(rows)
				rows = append(rows, key)
			}
			row := &rows[places[key]]
			row.Calls++
			row.Last = c.ID
		}
	})
	slices.SortStableFunc(rows, func(a, b Shadowed) int { return cmp.Compare(b.Calls, a.Calls) })
	return rows, err
}
