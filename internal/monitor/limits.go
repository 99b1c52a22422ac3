package monitor

import "slices"

// A budget is what counts towards one limit.
type budget struct {
	total   int64
	windows []*charge // those that will run out
}

type charge struct {
	of              *budget
	amount, expires int64
	window          int64 // until it has started
	counted, over   bool
}

func (x *charge) count(counts bool) {
	counts = counts && !x.over
	if counts && !x.counted {
		x.of.total += x.amount
	} else if !counts && x.counted {
		x.of.total -= x.amount
	}
	x.counted = counts
}

func (b *budget) expire(now int64) (left int) {
	b.windows = slices.DeleteFunc(b.windows, func(x *charge) bool {
		x.over = now >= x.expires
		if x.over {
			x.count(false)
		}
		return x.over
	})
	return len(b.windows)
}

func (m *Monitor) budget(c *call, l Limit, key string) *budget {
	var run string
	if l.PerRun {
		run = c.origin.Run
	}
	if m.budgets[run] == nil {
		m.budgets[run] = map[string]*budget{}
	}
	if m.budgets[run][key] == nil {
		m.budgets[run][key] = &budget{}
	}
	return m.budgets[run][key]
}

func (m *Monitor) charge(c *call, limits []Limit) {
	for _, l := range limits {
		c.charges = append(c.charges, &charge{of: m.budget(c, l, l.Key), amount: l.Amount, window: l.Window})
	}
	if m.step.Input.Earlier { // a window then ran from the dispatch
		c.startWindows(m.now)
	}
}

// startWindows lets the charges of a call that can no longer act run out.
func (c *call) startWindows(now int64) {
	for _, x := range c.charges {
		if x.window != 0 {
			x.expires, x.window = now+x.window, 0
			x.of.windows = append(x.of.windows, x)
		}
	}
}

// total returns what counts towards a limit, under its present key and its former ones.
func (m *Monitor) total(c *call, l Limit, exact bool) (total int64) {
	for _, key := range append([]string{l.Key}, l.Former...) {
		b := m.budget(c, l, key)
		if exact {
			b.expire(m.now)
		}
		total += b.total
	}
	return total
}

// recount counts a call unless it is known to have stopped. If it was continued, its continuation may have acted.
func (c *call) recount() {
	for _, x := range c.charges {
		x.count(c.word != "stopped" || c.continued)
	}
}

// withinLimits looks for a dispatch that takes a total past its limit.
func withinLimits(m *Monitor, v *verdict, e *Event, c *call) {
	if !m.onItsOwn(e) || c.sent() {
		return
	}
	for _, l := range m.step.Input.Facts.Limits {
		v.cases++
		// To drop the charges that have run out takes time, so that waits until they would matter.
		if l.Amount < 0 || l.Amount > l.Max-m.total(c, l, false) && l.Amount > l.Max-m.total(c, l, true) {
			v.fail("c%d adds %d to %d, under a limit of %d (all in millionths)", e.Call, l.Amount, m.total(c, l, true), l.Max)
		}
	}
}
