package spec

// Invariant is a promise of the gate. It has the same name in
// tlaplus/Invariants.tla, in the tests and in the report.
type Invariant struct {
	Name     string
	Sentence string
}

// Invariants returns the catalogue. The last entry is a liveness property.
func Invariants() []Invariant {
	return []Invariant{
		{"OnlyShadowMarks", "A call is sent in spite of a failed check only if it was made in shadow mode."},
		{"EvidenceBeforeWrite", "A write of a record is sent only on a read that found it, or to create one that a recheck found absent."},
		{"RightRecord", "The read behind a write found the very record that the write names."},
		{"SameRun", "The read behind a write was made in the write's own run."},
		{"SingleUse", "No handle admits two writes of its record."},
		{
			"NoStaleWrite",
			"A write is not sent once the gate has been shown a newer version that it can compare with its read, " +
				"and does not land after another write through the gate; with if_match, not after any change.",
		},
		{"RecheckedBeforeSent", "A write that needs a recheck is sent only once that has seen the version that the write rests on."},
		{"ExpiredAdmitsNothing", "No call is sent on a read that is older than handle_ttl."},
		{
			"AtMostOnce",
			"Two identical calls both take effect only if the caller had heard how one ended before it made the other.",
		},
		{
			"CheckedAtDispatch",
			"Nothing is sent while the gate is halted or its tool disabled. An agent's call, however long it waited, " +
				"is sent only while its caller holds a role and its requirements hold.",
		},
		{"ForbiddenStaysUnsent", "A call that is irreversible, unlisted, out of the policy's bounds or unreadable is not sent."},
		{"MaskedStaysUnsent", "Once a tool is masked in a run, no call of it is sent in that run."},
		{"HaltEndsAll", "While the gate is halted, every call has ended in the ledger."},
		{
			"SecondPerson",
			"A call that needs approval is sent only if someone approved it who holds the role now, " +
				"and is neither the caller nor the one it acts for.",
		},
		{
			"ApprovalBinds",
			"A confirmation or approval admits one call, with the tool, record, destination and versions that the person was shown. " +
				"It goes with a call that an operator cancels. A call that is sent again goes where it first went.",
		},
		{"ExpiredConsentAdmitsNothing", "No call is first sent on a confirmation or approval that is older than approval_ttl."},
		{
			"RejectedStaysUnsent",
			"A call that a person rejected is not sent, nor is an identical one in its run until they take that back, " +
				"unless it continues one that was.",
		},
		{
			"WithinLimits",
			"What targets have done, with all that they may still do, stays within each limit: for good, in any window, or in a run.",
		},
		{"WorkflowRespected", "In a workflow of a read and then one write, a run takes the write at most once, and only after the read."},
		{"ClaimsHold", "Under \"never T after O\", T is not sent once an O of its run has had its effect, or while one may."},
		{"RevokedRunsNothing", "No call is open in the ledger on a revoked role, unless the operator let it finish."},
		{"StoppedMeansStopped", "A call recorded as stopped or not sent has had no effect, and can have none."},
		{
			"LateIsNeverSuccess",
			"A call's outcome is recorded once, and is executed only if the target said so before the ceiling.",
		},
		{
			"CompensationHonest",
			"Only an effect that took place is compensated, and not twice. A compensation is acknowledged only if it took effect.",
		},
		{
			"RewrittenNeedsForce",
			"A compensation needs force after another write through the gate, or once two versions since its call have been seen.",
		},
		{"EveryAttemptRecorded", "Every attempt that the rules decide is in the ledger with that decision, a refusal too."},
		{"MaskingRecorded", "A run loses a tool only by an event in the ledger."},
		{"LoggedBeforeSent", "A call that reaches a target has its dispatch in the ledger, even if the gate crashes."},
		{
			"CarefulAgentAdmitted",
			"With no halt, doubt, full limit or unheard result, a fresh read is sent, and so is a write on it that needs no person.",
		},
		{"EveryCallAnswered", "Every call comes to an end, even if its target never answers or its gate dies."},
	}
}
