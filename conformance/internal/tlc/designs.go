package tlc

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/interlock-gate/interlock/tlaplus"
)

// Design is a change to the specification under which a property must fail.
type Design struct {
	Name      string `json:"name"`
	Invariant string `json:"invariant"`
	About     string `json:"about"`
	// Replaces is the rule in whose place the operator Name is put. Without
	// one the gate is as it is, and the design shows a limit of its promises.
	Replaces string `json:"replaces,omitzero"`

	config   string
	settings []string
}

func wrong(invariant, name, replaces, about, config string, settings ...string) Design {
	return Design{name, invariant, about, replaces, config, settings}
}

var oneRecord = []string{`Runs = {"r1"}`, `Records = {"A"}`}

// Designs returns the wrong designs of tlaplus/WrongDesigns.tla, and the windows.
func Designs() []Design {
	return []Design{
		wrong("OnlyShadowMarks", "FailsOpen", "Decide", "Every call is sent, with a note of why it should not have been.", "Shadow",
			"Hazards = {}"),
		wrong("EvidenceBeforeWrite", "TriedIsEnough", "CheckEvidence", "A read only has to have been tried.", "Evidence"),
		wrong("RightRecord", "BareHandle", "OfRecord", "A bare handle, bound to no id.", "Evidence"),
		wrong("SameRun", "AnyRun", "OfRun", "Handles travel between runs.", "Evidence"),
		wrong("SingleUse", "NeverSpent", "Spend", "A handle survives its write.", "Evidence", oneRecord...),
		wrong("NoStaleWrite", "IdOnly", "Usable", "A handle has an id but no version.", "Evidence", oneRecord...),
		wrong("NoStaleWrite", "OverlapCounts", "Undisturbed", "A read that overlaps a write counts.", "Evidence", oneRecord...),
		wrong("NoStaleWrite", "TwoWritesAtOnce", "Holding", "Two writes may run on a record at once.", "Evidence", oneRecord...),
		wrong("NoStaleWrite", "WriteInDoubt", "Holding", "A record in doubt may be written.", "Evidence", oneRecord...),
		wrong("NoStaleWrite", "RepeatOnOldRead", "Outdate", "A continuation overwrites a change that the gate has seen.", "Repeats"),
		wrong("RecheckedBeforeSent", "RecheckFailsOpen", "CheckNeed", "A recheck that fails lets the write through.", "Freshness"),
		wrong("ExpiredAdmitsNothing", "HandlesNeverExpire", "Usable", "A handle never expires.", "Expiry"),
		wrong("ExpiredAdmitsNothing", "DeclineRenews", "Expiry", "A declined write gives a handle with a whole new life.", "Expiry"),
		wrong("AtMostOnce", "RetriesGoThrough", "CheckDuplicate", "A retry is sent like any other call.", "Retries"),
		wrong("AtMostOnce", "LateIsTold", "Late", "A late answer counts as heard by its caller.", "Retries", `Hazards = {"break"}`),
		wrong("CheckedAtDispatch", "EntryOnly", "Verdict", "The checks run at entry only.", "Authority"),
		wrong("CheckedAtDispatch", "CompensationExempt", "CheckSwitches", "A compensation is sent during a halt.", "Switches",
			`Tools = {"pay_again"}`),
		wrong("ForbiddenStaysUnsent", "IrreversibleAllowed", "CheckAccess", "An irreversible tool may be called.", "Forbidden"),
		wrong("MaskedStaysUnsent", "MaskIgnored", "Masked", "A mask is recorded, and has no effect.", "Masking"),
		wrong("HaltEndsAll", "HaltAbortsNothing", "Halt", "A halt aborts nothing.", "Authority"),
		wrong("SecondPerson", "ConfirmationApproves", "Wanting", "A confirmation counts as approval.", "Confirmation"),
		wrong("SecondPerson", "OwnPersonApproves", "Unfit", "The person whom the agent acts for may approve its call.", "Dismissal"),
		wrong("ApprovalBinds", "ConsentOutlivesCancel", "Withdraw", "A cancelled call leaves its consent for another.", "Rejection"),
		wrong("RejectedStaysUnsent", "RejectionToldOnce", "Refusals", "Once the agent is told of a rejection, it may ask again.",
			"Rejection"),
		wrong("ApprovalBinds", "AnyDestination", "CheckDestination", "The destination may change after confirmation.",
			"Confirmation", "MaxCalls = 1"),
		wrong("ApprovalBinds", "AnyVersion", "Standing", "An approval outlasts the version that it was given for.", "Approval"),
		wrong("ExpiredConsentAdmitsNothing", "ApprovalsNeverExpire", "RequestFor", "A request never expires.", "Patience", "Hazards = {}"),
		wrong("RejectedStaysUnsent", "RejectionIgnored", "CheckConsent", "A rejection is recorded, and has no effect.", "Patience"),
		wrong("WithinLimits", "WindowForgetsDoubt", "StartWindows", "A call in doubt stops counting when a window has passed.", "Windows"),
		wrong("WithinLimits", "EditResetsLimit", "Used", "A limit that the policy rewords starts afresh.", "Quotas"),
		wrong("WithinLimits", "RunningIsFree", "Used", "Running calls are not counted.", "Limits"),
		wrong("WithinLimits", "UnknownIsFree", "Used", "Calls whose target is unknown are not counted.", "Limits"),
		wrong("WorkflowRespected", "TwoStepsAtOnce", "Stepping", "Two steps leave one state at once.", "Workflow"),
		wrong("WorkflowRespected", "StepForgotten", "Forgettable", "A step in doubt is forgotten once its records are free.", "Workflow"),
		wrong("ClaimsHold", "OnlySuccessCounts", "ReviewPrecedent", "A call that fails does not count as having come before.", "Claims"),
		wrong("RevokedRunsNothing", "RunningIgnored", "Dependants", "Revocation ignores running calls.", "Authority"),
		wrong("StoppedMeansStopped", "AbortedIsStopped", "Stop", "An aborted call is recorded as stopped.", "Authority"),
		wrong("LateIsNeverSuccess", "LateIsSuccess", "Late", "A late answer turns a timeout into success.", "Doubt"),
		wrong("CompensationHonest", "SilenceIsDone", "ResultOf", "An unanswered compensation counts as done.", "Compensation"),
		wrong("CompensationHonest", "EachCompensated", "Disown", "A call and its continuation can each be compensated.", "Continuation"),
		wrong("RewrittenNeedsForce", "ForceNotNeeded", "Obstacle", "A compensation never needs force.", "Rewriting"),
		wrong("RewrittenNeedsForce", "OutsideEditUnnoticed", "Notice", "Only a write through the gate calls for force.", "Rewriting"),
		wrong("EveryAttemptRecorded", "SilentRefusal", "Refuse", "A refusal leaves no event.", "Evidence"),
		wrong("MaskingRecorded", "SilentMask", "Tally", "A tool vanishes silently.", "Masking"),
		wrong("LoggedBeforeSent", "SendFirst", "Order", "Send, then append, with a crash between.", "Masking"),
		wrong("CarefulAgentAdmitted", "WrittenOnce", "Undisturbed", "A record takes one write, and no read of it counts again.", "Expiry"),
		wrong(liveness, "NoCeiling", "Overdue", "A running call has no ceiling.", "Liveness", "MaxCalls = 1"),

		wrong("NoLostUpdate", "OutsideWriterWindow", "", "Without if_match, a change made outside after the recheck is overwritten.",
			"Freshness", `Tools = {"get", "put_checked"}`),
		wrong("WorkflowRespected", "BotchedStep", "",
			"A step that takes place but answers with an error, outside in_doubt_if, lets the run take another.",
			"Workflow", `Hazards = {"botched_step"}`, "MaxTime = 0"),
	}
}

