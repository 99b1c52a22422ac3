package core_test

import (
	"testing"

	"github.com/interlock-gate/interlock/core"
)

var agent = core.Origin{Run: "run", Principal: "agent", Person: "user", Tool: "pay"}

func TestHowMuchOfALimitIsUsed(t *testing.T) {
	s, limit := core.New(), core.Limit{Key: "payments", Amount: 3, Max: 10}
	facts := core.Facts{Terms: core.Terms{Effect: true, Ceiling: 10}, Limits: []core.Limit{limit}}
	s.Step(core.Command{Op: core.OpAttempt, Call: 1, Origin: agent, Facts: facts})
	if used := s.Used(agent.Run, limit); used != 3 {
		t.Errorf("%d is used", used)
	}
}

func TestACallersOwnCancelWithdrawsOnlyARequestThatHasAnAnswer(t *testing.T) {
	for isConfirmed, open := range map[bool]int{false: 1, true: 0} {
		s := core.New()
		facts := core.Facts{Confirm: true, Approve: "boss", Wait: 10, ApprovalTTL: 100, Terms: core.Terms{Effect: true, Ceiling: 10}}
		s.Step(core.Command{Op: core.OpAttempt, Call: 1, Origin: agent, Facts: facts})
		if isConfirmed {
			s.Step(core.Command{Op: core.OpConfirm, Call: 1, By: agent.Person})
		}
		s.Step(core.Command{Op: core.OpCancel, Call: 1, By: agent.Principal})
		if got := s.Requests(); len(got) != open {
			t.Errorf("confirmed: %t; the requests are %+v", isConfirmed, got)
		}
	}
}

func TestTheCallersPersonIsUnfitToApproveAfterAStepOfAnEarlierFormatToo(t *testing.T) {
	s := core.New()
	s.Step(core.Command{Op: core.OpStart, Earlier: true, Grants: []core.Grant{{Principal: agent.Person, Role: "boss"}}})
	if why := s.Unfit(&core.Request{Origin: agent, Approve: "boss"}, agent.Person); why != core.ReasonSamePerson {
		t.Errorf("got %q", why)
	}
}
