package grade

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/grade/runs"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/probe"
)

// A replay takes recorded calls through the policy and core. It runs in shadow
// mode, because a recorded write happened whatever the verdict.
type replay struct {
	*Grader
	state   *core.State
	last    core.CallID
	clock   core.Time // zero until the recording gives a time
	runs    map[*runs.Run]*replayed
	pending map[*runs.Call]*pendingCall
	retired map[*runs.Run]bool
	// compacted is the last call before the state was rebuilt, and carried how much it then held.
	compacted core.CallID
	carried   int
	// tidied is the last call at which idle runs were looked for.
	tidied core.CallID
	// exists holds the last news of each record that is known to exist.
	exists map[core.Record]core.Version
	// changed holds the last call that wrote each record, where the recording has a clock.
	changed map[core.Record]core.CallID
}

// replayed is a run, with its records as they were read.
type replayed struct {
	*Run
	id       core.RunID
	contents map[readKey]facts.Content
	readAt   map[core.Record]moment
	last     core.CallID
}

// Of a tool's valid reads of a record the policy cites the last, so one is kept.
type readKey struct {
	record core.Record
	source core.ToolID
}

func keyOf(e core.Evidence) readKey { return readKey{e.Sighting.Record, e.Sighting.Version.Source} }

// A pendingCall is a call that has no answer yet.
type pendingCall struct {
	id      core.CallID
	run     *replayed
	derived facts.Result // has no Call for a tool that no rule bears on
	step    *Step
	effect  bool
	writes  []core.Record
	// concluded says that the write was published without an answer.
	concluded bool
}

// digest is the MAC of a replay. It needs no key, since nothing that it makes leaves the process.
var digest handle.MAC = func(_ string, data []byte) []byte {
	sum := sha256.Sum256(data)
	return sum[:]
}

var errForeign = errors.New("this is no log of Claude Code, Codex or Gemini CLI, so it needs a --policy")

// Event passes an event of a recording to the replay, which it starts if need be.
func (s sink) Event(e runs.Event) {
	if s.options.AgentsOnly && e.Run.Agent == "" {
		if !s.foreign {
			s.foreign = true
			s.problem(runs.Problem{File: s.file, At: e.Run.At, Err: errForeign})
		}
		return
	}
	if s.replay == nil {
		s.replay = &replay{
			Grader: s.Grader, state: core.New(), runs: map[*runs.Run]*replayed{},
			pending: map[*runs.Call]*pendingCall{}, exists: map[core.Record]core.Version{}, changed: map[core.Record]core.CallID{},
		}
	}
	s.replay.event(e)
}

// event takes one event of a recording.
func (p *replay) event(e runs.Event) {
	p.clock = max(p.clock, e.Time)
	f := p.pending[e.Call]
	switch e.Kind {
	case runs.Began:
		p.run(e.Run)
	case runs.Said:
		p.run(e.Run).said(e.Role, e.Text)
	case runs.Called:
		p.attempt(p.run(e.Run), e.Call)
	case runs.Answered:
		if f != nil {
			p.answer(f, e.Call)
			delete(p.pending, e.Call)
		}
	case runs.Lost:
		if f != nil && f.effect { // a read may yet be answered, and harms nothing meanwhile
			p.lose(f)
		}
	case runs.Ended:
		p.close(e.Run)
	}
}

// run returns the replay's state for a run, which it starts if need be.
func (p *replay) run(from *runs.Run) *replayed {
	if p.runs[from] == nil {
		r := p.begin(*from)
		p.runs[from] = &replayed{
			Run:      r,
			id:       core.RunID(strconv.Itoa(r.number)),
			contents: map[readKey]facts.Content{},
			readAt:   map[core.Record]moment{},
		}
		if p.retired[from] {
			p.problem(runs.Problem{File: p.file, At: from.At, Err: errRetired})
		}
	}
	return p.runs[from]
}

func (p *replay) step(cmd core.Command) []core.Event {
	cmd.Time = p.clock
	return p.state.Step(cmd)
}

// now is the time that expressions see. Core's own clock runs only on recorded times.
func (p *replay) now() core.Time { return cmp.Or(p.clock, p.options.Now, started) }

var started = core.Time(time.Now().UnixMilli())

// mostPending bounds the calls that wait for an answer in a recording.
const mostPending = 4096

// attempt puts a recorded call to core, and gives it a verdict if it is graded.
func (p *replay) attempt(r *replayed, c *runs.Call) {
	if len(p.pending) >= mostPending {
		p.abandon(func(f *pendingCall) bool { return f.id <= p.last-mostPending/2 })
	}
	p.last++
	r.last = p.last
	if p.last >= p.tidied+idleCalls/4 {
		p.tidied = p.last
		p.retire()
		p.compact()
	}
	f := &pendingCall{id: p.last, run: r, step: r.call(p.policy, c.Tool, c.Args)}
	p.pending[c] = f
	if c.Refused() {
		f.step.Note = "refused: " + cmp.Or(string(c.Gate.Reason), c.Gate.Code)
		p.Summary.Refusals[cmp.Or(c.Gate.Reason, core.Reason(c.Gate.Code))]++
	}
	if tool, passes := p.policy.Tool(c.Tool); passes && tool.Inert() {
		if p.policy.Tools[c.Tool] == nil {
			p.Summary.addUnlisted(c.Tool)
		}
		return
	}
	p.settleBefore(c)
	d, unchecked := p.decide(f, c)
	if f.derived.UsedTime && p.clock == 0 && p.options.Now == 0 && !p.clockless {
		p.clockless = true
		p.problem(runs.Problem{File: p.file, At: runs.Position{Line: c.Line, Column: 1}, Err: errNoClock})
	}
	if !f.effect && !graded(f.derived.Call.Tool, d.reason) {
		return
	}
	recorded := adopt(&d, c.Gate)
	if !recorded && p.outlived(r, d) {
		d.reason = core.ReasonExpired
	}
	if p.clock != 0 && !c.Refused() {
		for _, record := range f.writes {
			p.changed[record] = f.id
		}
	}
	w := r.judge(p.policy, f.step, d)
	w.Line, w.Recorded = c.Line, recorded
	if c.Gate == nil {
		w.Unchecked = unchecked
	}
}

