package monitor

// Step is an input of the ledger with the events that follow from it. Its types
// hold what the monitors read of an export's lines, and are theirs alone.
type Step struct {
	// Seq is the number of the first event.
	Seq    int64
	Input  Input
	Events []Event
}

// Input is what the gate was asked or told. Monitors take it as true, and judge the events by it.
type Input struct {
	Op     string
	Time   int64
	Call   int64
	Origin Origin
	Facts  Facts
	// Reply is a target's answer, and Target an operator's settlement.
	Reply, Target string
	Found         []Sighting
	Empty         bool

	Grants            []Grant
	Edition, Replaces string
	Role, By          string
	LetFinish, Force  bool

	// Unheard says that an answer has yet to reach its caller.
	Unheard bool
	// Earlier says that the step is of format 1 or 2, which promised less.
	Earlier bool
}

// Event is what the gate recorded.
type Event struct {
	Kind               string
	Call, Related      int64
	Origin             Origin
	Outcome, Target    string
	Reason, Result, By string
	Evidence, Withheld []Evidence
	Contradicts        bool
}

// Origin says who asks for what.
type Origin struct{ Policy, Run, Principal, Person, Tool, Case string }

// Grant gives a principal a role.
type Grant struct{ Principal, Role string }

// Facts are a call's arguments as its policy read them.
type Facts struct {
	Fingerprint, Destination string
	// The caller needs one role of each list that is not empty.
	Roles   [2][]string
	Edition string
	// Objectionable says that the policy does not allow the tool or these arguments at all.
	Objectionable, Unmet bool
	// Faulty says that the call cannot be sent in any mode.
	Faulty, Shadow    bool
	Effect, Reported  bool
	Compensable       bool
	Idempotent, Once  bool
	Readers, NotAfter []string
	Precedent         string
	Needs             []Need
	Steps             []Edge
	Limits            []Limit
	Confirm           bool
	Approve           string

	Ceiling, HandleTTL, ApprovalTTL, ActsWithin, Keep int64
}

// Record identifies one thing at a target.
type Record struct{ Policy, Kind, ID string }

// Sighting is a record at a version. An empty Version says that it does not
// exist. Versions can be compared only if they have the same Source.
type Sighting struct {
	Record          Record
	Source, Version string
}

// Handle is a call, and a place in its answer.
type Handle struct {
	Call  int64
	Index int
}

// Evidence is a handle with what the gate says that it attests.
type Evidence struct {
	Handle   Handle
	Sighting Sighting
}

// Need is a record that a call rests on, and the handle that it cites for it.
type Need struct {
	Record                    Record
	Write, Recheck, MayCreate bool
	From                      Handle
}

// Edge is a step of a workflow.
type Edge struct{ From, To string }

// Limit is a cap, with a call's share of it.
type Limit struct {
	Key                 string
	Former              []string
	PerRun              bool
	Amount, Max, Window int64
}
