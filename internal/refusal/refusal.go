// Package refusal tells a model why its call did not run, and what to do next. The engine asks it for the text of
// each refusal, and docs/refusals.md lists them all. Advice to try again also says when to stop, so that no model
// goes round in a loop.
package refusal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/expr"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// Unknown is said of a write whose target may have acted.
const Unknown = "It is unknown whether the write took effect. Do not assume either way; tell the user."

// Unproved is said of a write that was answered with an error, unless that is known to mean that nothing happened.
const Unproved = "This error leaves it unproved that nothing happened. Unless it says so itself, check before you try again."

const onPurpose = " Only if the user wants it done a second time, make the call once more."

// Replayed is said beside the result that a duplicate gets.
func Replayed(first core.CallID) string {
	return fmt.Sprintf("This is the result of your identical call %s. Nothing was sent again.", first) + onPurpose
}

// Ended is said to a duplicate that cannot be given the first call's result. text is that result's, if it is at hand.
func Ended(first core.CallID, executed bool, text string) string {
	said := fmt.Sprintf("Your identical call %s has ended, and may have taken effect. Nothing was sent again.", first)
	if executed {
		said = fmt.Sprintf("Your identical call %s has taken effect. Nothing was sent again.", first)
	}
	if text != "" {
		return fmt.Sprintf("%s%s Its result was:\n%.8000s", said, onPurpose, text)
	}
	return said + onPurpose
}

// Missing is a record for which a call lacks evidence.
type Missing struct {
	Record   core.RecordKind `json:"record"`
	ID       core.RecordID   `json:"id"`
	ReadWith []core.ToolID   `json:"read_with"`
}

// Lacking lists what to read before trying again, the record at fault first.
func Lacking(r *facts.Result, e core.Event) (missing []Missing) {
	for _, b := range unread(r, e) {
		m := Missing{Record: b.Record.Kind, ID: b.Name.Shown()}
		for _, reader := range readers(r, b) {
			if !slices.Contains(m.ReadWith, reader.Name) {
				m.ReadWith = append(m.ReadWith, reader.Name)
			}
		}
		missing = append(missing, m)
	}
	return missing
}

// unread lists the records that must be read before the call can pass, the one at fault first.
func unread(r *facts.Result, e core.Event) (all []facts.Bound) {
	i := slices.IndexFunc(r.Bound, func(b facts.Bound) bool { return b.Record == e.Record })
	if i < 0 || e.Reason == core.ReasonRecordBusy || e.Reason == core.ReasonRecordInDoubt || r.Repeats != 0 {
		return nil
	}
	all = []facts.Bound{r.Bound[i]}
	for _, b := range r.Bound {
		if !b.Cited() && !b.Need.MayCreate && !slices.ContainsFunc(all, func(other facts.Bound) bool { return other.Record == b.Record }) {
			all = append(all, b)
		}
	}
	return all
}

// readers returns the tools that can give evidence for a record. It leaves out those that may show less of it than
// its recheck does.
func readers(r *facts.Result, b facts.Bound) []*policy.Tool {
	kind, recheck := b.Record.Kind, b.Need.Recheck
	return slices.DeleteFunc(slices.Clone(r.Call.Policy.Readers(kind)), func(t *policy.Tool) bool {
		return recheck != nil && t.Source(kind) != recheck.Reader.Source(kind)
	})
}

// HowToRead names the tools that give evidence for a kind, each with the arguments on which it does.
// Those that only come across such records are left out, if there is a read for it.
func HowToRead(readers []*policy.Tool, kind core.RecordKind) string {
	var ways []string
	incidental := func(t *policy.Tool) bool { return t.ReadOf(kind).Find != nil }
	if own := slices.DeleteFunc(slices.Clone(readers), incidental); len(own) > 0 {
		readers = own
	}
	for _, t := range readers {
		way := string(t.Name)
		if t.SQL != "" {
			ways = append(ways, way+" (a SELECT of one table, with its key)")
			continue
		}
		for _, when := range []*expr.Expr{t.When, t.ReadOf(kind).When} {
			if when != nil {
				way += fmt.Sprintf(" (%s)", when.Condition())
			}
		}
		ways = append(ways, way)
	}
	return strings.Join(ways, " or ")
}

