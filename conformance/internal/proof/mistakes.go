package proof

import (
	"fmt"
	"regexp"
	"strings"
)

// Mistake is a wrong design of tlaplus/WrongDesigns.tla, made in the protocol.
type Mistake struct {
	Design string
	// Breaks is the promise that no longer holds, as the module Refinement sees it.
	Breaks string
	// step is where the proof must fail: a lemma, and perhaps one of its steps.
	step string
	// rule takes the place of the protocol's definition of the same name.
	rule string
}

// Mistakes returns the wrong designs that the protocol can express, with at least one for each proved invariant.
func Mistakes() []Mistake {
	return []Mistake{
		{"FailsOpen", "[]P!OnlyShadowMarks", "KeepsMarks <1>2", `Waives(c) == TRUE`},
		{"RetriesGoThrough", "[]P!AtMostOnce", "KeepsRemembered <1>3", `Alone(c) == TRUE`},
		{"LateIsTold", "[]P!AtMostOnce", "KeepsRemembered <1>2", `Tells == told \subseteq told'`},
		{"TriedIsEnough", "[]P!EvidenceBeforeWrite", "KeepsGrounded <1>4", `Supported(c, U) == TRUE`},
		{"BareHandle", "[]P!RightRecord", "Admitted", `OfRecord(u) == TRUE`},
		{"AnyRun", "[]P!SameRun", "Admitted", `OfRun(u) == TRUE`},
		{"NeverSpent", "[]P!SingleUse", "KeepsSpent <1>4", `Spends(c) == TRUE`},
		{"IdOnly", "[]P!NoStaleWrite", "AdmittedIsCurrent <1>2", `Usable(u) == Cited(u) \in found`},
		{"OverlapCounts", "[]P!NoStaleWrite", "KeepsFresh <1>5", `Issuable(x) == x \in found`},
		{"TwoWritesAtOnce", "[]P!NoStaleWrite", "KeepsExclusive <1>3", `Free(r) == \A w \in holding \ open : r \notin w.writes`},
		{"WriteInDoubt", "[]P!NoStaleWrite", "KeepsExclusive <1>3", `Free(r) == \A w \in holding \cap open : r \notin w.writes`},
		{"RunningIsFree", "[]P!WithinLimits", "KeepsCounted <1>3", `Affordable == Within(charged' \ {w.key : w \in open})`},
		{"UnknownIsFree", "[]P!WithinLimits", "KeepsCounted <1>3", `Affordable == Within(charged' \ {w.key : w \in ended \ succeeded})`},
		{"RunningIgnored", "[]P!RevokedRunsNothing", "KeepsRevoked <1>2", `Dependant(c) == c \notin holding /\ Barred(c)'`},
		{"AbortedIsStopped", "[]P!StoppedMeansStopped", "KeepsOrdered <1>3", `Stoppable(c) == TRUE`},
		{"LateIsSuccess", "[][P!OutcomeIsFinal]_abstract", "EachStep <1>2", `Succeeds(c) == ToldExecuted(c)`},
		{"SendFirst", "[]P!LoggedBeforeSent", "KeepsOrdered <1>2",
			`Wait(c) == acting' = acting \cup {c} /\ UNCHANGED <<version, written, found, took, pending>> /\ GateIsIdle`},
	}
}

// Protocol returns the protocol's text with the wrong rule in it.
func (m Mistake) Protocol() (string, error) {
	name := regexp.MustCompile(`^\w+`).FindString(m.rule)
	if n := len(definition(name).FindAllString(text(protocolFile), -1)); n != 1 {
		return "", fmt.Errorf("%s: the protocol defines %s %d times", m.Design, name, n)
	}
	return definition(name).ReplaceAllLiteralString(text(protocolFile), m.rule), nil
}

// lines returns the first and the last line of the step at which the proof must fail.
func (m Mistake) lines() (from, to int, err error) {
	lemma, step, _ := strings.Cut(m.step, " ")
	pattern := `(?m)^(LEMMA ` + lemma + ` ==.*(?:\n .*)*)`
	if step != "" {
		pattern = `(?m)^LEMMA ` + lemma + ` ==.*(?:\n .*)*?\n(  ` + step + `\..*(?:\n   .*)*)`
	}
	proof := text(proofFile)
	at := regexp.MustCompile(pattern).FindStringSubmatchIndex(proof)
	if at == nil {
		return 0, 0, fmt.Errorf("%s: the proof has no %s", m.Design, m.step)
	}
	return 1 + strings.Count(proof[:at[2]], "\n"), 1 + strings.Count(proof[:at[3]], "\n"), nil
}
