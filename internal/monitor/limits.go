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

func (m *Monitor) budget(c *call, l Limit) *budget {
	var run string
	if l.PerRun {
		run = c.origin.Run
	}
	if m.budgets[run] == nil {
		m.budgets[run] = map[string]*budget{}
	}
	if m.budgets[run][l.Key] == nil {
		m.budgets[run][l.Key] = &budget{}
	}
	return m.budgets[run][l.Key]
}

func (m *Monitor) charge(c *call, limits []Limit) {
	for _, l := range limits {
		x := &charge{of: m.budget(c, l), amount: l.Amount, expires: m.now + l.Window}
		c.charges = append(c.charges, x)
		if l.Window != 0 {
			x.of.windows = append(x.of.windows, x)
		}
	}
}

// recount counts a call unless it is known to have stopped. If it was continued, its continuation may have acted.
func (c *call) recount() {
	for _, x := range c.charges {
		x.count(c.word != "stopped" || c.continued)
	}
}

// withinLimits looks for a dispatch that takes a total past its limit.
func withinLimits(m *Monitor, v *verdict, e *Event, c *call) {
	if !onItsOwn(e) || c.sent() {
		return
	}
	for _, l := range m.step.Input.Facts.Limits {
		b := m.budget(c, l)
		v.cases++
		if l.Amount > l.Max-b.total {
			b.expire(m.now)
		}
		if l.Amount < 0 || l.Amount > l.Max-b.total {
			v.fail("c%d adds %d to %d, under a limit of %d (all in millionths)", e.Call, l.Amount, b.total, l.Max)
		}
	}
}
