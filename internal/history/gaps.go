package history

import (
	"context"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace"
)

// Gaps is what an answer lacks, since it has left the ledger.
type Gaps struct {
	// Archived is the number of events that are in an archive, if the question reaches back to them. They are older than ArchivedUntil.
	Archived      int64     `json:"archived,omitzero"`
	ArchivedUntil core.Time `json:"archived_until,omitzero"`
	// Erased counts the calls whose contents are gone, so that a search for a record cannot tell whether they name it.
	Erased int `json:"erased,omitzero"`
}

// archivedSince returns the gap that an archive leaves in a period.
func archivedSince(ctx context.Context, reader Source, since core.Time) (g Gaps, err error) {
	first, _, err := reader.Bounds()
	if err != nil || first == 1 {
		return g, err
	}
	err = commits(ctx, reader, first, func(c trace.Commit) error {
		if until, _ := c.Wall(); since <= until {
			g = Gaps{Archived: first - 1, ArchivedUntil: until}
		}
		return errFarEnough
	})
	return g, err
}
