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
		{"EvidenceBeforeWrite", "A write is sent only on a read that really found a record, or to create one that a recheck found absent."},
		{"RightRecord", "The read behind a write found the very record that the write names."},
		{"SameRun", "The read behind a write was made in the write's own run."},
		{"SingleUse", "No handle admits two writes."},
		{
			"NoStaleWrite",
			"When a write lands, its record has not changed since the read, " +
				"except by an outside writer whom no read saw; with if_match, not at all.",
		},
		{
			"CheckedAtDispatch",
			"When a call is sent, however long it waited, the gate is not halted, its tool is enabled, " +
				"its caller holds a role and its requirements hold.",
		},
		{
			"SecondPerson",
			"A call that needs approval is sent only once a holder of the role, neither the caller nor the confirmer, has approved it.",
		},
		{
			"ApprovalBinds",
			"A confirmation or approval admits one call, with the arguments, destination and record versions that the person was shown.",
		},
		{"WithinLimits", "What targets have done, with all that they may still do, stays within every limit."},
		{"WorkflowRespected", "The steps that really took place in a run form a path of its workflow."},
		{"RevokedRunsNothing", "No call is under way on a revoked role, unless the operator let it finish."},
		{"StoppedMeansStopped", "A call recorded as stopped or not sent has had no effect, and can have none."},
		{
			"LateIsNeverSuccess",
			"A call's outcome is recorded once, and is executed only if the target did act and said so before the ceiling.",
		},
		{"CompensationHonest", "A compensation is recorded as acknowledged only if it took effect, and no call is undone twice."},
		{"EveryAttemptRecorded", "Every attempt is in the ledger with the decision on it, a refusal too."},
		{"MaskingRecorded", "A run loses a tool only by an event in the ledger."},
		{"LoggedBeforeSent", "Whatever reaches a target has its dispatch in the ledger, even if the gate crashes."},
		{"EveryCallAnswered", "Every call comes to an end, even if its target never answers or its gate dies."},
	}
}
