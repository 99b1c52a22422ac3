package broken

import "github.com/interlock-gate/interlock/conformance/internal/mutant"

func gate(invariant, mistake string, edits ...mutant.Edit) Gate {
	return Gate{Invariant: invariant, Mistake: mistake, edits: edits}
}

func edit(file, old, changed string) mutant.Edit {
	return mutant.Edit{File: file, Old: old, New: changed}
}

// These make a condition hold, make it fail, or leave a statement out.
const (
	always = "($old || $on)"
	never  = "($old && !$on)"
	skip   = "if !$on { $old }"
)

var gates = []Gate{
	gate("EvidenceBeforeWrite", "A forged handle is as good as a read.",
		edit("core/admission.go", "s.checkEvidence(c, f, found); v.fails()", "$old && !($on && f.Forged)"),
		edit("spec/admission.go", "m.checkEvidence(c, f, found)", "map[bool]check{false: $old}[$on && f.Forged]")),
	gate("RightRecord", "A handle is bound to no id.",
		edit("core/evidence.go", "h.Evidence.Sighting.Record == record", always),
		edit("core/evidence.go", "h.attests(c, n.Record)", "$old && !($on && f.Receipts && h.Evidence.Sighting.Record != n.Record)"),
		edit("spec/evidence.go", "h.Evidence.Sighting.Record == need.Record", "($old || $on && !f.Receipts)")),
	gate("SameRun", "Handles travel between runs.",
		edit("core/evidence.go", "h.Run == c.Origin.Run", always),
		edit("core/evidence.go", "h.attests(c, n.Record)", "$old && !($on && f.Receipts && h.Run != c.Origin.Run)"),
		edit("spec/evidence.go", "h.Run == c.Origin.Run", "($old || $on && !f.Receipts)")),
	gate("SingleUse", "A handle survives its write.",
		edit("core/evidence.go", "s.usable(c, f, h, s.now)", "($old || $on && n.Write && h.status() == StatusSpent && s.now < h.Expires)"),
		edit("spec/evidence.go", "m.usable(c, h)", "($old || $on && need.Write && h.Status == core.StatusSpent && m.s.Now < h.Expires)")),
	gate("NoStaleWrite", "A read that overlaps a write counts.",
		edit("core/freshness.go", "!c.crossed[x.Record]", always),
		edit("spec/evidence.go", "!slices.Contains(c.Crossed, x.Record)", always)),
	gate("NoStaleWrite", "A read of another version voids no handle.",
		edit("core/freshness.go", "k.version.disagrees(x.Version)", never),
		edit("spec/evidence.go", "disagrees(x, found)", never)),
	gate("NoStaleWrite", "A record in doubt may be written.",
		edit("core/freshness.go", "w.holding()", "($old && (w.Live() || !$on))"),
		edit("spec/evidence.go", "holding(w)", "($old && (live(w) || !$on))"),
		edit("spec/control.go", "holding(w)", "($old && (live(w) || !$on))")),
	gate("CheckedAtDispatch", "Requirements are checked at entry only.",
		edit("core/admission.go", "f.Unmet", `($old && (c.Phase == "" || !$on))`),
		edit("spec/admission.go", "f.Unmet", `($old && (c.Phase == "" || !$on))`)),
	gate("SecondPerson", "The caller may approve its own call.",
		edit("core/approval.go", "who == o.Principal", never),
		edit("spec/consent.go", "who == o.Principal", never)),
	gate("ApprovalBinds", "The destination may change after confirmation.",
		edit("core/approval.go", "r.Destination != f.Terms.Destination", never),
		edit("spec/consent.go", "r.Destination != f.Terms.Destination", never)),
	gate("WithinLimits", "A call whose target is unknown is not counted.",
		edit("core/limits.go", "c.Target == TargetStopped", "($old || $on && c.Target == TargetUnknown)"),
		edit("spec/authority.go", "c.Target == core.TargetStopped", "($old || $on && c.Target == core.TargetUnknown)")),
	gate("WorkflowRespected", "Two steps leave one state at once.",
		edit("core/workflow.go", "w != nil && f.Terms.Effect", never),
		edit("spec/authority.go", "len(pending) > 0", never)),
	gate("RevokedRunsNothing", "Revocation ignores running calls.",
		edit("core/revocation.go", "!cmd.LetFinish", never),
		edit("spec/control.go", "cmd.LetFinish", always)),
	gate("StoppedMeansStopped", "An aborted call is recorded as stopped.",
		edit("core/ending.go", "s.end(c, TargetUnknown,", "s.end(c, $or(TargetStopped, TargetUnknown),"),
		edit("spec/ending.go", "m.end(c, outcome, core.TargetUnknown,", "m.end(c, outcome, $or(core.TargetStopped, core.TargetUnknown),")),
	gate("LateIsNeverSuccess", "A late answer turns a timeout into success.",
		edit("core/ending.go", "case c.Phase == PhaseRunning:",
			"case c.Phase == PhaseRunning || $on && c.InDoubt() && cmd.Reply == ReplyExecuted && cmd.Found == nil:"),
		edit("spec/ending.go", "case c.Phase == core.PhaseRunning:",
			"case c.Phase == core.PhaseRunning || $on && inDoubt(c) && cmd.Reply == core.ReplyExecuted && cmd.Found == nil:")),
	gate("CompensationHonest", "An unanswered compensation counts as done.",
		edit("core/compensation.go", "ResultUnanswered", "$or(ResultAcknowledged, $old)"),
		edit("spec/ending.go", "core.ResultUnanswered", "$or(core.ResultAcknowledged, $old)")),
	gate("EveryAttemptRecorded", "A refusal leaves no event.",
		edit("core/admission.go", "s.stop(c, OutcomeFailed, v.event())", `if !$on || c.Phase != "" { $old }`),
		edit("spec/admission.go",
			"m.stop(c, core.OutcomeFailed, core.Event{Reason: verdict.reason, Record: verdict.record, Related: verdict.related})",
			`if !$on || c.Phase != "" { $old }`)),
	gate("MaskingRecorded", "A tool vanishes silently.",
		edit("core/access.go", "s.emitFor(c, Event{Kind: Masked})", skip),
		edit("spec/authority.go", "m.emitFor(c, core.Event{Kind: core.Masked})", skip)),
}
