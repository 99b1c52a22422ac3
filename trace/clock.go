package trace

import (
	"time"

	"github.com/interlock-gate/interlock/core"
)

// clock is the ledger's time. It follows the database's clock forward. When
// that clock is behind the ledger, it runs on at the pace of the monotonic
// clock, since a ledger whose time stood still would never reach a ceiling.
type clock struct {
	base   core.Time
	since  time.Time
	behind bool
}

// estimate returns the time without asking the database.
func (c *clock) estimate(atLeast core.Time) core.Time {
	now := c.base
	if !c.since.IsZero() {
		now += core.Time(time.Since(c.since).Milliseconds())
	}
	if atLeast > now || c.since.IsZero() {
		c.base, c.since = atLeast, time.Now()
		return atLeast
	}
	return now
}

// read takes the database's time, and reports when that has newly fallen far behind.
func (c *clock) read(database time.Time, last core.Time) (now core.Time, jumped bool) {
	wall := core.Time(database.UnixMilli())
	now = c.estimate(max(wall, last))
	behind := now-wall > 60_000
	jumped, c.behind = behind && !c.behind, behind
	return now, jumped
}