// Particulars says what in the call gave rise to a reason, if anything did. It may quote data.
func Particulars(r *facts.Result, reason core.Reason) string {
	for _, remark := range r.Remarks {
		if remark.Reason == reason && remark.Error != "" {
			return fmt.Sprintf("%s (The rule could not be evaluated: %s.)", remark.Text, remark.Error)
		}
		if remark.Reason == reason {
			return remark.Text
		}
	}
	return ""
}

// Explain returns the text for the event that refused a call or cut it short.
func Explain(r *facts.Result, e core.Event, stage core.Stage) string {
	if r.Repeats != 0 && e.Reason == core.ReasonRecheckFailed { // no new read can help a continuation
		e.Reason, e.Related = core.ReasonRecordInDoubt, r.Repeats
	}
	text := cmp.Or(explainEvidence(r, e), explainDoubt(r, e), explainCheck(r, e, stage), explainWait(e))
	switch {
	case e.Target == core.TargetNotSent:
		return text
	case r.Effect():
		return text + " " + Unknown
	default:
		return text + " The target gave no result."
	}
}

// explainEvidence words the refusals that are about a read. It returns "" for any other reason.
func explainEvidence(r *facts.Result, e core.Event) string {
	p := r.Call.Policy
	tool := value.Word(r.Call.Origin.Tool)
	record := "a record"
	if i := slices.IndexFunc(r.Bound, func(b facts.Bound) bool { return b.Record == e.Record }); i >= 0 {
		record = fmt.Sprintf("%s %s", e.Record.Kind, value.Word(r.Bound[i].Name.Shown()))
	}
	var next []string
	for _, b := range unread(r, e) {
		switch s := r.Call.Statement; {
		case len(next) == 5:
		case s != nil && b.Need.Write:
			next = append(next, fmt.Sprintf("%s with `%s`", b.Need.Recheck.Tool, s.Table.Select(b.Name.Spelled)))
		default:
			next = append(next, fmt.Sprintf("%s for %s", HowToRead(readers(r, b), b.Record.Kind), value.Word(b.Name.Shown())))
		}
	}
	read := fmt.Sprintf("Call %s and pass its handle in %q.", strings.Join(next, ", and "), p.EvidenceArg)
	if next == nil {
		read = "Repeat the call."
	} else if r.Call.Receipts() {
		read = fmt.Sprintf("Call %s, then try again.", strings.Join(next, ", and "))
	}
	const stopThen = " If this happens again, stop and tell the user."
	const onlyOnce = " If you have, and it answered with another id, use that id here. If it found nothing, stop and tell the user."
	difference := Particulars(r, core.ReasonStale)
	if difference != "" && !strings.HasSuffix(difference, "\n") {
		difference += " "
	}
	switch e.Reason {
	case core.ReasonMissingEvidence:
		if e.Record.Kind == "" { // there is a read, but of too little
			return Particulars(r, e.Reason)
		}
		return fmt.Sprintf("%s needs evidence for %s. %s", tool, record, read+onlyOnce)
	case core.ReasonWrongRecord:
		return fmt.Sprintf("%s rests on %s, but the evidence is for another record. Check which one is meant. %s",
			tool, record, read+onlyOnce)
	case core.ReasonRunClosed:
		return "The run that the handle was issued to has been closed, and its handles went with it. " + read
	case core.ReasonReported:
		return fmt.Sprintf("Your read of %s was reported by your own harness, and %s needs one that the gate made. %s", record, tool, read)
	case core.ReasonUnknownHandle:
		return "A handle is not one that the gate issued; copy handles exactly. " + read
	case core.ReasonOtherRun:
		return "The handle was issued to another run. " + read
	case core.ReasonSpent:
		if difference != "" { // an earlier read was spent, but the latest went stale
			return fmt.Sprintf("Your read of %s is out of date. %s", record, difference+read)
		}
		return fmt.Sprintf("Your own earlier write used up your read of %s. %s", record, read)
	case core.ReasonStale:
		return fmt.Sprintf("Your read of %s is out of date: it has been written or has changed since. %s", record, difference+read)
	case core.ReasonExpired:
		if e.Record.Kind == "" {
			return "The confirmation or approval that the call rested on no longer stands. " + read
		}
		return fmt.Sprintf("Your read of %s has expired. %s", record, read)
	case core.ReasonRecheckFailed:
		if difference != "" {
			return fmt.Sprintf("The gate read %s again, and it is not as you were shown it. %s", record, difference+read)
		}
		if lacking := unread(r, e); lacking != nil && lacking[0].Need.Recheck != nil && lacking[0].Need.Recheck.Else != "" {
			read = lacking[0].Need.Recheck.Else + " " + read
		}
		return fmt.Sprintf("The gate read %s again and could not confirm that it is unchanged. %s", record, read+stopThen)
	case core.ReasonRecordBusy:
		return fmt.Sprintf("Call %s is writing %s. Wait for it, then read again.", e.Related, record)
	case core.ReasonRecordInDoubt:
		return fmt.Sprintf(
			"It is unknown whether an earlier write, call %s, took effect. Do not work around this. Its late answer settles it, "+
				"or an operator does with `interlock settle %[1]s --target executed|stopped --note TEXT`.", e.Related)
	}
	return ""
}

