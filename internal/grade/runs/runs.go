// Package runs reads recorded agent runs, in the formats that people keep them in, and turns them into one stream
// of events for a [Sink]. The grader and the drafts are the two sinks. It judges nothing.
//
// frame.go splits a file into JSON objects, and read.go passes each to the format that owns it. A format is one
// file, such as claude.go, that implements the interface in format.go. Whatever a format does not read goes through
// unread.go, so that a tool call is never dropped in silence.
package runs

import (
	"fmt"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/agent"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// Sink takes what a file holds.
type Sink interface {
	// Event takes the next event of a transcript or an MCP log.
	Event(Event)
	// Step takes the next step of a ledger.
	Step(trace.Step)
	// Reset says that what follows shares no records with what came before.
	Reset()
	// Skipped counts a part of the file that holds no call, and was not read.
	Skipped()
	// Problem takes a part of the file that could not be read.
	Problem(Problem)
}

// Position is a place in a file. Both count from 1, the column in bytes.
type Position struct{ Line, Column int }

// Problem says where and why something could not be graded.
type Problem struct {
	File string
	At   Position
	Err  error
}

func (p Problem) String() string {
	if p.At.Line == 0 {
		return fmt.Sprintf("%s: %v", p.File, p.Err)
	}
	return fmt.Sprintf("%s:%d:%d: %v", p.File, p.At.Line, p.At.Column, p.Err)
}

// Run is one task of one agent.
type Run struct {
	// Name is empty unless the recording gives one.
	Name string
	At   Position
	// Success is the benchmark's score, if there is one.
	Success *bool
	// Agent is the coding agent that wrote the log, if one did.
	Agent agent.Name
}

// Kind says what an Event is.
type Kind int

// The kinds of event.
const (
	Began    Kind = iota // a run that may stay empty
	Said                 // a message: Role, Text
	Called               // Call
	Answered             // Call, whose Answer is set
	Lost                 // Call: the agent went on without an answer
	Ended                // the run is over
)

// Event is one thing that happened in a run.
type Event struct {
	Kind Kind
	Run  *Run
	// Time is zero where the recording has no clock.
	Time core.Time
	Role string
	Text Text
	Call *Call
}

// Text is a message's content as JSON. Most is never looked at, so it is decoded on demand.
type Text []byte

func (t Text) String() string { return textOf(value.Raw(t)) }

// Call is a tool call. The reader looks ahead, so that Gate is known by the
// time the call is announced.
type Call struct {
	Tool core.ToolID
	Args value.Raw
	Line int
	// Principal and Person are empty unless the recording gives them.
	Principal, Person core.Principal
	// Answer is nil until there is one that says how the call ended.
	Answer *Answer
	// Gate is what a live gate said of the call, if the run had one.
	Gate *engine.Report

	run       *Run
	hooked    agent.Call
	announced bool
	decided   bool // nothing more is waited for
}

// Refused reports whether a live gate kept the call from its target.
func (c *Call) Refused() bool { return c.Gate != nil && c.Gate.Target == core.TargetNotSent }
