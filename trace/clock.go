package trace

import (
	"time"

	"github.com/interlock-gate/interlock/core"
)

// clock keeps two times. The ledger's never goes back, and measures deadlines.
// It follows the database's clock forward, and when that is behind, it runs on
// at the same pace, since a ledger whose time stood still would never reach a
// ceiling. The time of day is the database's, whatever that was before.
type clock struct {
	base  core.Time // the ledger's time at since
	since time.Time
	// ahead is the ledger's time less the time of day.
	ahead core.Span
}

const (
	// leastAhead is the difference below which the two times count as one.
	leastAhead core.Span = 1000
	// farAhead is worth a warning.
	farAhead core.Span = 60_000
)

// now returns the ledger's time without asking the database.
func (c *clock) now(atLeast core.Time) core.Time {
	return max(atLeast, c.at(time.Now()))
}

func (c *clock) at(t time.Time) core.Time { return c.base + core.Time(t.Sub(c.since).Milliseconds()) }

// read takes the database's time as it was at a moment, with the time and the
// lead of the last step. It reports when the database has newly fallen far behind.
func (c *clock) read(database, at time.Time, last core.Time, lead core.Span) (jumped bool) {
	wall := core.Time(database.UnixMilli())
	now := max(wall, last)
	if core.Span(last-wall) > leastAhead { // the time since the last step counts, though no process was there to measure it
		now = max(now, wall+core.Time(lead))
	}
	if ran := c.at(at); !c.since.IsZero() && ran >= now {
		now = ran
	} else {
		c.base, c.since = now, at
	}
	before := c.ahead
	c.ahead = core.Span(now - wall)
	if c.ahead <= leastAhead {
		c.ahead = 0
	}
	return c.ahead > farAhead && before <= farAhead
}
