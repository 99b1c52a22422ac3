package core

// A verdict is the result of a check. The zero verdict passes, so cmp.Or gives the first failure of several.
type verdict struct {
	reason  Reason
	record  Record
	related CallID
}

// needsRecheck is no refusal: the gate reads again, then every check runs anew.
const needsRecheck Reason = "recheck"

func (v verdict) fails() bool  { return v.reason != "" }
func (v verdict) event() Event { return Event{Reason: v.reason, Record: v.record, Related: v.related} }

// unless fails for the reason if bad holds.
func unless(bad bool, reason Reason) verdict {
	if bad {
		return verdict{reason: reason}
	}
	return verdict{}
}

// blame fails for the reason, and names call w, if there is one.
func blame(w *call, reason Reason) verdict {
	if w != nil {
		return verdict{reason: reason, related: w.ID}
	}
	return verdict{}
}
