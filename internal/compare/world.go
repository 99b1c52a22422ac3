package compare

import (
	"slices"

	"github.com/interlock-gate/interlock/internal/expr"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// worldFor looks for arguments and records on which the new policy sends a call of an operation. It starts from what
// the solver found, and draws the rest at random. A later try keeps less of the solver's. It returns nil if it finds none.
func (b *builder) worldFor(t *policy.Tool, l *lead, try int) world {
	const draws = 2000
	tool, _ := b.policy.Tool(t.Name)
	from := l.from
	if from == nil {
		from = solve(allOf(b.chosen(tool, max(0, slices.Index(tool.Cases, t))), b.required(t)))
	}
	if from == nil {
		return nil
	}
	conditions := t.Deciding()
	isGoal := t == b.after && l == b.lead
	if isGoal && b.before != nil {
		conditions = append(conditions, b.before.Deciding()...)
	}
	paths, pool := pathsIn(t, conditions), b.poolFor(conditions, l)

	// The first draws for a doubtful finding are those on which the old rules stop the call.
	var fallback world
	for draw := range draws {
		w := world{"args": map[string]any{}}
		for _, path := range paths {
			w.set(setting{path: path, value: b.draw(pool, draw+try)})
		}
		b.nameRecords(w, t, draw)
		for _, s := range from.settings {
			if draw < draws/2 && try < 4 || b.random.IntN(2) == 0 {
				w.set(s)
			}
		}
		b.follow(w, t, l, try)
		switch {
		case !b.sends(tool, t, w):
		case !isGoal || b.before == nil || l.limit != nil || stopsMore(b.before, t, w):
			return w
		case b.Verdict == Laxer && draw > draws/10:
			return firstOf(fallback, w)
		default:
			fallback = firstOf(fallback, w)
		}
	}
	return fallback
}

func firstOf(a, b world) world {
	if a != nil {
		return a
	}
	return b
}

// pathsIn lists what some conditions read of a call's arguments, records and claims.
func pathsIn(t *policy.Tool, conditions []*expr.Expr) (paths [][]string) {
	variables := []string{"args", "claims"}
	for _, n := range t.Needs {
		variables = append(variables, n.Name)
	}
	for _, variable := range variables {
		for _, e := range conditions {
			for _, path := range e.Reads(variable) {
				isAllowed := len(path) > 0 && (variable != "args" || t.Fields == nil || slices.Contains(t.Fields, path[0]))
				if isAllowed {
					paths = append(paths, append([]string{variable}, path...))
				}
			}
		}
	}
	return paths
}

// poolFor returns the values to draw from: plain ones, and those around the conditions' constants.
func (b *builder) poolFor(conditions []*expr.Expr, l *lead) []any {
	var constants []any
	for _, e := range conditions {
		if e != nil {
			constants = append(constants, b.formula(e).Constants...)
		}
	}
	if l.limit != nil {
		constants = append(constants, int64(l.limit.Max/policy.Unit))
	}
	pool := []any{int64(1), someID, []any{someID}, int64(1_000_000)}
	for _, v := range around(constants) {
		if text, _ := v.(string); value.Visible(text) == text {
			pool = append(pool, v)
		}
	}
	return pool
}

func (b *builder) draw(pool []any, draw int) any {
	if draw == 0 {
		return pool[0]
	}
	return pool[b.random.IntN(len(pool))]
}

// nameRecords gives the arguments that name records an id, or a list of one.
func (b *builder) nameRecords(w world, t *policy.Tool, draw int) {
	ids := []*expr.Expr{}
	for _, n := range t.Needs {
		ids = append(ids, n.ID)
	}
	for _, r := range t.Reads {
		ids = append(ids, r.ID)
	}
	for _, e := range ids {
		for _, input := range e.Inputs {
			s := setting{path: append([]string{"args"}, input...), value: someID}
			if draw%4 == 3 {
				s.value = []any{someID}
			}
			w.set(s)
		}
	}
}

// follow applies what a lead asks for.
func (b *builder) follow(w world, t *policy.Tool, l *lead, try int) {
	put := func(e *expr.Expr, v any) {
		if e != nil && len(e.Inputs) == 1 {
			w.set(setting{path: append([]string{"args"}, e.Inputs[0]...), value: v})
		}
	}
	switch {
	case l.destination != "":
		put(b.before.Destination, l.destination)
	case t.Allow != nil && !goesTo(t, w):
		put(t.Destination, t.Allow[0])
	}
	if _, given := w["args"].(map[string]any)[l.field]; l.field != "" && !given {
		w.set(setting{path: []string{"args", l.field}, value: "other"})
	}
	if l.limit != nil && try < 4 { // one call past the limit, or else two that are past it together
		put(l.limit.Sum, int64(l.limit.Max/policy.Unit)/int64(1+try/2)+1)
	}
}

func goesTo(t *policy.Tool, w world) bool {
	destination, _ := t.Destination.Value(w.scope())
	text, _ := value.Text(destination)
	return slices.Contains(t.Allow, text)
}

// sends reports whether the operation's own conditions let a call through, once people have agreed.
func (b *builder) sends(tool, t *policy.Tool, w world) bool {
	for _, op := range tool.Cases {
		if op == t {
			break
		}
		if w.outcome(op.When) != fails {
			return false
		}
	}
	hasNoID := func(n *policy.Need) bool {
		_, err := n.ID.Value(w.scope())
		return err != nil && w.outcome(n.When) != fails
	}
	exceeds := func(l policy.Limit) bool {
		if l.Sum == nil {
			return false
		}
		v, _ := l.Sum.Value(w.scope())
		amount, isNumber := policy.Amount(v)
		return !isNumber || amount <= 0 || amount > l.Max
	}
	return w.outcome(t.When) == holds && meets(t, w) && w.outcome(t.Confirm) != errs && w.outcome(t.ApproveWhen) != errs &&
		!slices.ContainsFunc(t.Needs, hasNoID) && !slices.ContainsFunc(t.Limits, exceeds)
}

func meets(t *policy.Tool, w world) bool {
	return !slices.ContainsFunc(t.Require, func(r policy.Requirement) bool { return w.outcome(r.Rule) != holds })
}

// stopsMore reports whether an old operation's conditions plainly stop a call that the new one's let through.
func stopsMore(before, after *policy.Tool, w world) bool {
	confirms := func(t *policy.Tool) bool { return t.Confirm != nil && w.outcome(t.Confirm) == holds }
	approves := func(t *policy.Tool) bool { return t.ApproveBy != "" && w.outcome(t.ApproveWhen) == holds }
	breaks := slices.ContainsFunc(before.Require, func(r policy.Requirement) bool { return w.outcome(r.Rule) == fails })
	return breaks || confirms(before) && !confirms(after) || approves(before) && !approves(after)
}