// Refutation is a design with TLC's counterexample.
type Refutation struct {
	Design `json:",embed"`
	TLA    string   `json:"tla,omitzero"`
	Bounds string   `json:"bounds"`
	States int      `json:"states"`
	Steps  []string `json:"steps"`
	Story  Story    `json:"-"`
}

// unmirrored saves the cost of the refinement where it is not checked.
const unmirrored = "\nCONSTANT Mirror <- Unmirrored"

// load returns the design's configuration, whose search ends at the first counterexample.
func (d Design) load() (Config, error) {
	c, err := Load(d.config)
	c.long = false
	return c.with(d.settings...), err
}

// Refute fails unless TLC finds a counterexample to the design's invariant.
func (d Design) Refute(ctx context.Context, runner *tlaplus.Runner) (Refutation, error) {
	r := Refutation{Design: d}
	c, err := d.load()
	if err != nil {
		return r, err
	}
	var override string
	if d.Replaces != "" {
		override = "CONSTANT " + d.Replaces + " <- " + d.Name
		r.TLA, err = Definition(d.Name)
		if err != nil {
			return r, err
		}
	}
	o, err := Run(ctx, runner, c.job("WrongDesigns", []string{d.Invariant}, override+unmirrored), new(watch).take)
	if err != nil {
		return r, fmt.Errorf("%s: %w", d.Name, err)
	}
	if o.Violated == "" { // it is the only property, so no other can have failed
		return r, fmt.Errorf("%s: TLC finds no counterexample to %s", d.Name, d.Invariant)
	}
	r.Story, err = retell(o.Log)
	r.Bounds = c.Bounds()
	r.States = o.States
	r.Steps = r.Story.Lines()
	return r, err
}

