package trace

import (
	"bytes"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-gate/interlock/core"
)

// Decoding a commit costs far more than searching its bytes. This file lets a reader pass over the commits
// that cannot interest it. A clue may be found in a commit that does not match, but is never missing from one that does.

// Clues are texts of which an interesting commit has at least one.
type Clues []string

// The clues to a kind of step.
var (
	// Acts is in every step that a person made.
	Acts = Clues{`"by":`}
	// Claims is in every step that sends a compensation.
	Claims = Clues{`"op":"claim"`}
	// Stops is in every event that says that a target did nothing.
	Stops = Clues{`"target":"stopped"`}
)

// OfKind returns the clues to events of these kinds.
func OfKind(kinds ...core.Kind) (clues Clues) {
	for _, kind := range kinds {
		clues = append(clues, `Z","kind":"`+string(kind)+`"`) // the kind follows the time
	}
	return clues
}

// OnRecord returns the clue to steps that name a record.
func OnRecord(id core.RecordID) Clues { return Clues{`"id":` + quoted(string(id))} }

// Naming returns the clue to steps that hold a name, or the start of one.
func Naming(name string) Clues {
	text := quoted(name)
	return Clues{text[1 : len(text)-1]}
}

// quoted spells a text as the ledger's lines do.
func quoted(text string) string {
	out, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 is replaced
	return string(out)
}

// Has reports whether the commit has one of the clues. With very many it just says yes, since decoding is then quicker.
func (c Commit) Has(clues Clues) bool {
	const most = 64
	return len(clues) > most || slices.ContainsFunc(clues, func(clue string) bool { return bytes.Contains(c.Lines, []byte(clue)) })
}

// Wall returns the time of day, which all of a commit's events share. It is not ok if the time cannot be read.
func (c Commit) Wall() (t core.Time, ok bool) {
	_, rest, _ := bytes.Cut(c.Lines, []byte(`"time":"`))
	text, _, _ := bytes.Cut(rest, []byte(`"`))
	parsed, err := time.Parse(time.RFC3339, string(text))
	return core.Time(parsed.UnixMilli()), err == nil
}
