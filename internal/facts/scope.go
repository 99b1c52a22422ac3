package facts

import (
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/expr"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// scope gives expressions their variables. Claims and results are parsed only
// when an expression names them.
type scope struct {
	expr.Scope
	call     *Call
	now      core.Time
	usedTime bool
	// records holds each need's content by its name, once that is known. A waived one is nil.
	records map[string]any

	answer   Answer
	result   func() any
	item, id any
	cut      bool
}

func (c *Call) newScope(now core.Time, work int) *scope {
	s := &scope{call: c, now: now, records: map[string]any{}}
	s.Scope = expr.Scope{Variable: s.variable, Work: work}
	return s
}

// variable returns the value of a name in an expression. It reports false for a record that has not been read.
func (s *scope) variable(name string) (any, bool) {
	for _, n := range s.call.Tool.Needs {
		if n.Name == name {
			v, read := s.records[name]
			return v, read
		}
	}
	switch name {
	case "args":
		return s.call.args, true
	case "sql":
		return s.call.statementVariable(), true
	case "now":
		s.usedTime = true
		return time.UnixMilli(int64(s.now)).UTC(), true
	case "principal":
		return string(s.call.Origin.Principal), true
	case "person":
		return string(s.call.Origin.Person), true
	case "claims":
		parsed, _ := value.Parse(s.call.Request.Claims)
		claims, _ := parsed.(map[string]any)
		return claims, true
	case "result":
		return s.result(), true
	case "text":
		return s.answer.Text, true
	case "failed":
		return s.answer.Failed, true
	case "cut":
		return s.cut, true
	case "item":
		return s.item, true
	default:
		return s.id, true
	}
}

// arguments evaluates the arguments of a call that the gate makes itself.
func (s *scope) arguments(invoke *policy.Invoke) (value.Raw, Remark) {
	args := map[string]any{}
	for name, e := range invoke.Args {
		if v, present, err := e.Optional(&s.Scope); err != nil {
			return nil, unevaluable(core.ReasonBadArguments, e, err)
		} else if present {
			args[name] = v
		}
	}
	return value.Append(nil, args), Remark{}
}