// Falsify makes the design's mistake in the proved protocol too, whose changed text
// it is given. It fails unless TLC finds a behaviour of that text which breaks the promise.
func (d Design) Falsify(ctx context.Context, runner *tlaplus.Runner, protocol, promise string) error {
	c, err := d.load()
	if err != nil {
		return err
	}
	job := c.job("Falsified", []string{"Promise"}, "CONSTANT "+d.Replaces+" <- "+d.Name)
	job.Config = strings.Replace(job.Config, "SPECIFICATION Spec", "SPECIFICATION BothWrong", 1)
	job.Generated = map[string]string{
		"Protocol.tla":  protocol,
		"Falsified.tla": "---- MODULE Falsified ----\nEXTENDS WrongDesigns\nPromise == " + promise + "\n====\n",
	}
	o, err := Run(ctx, runner, job, new(watch).take)
	if err == nil && o.Violated == "" {
		err = errors.New("TLC finds no counterexample to " + promise)
	}
	if err != nil {
		return fmt.Errorf("%s, in the protocol: %w", d.Name, err)
	}
	return nil
}

// WindowCloses fails unless NoLostUpdate holds where every write has if_match.
func WindowCloses(ctx context.Context, runner *tlaplus.Runner) (Search, error) {
	c, err := Load("Freshness")
	if err != nil {
		return Search{}, err
	}
	c.long = false
	c = c.with(`Tools = {"get", "put_if"}`, `Wanted = {"a conditional write lands"}`)
	s, err := c.search(ctx, runner, c.job("Refinement", []string{"NoLostUpdate", refines}, ""), nil)
	s.Name = "WindowClosed"
	s.About = "With if_match, no change made outside is overwritten."
	s.Properties = []string{"NoLostUpdate", refines}
	return s, err
}

// RefusingEverythingFails fails if a gate that refuses every call would meet the witnesses of a configuration.
func RefusingEverythingFails(ctx context.Context, runner *tlaplus.Runner) error {
	c, err := Load("Evidence")
	if err != nil {
		return err
	}
	c.long = false
	_, err = c.search(ctx, runner, c.job("WrongDesigns", []string{"EveryAttemptRecorded"}, "CONSTANT Verdict <- RefuseEverything"), nil)
	switch {
	case err == nil:
		return errors.New("a gate that refuses everything passes")
	case strings.Contains(err.Error(), "never happens"):
		return nil
	}
	return err
}