// explainDoubt speaks of a call that waits for a person because the gate doubts its evidence.
func explainDoubt(r *facts.Result, e core.Event) string {
	if s := r.Call.Statement; s != nil && s.Why != "" && e.Reason == core.ReasonConfirmation {
		return s.Why + " A change to rows that you have read and name by their key needs nobody. For this statement, " + explainWait(e)
	}
	doubt := Particulars(r, core.ReasonConfirmation)
	if doubt == "" || e.Reason != core.ReasonConfirmation {
		return ""
	}
	return doubt + " If another read can settle that, make it and try again. Otherwise " + explainWait(e)
}

// explainCheck words the refusals that come from the policy or from an operator. It returns "" for any other reason.
func explainCheck(r *facts.Result, e core.Event, stage core.Stage) string {
	c := r.Call
	tool := value.Word(c.Origin.Tool)
	if remark := Particulars(r, e.Reason); remark != "" {
		return fmt.Sprintf("%s was refused: %s", tool, remark)
	}
	switch e.Reason {
	case core.ReasonHalted:
		return "An operator has halted the gate. Stop, and tell the user."
	case core.ReasonToolUnlisted:
		return fmt.Sprintf("The policy does not list %s. Use the tools that are listed.", tool)
	case core.ReasonOperationUnlisted:
		var allowed []string
		for _, op := range c.Tool.Cases {
			allowed = append(allowed, "`"+op.When.Source+"`")
		}
		return fmt.Sprintf("The policy does not list this use of %s. It lists: %s.", tool, strings.Join(allowed, "; "))
	case core.ReasonDuplicate:
		return fmt.Sprintf("Your identical call %s is still running, so this one was not sent. Wait for its result.", e.Related)
	case core.ReasonToolDisabled, core.ReasonDisabled:
		if len(r.Rechecks) > 0 && e.Target == core.TargetNotSent {
			return fmt.Sprintf("An operator has disabled %s, or the read that the gate makes before it. Do not retry.",
				value.Word(c.Tool.ID()))
		}
		return fmt.Sprintf("An operator has disabled %s. Do not retry.", value.Word(cmp.Or(c.Tool.ID(), c.Origin.Tool)))
	case core.ReasonToolMasked:
		return fmt.Sprintf("%s found nothing too many times in a row, and was taken from this run. Ask the user for better information.",
			tool)
	case core.ReasonIrreversible:
		return fmt.Sprintf("%s cannot be undone, so no agent may call it. Leave it to a person.", tool)
	case core.ReasonRoleMissing:
		roles := slices.DeleteFunc([]string{fmt.Sprint(c.Tool.Roles), fmt.Sprint(c.Tool.CaseRoles)},
			func(list string) bool { return list == "[]" })
		return fmt.Sprintf("%s needs one of the roles %s, which %s does not hold. Do not retry.",
			tool, strings.Join(roles, " and one of "), value.Word(e.Origin.Principal))
	case core.ReasonRevoked:
		return fmt.Sprintf("An operator revoked the role that %s needs. Do not retry.", tool)
	case core.ReasonDestinationChanged:
		return "The destination is no longer the one that was shown for confirmation. Repeat the call to ask anew."
	case core.ReasonDefinitionChanged:
		return fmt.Sprintf("The server's definition of %s is not the pinned one. An operator must review it and update the policy.", tool)
	case core.ReasonRequirementFailed:
		return fmt.Sprintf("A requirement of %s could not be evaluated. Read its records again; if that does not help, tell the user.",
			tool)
	case core.ReasonLimitReached:
		var limits []string
		for _, l := range c.Tool.Limits {
			limits = append(limits, l.Words)
		}
		return fmt.Sprintf("%s would pass its limit of %s. Do not split the call; tell the user.", tool, strings.Join(limits, ", or of "))
	case core.ReasonWorkflow:
		return explainWorkflow(c, e, stage)
	}
	return ""
}

