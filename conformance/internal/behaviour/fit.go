package behaviour

import (
	"reflect"
	"slices"

	"github.com/interlock-gate/interlock/core"
)

// fit brings a trace within TLC's 32 bits without changing a decision. Time
// starts at 1, and amounts are divided by their greatest common divisor. A span
// that outlasts the trace is cut to just outlast it, if no event shows its end.
func fit(steps []Step) ([]Step, func(reflect.Type, int64) int64) {
	var first, last core.Time
	var unit core.Amount
	for i, s := range steps {
		last = max(last, s.Cmd.Time)
		if i == 0 || s.Cmd.Time < first {
			first = s.Cmd.Time
		}
		for _, l := range s.Cmd.Facts.Limits {
			unit = gcd(gcd(unit, l.Max), l.Amount)
		}
	}
	beyond := core.Span(last-first) + 1
	steps = slices.Clone(steps)
	for i := range steps {
		f := &steps[i].Cmd.Facts
		f.Terms.Keep = min(f.Terms.Keep, beyond)
		f.ApprovalTTL = min(f.ApprovalTTL, beyond)
		f.ActsWithin = min(f.ActsWithin, beyond)
		f.Limits = slices.Clone(f.Limits)
		for j := range f.Limits {
			f.Limits[j].Window = min(f.Limits[j].Window, beyond)
		}
	}
	return steps, func(t reflect.Type, n int64) int64 {
		switch {
		case n != 0 && t == reflect.TypeFor[core.Time]():
			return n - int64(first) + 1
		case n != 0 && t == reflect.TypeFor[core.Amount]():
			return n / int64(unit)
		}
		return n
	}
}

func gcd(a, b core.Amount) core.Amount {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}