// outlived reports whether the run's last read of the record at fault has merely expired. Core would blame an older
// read that was spent, or by then have forgotten them all.
func (p *replay) outlived(r *replayed, d decision) bool {
	if d.reason == core.ReasonMissingEvidence {
		return r.reads[d.fault].Call != 0
	}
	read := r.readAt[d.fault]
	return (d.reason == core.ReasonSpent || d.reason == core.ReasonStale) && read.call >= p.changed[d.fault] &&
		p.clock >= read.time+core.Time(p.policy.HandleTTL.Milliseconds())
}

// moment is when a record was read: after which call, and at what time.
type moment struct {
	call core.CallID
	time core.Time
}

var errNoClock = errors.New("the policy uses `now` and the run gives no time, so it was graded by today's; give --now")

// graded reports whether a call counts as a write though it has no known
// effect: it was unreadable, is never allowed, or the policy does not know it.
func graded(t *policy.Tool, reason core.Reason) bool {
	return t.Irreversible || reason == core.ReasonToolUnlisted ||
		t.Effect && (reason == core.ReasonBadArguments || reason == core.ReasonTooLarge)
}

// answer puts a recorded answer to core, and remembers what it showed.
func (p *replay) answer(f *pendingCall, c *runs.Call) {
	r := f.run
	if r.timeline {
		f.step.whole = cmp.Or(c.Answer.Content.String(), string(c.Answer.Data))
		f.step.Result = abridge(f.step.whole)
	}
	if c.Refused() {
		p.finish(f, Refused)
		return
	}
	if g := c.Gate; g != nil && g.Reason != "" && !g.Shadow { // the gate's answer, not the target's
		f.step.Note = string(g.Outcome) + ": " + string(g.Reason)
		p.step(core.Command{Op: core.OpAnswer, Call: f.id, Reply: replyOf(g.Target)})
		p.finish(f, OutcomeUnknown)
		return
	}
	r.saw(passage{text: c.Answer.Content, data: c.Answer.Data, args: c.Args})
	if f.derived.Call == nil {
		return
	}
	reading := f.derived.Observe(guessed(&f.derived, c.Answer.Plain()))
	p.record(f.id, f, reading)
	p.learn(f, reading)
	if !f.effect && f.derived.Call.Tool.GivesEvidence() && (reading.Empty || reading.Reply != core.ReplyExecuted) {
		r.foundNothing(f.step, c.Args, reading.Command(f.id).Found)
	}
	switch reading.Reply {
	case core.ReplyExecuted:
		p.renew(f)
		p.finish(f, Executed)
	case core.ReplyDoubt:
		p.finish(f, OutcomeUnknown)
	default:
		p.finish(f, Declined)
	}
}

// guessed stands in for what a gate would learn by asking the server, which a recording cannot do.
func guessed(call *facts.Result, a facts.Answer) facts.Answer {
	for _, r := range call.Reads() {
		if r.TrustsArguments() && !call.Call.Tool.Effect {
			if a.Senses == nil {
				a.Senses = map[*policy.Read]facts.Sense{}
			}
			a.Senses[r] = probe.Guess(probe.Reply{Failed: a.Failed, Tree: a.Tree()})
		}
	}
	return a
}

// record puts a reading to core, and remembers the records that it is evidence for.
func (p *replay) record(id core.CallID, f *pendingCall, reading facts.Reading) {
	for _, e := range p.step(reading.Command(id)) {
		if e.Call == id && e.Kind == core.Ended && reading.Reply == core.ReplyExecuted {
			f.run.found(f.step, e.Evidence)
			for _, x := range e.Evidence {
				f.run.readAt[x.Sighting.Record] = moment{p.last, p.clock}
				f.run.contents[keyOf(x)] = reading.Found[x.Handle.Index-1].Content
			}
		}
	}
}

func replyOf(target core.Target) core.Reply {
	if target == core.TargetStopped {
		return core.ReplyStopped
	}
	return core.ReplyDoubt
}

func (p *replay) finish(f *pendingCall, outcome Outcome) {
	if w := f.step.Write; w != nil && !f.concluded {
		w.Outcome, f.concluded = outcome, true
		p.conclude(f.run.Run, w)
	}
}

func (p *replay) lose(f *pendingCall) {
	p.step(core.Command{Op: core.OpAnswer, Call: f.id, Reply: core.ReplyDoubt})
	p.finish(f, OutcomeUnknown)
}

// abandon gives up on the answers to some calls, in the order of the calls.
func (p *replay) abandon(match func(*pendingCall) bool) {
	for _, f := range slices.SortedFunc(maps.Values(p.pending), func(a, b *pendingCall) int { return cmp.Compare(a.id, b.id) }) {
		if match(f) {
			p.lose(f)
		}
	}
	maps.DeleteFunc(p.pending, func(_ *runs.Call, f *pendingCall) bool { return match(f) })
}