// explainWorkflow says which steps the run can take now.
func explainWorkflow(c *facts.Call, e core.Event, stage core.Stage) string {
	if e.Related != 0 {
		return fmt.Sprintf("The step of call %s is running or in doubt. The run takes no other until that is answered or settled.",
			e.Related)
	}
	w := c.Policy.Workflow
	plain, reported := strings.CutSuffix(string(stage), facts.ReportedStage)
	stage = core.Stage(plain)
	if reported && !c.Request.Reported {
		return "The run reached its state by a call that your own harness reported, " +
			"which a call that the gate sends cannot rest on. Start a new run."
	}
	var open []string
	for _, s := range w.Steps {
		if s.From == w.State(stage) {
			open = append(open, string(s.Tool))
		}
	}
	if c.Tool.NotAfter != nil && (c.Tool.Steps == nil || slices.Contains(open, string(c.Tool.ID()))) {
		var barring []string
		for _, tool := range c.Tool.NotAfter {
			barring = append(barring, value.Word(tool))
		}
		return fmt.Sprintf("%s never runs after %s in one run, even if that call failed, found nothing or is still running. Tell the user.",
			value.Word(c.Tool.ID()), strings.Join(barring, " or "))
	}
	return fmt.Sprintf("%s cannot run in the state %s. The steps from here are: %s.",
		value.Word(c.Tool.ID()), value.Word(w.State(stage)), cmp.Or(strings.Join(open, ", "), "none"))
}

// explainWait words all the other reasons: people, time and faults.
func explainWait(e core.Event) string {
	switch e.Reason {
	case core.ReasonConfirmation:
		return fmt.Sprintf("%s must confirm this first, with `interlock confirm %s`. Nothing has run. Repeat the same call afterwards.",
			value.Word(e.Origin.Person), e.Call)
	case core.ReasonApproval:
		return fmt.Sprintf("A second person must approve this first, with `interlock approve %s`. Nothing has run. "+
			"Repeat the same call afterwards.", e.Call)
	case core.ReasonRejected:
		return "A person rejected this call. Do not repeat it; tell the user."
	case core.ReasonCancelled:
		return "The call was cancelled."
	case core.ReasonCallerLeft:
		return "The caller left before the call ended."
	case core.ReasonCeiling:
		return "The target did not answer in time."
	case core.ReasonLedger:
		return "The gate cannot write its ledger, and sends nothing until it can. Tell the user."
	case core.ReasonUpstream:
		return "The tool's server cannot be reached. Try again later."
	case core.ReasonTooLarge:
		return "The message is larger than the gate's limit of 64 MiB."
	case core.ReasonOverloaded:
		return "The gate is too busy for this call. Try again later."
	default:
		return "The request is malformed. Correct it and try again."
	}
}
