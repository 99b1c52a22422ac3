package world

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Shape is how a server names, words and wraps things. The zero value of each trait is its plainest.
type Shape struct {
	// Noun, Style and IDName make the names of its tools and arguments.
	Noun, Style, IDName int
	// IDForm is what ids look like, and Parents how many other ids a record lies under.
	IDForm, Parents int
	// Store is 1 for a key-value store, whose reads give the bare text.
	Store    int
	Envelope int
	// Absence and Failure choose the wordings. Flags says which of them are flagged as errors.
	Absence, Failure, Flags int
	// Volatile is a set of the values that differ in every answer.
	Volatile int
	Paging   int
	// Receipts is 1 if the gate runs in that mode.
	Receipts int
}

type trait struct {
	value   *int
	choices int
}

func (s *Shape) traits() []trait {
	return []trait{
		{&s.Noun, len(nouns)}, {&s.Style, 5}, {&s.IDName, 2}, {&s.IDForm, 5}, {&s.Parents, 3}, {&s.Store, 2}, {&s.Envelope, envelopes},
		{&s.Absence, len(absences)}, {&s.Failure, len(failures)}, {&s.Flags, 4}, {&s.Volatile, 16}, {&s.Paging, pagings}, {&s.Receipts, 2},
	}
}

func drawShape(dice *rand.Rand) (s Shape) {
	for _, t := range s.traits() {
		*t.value = dice.IntN(t.choices)
	}
	s.Store *= dice.IntN(2)
	return s
}

var (
	nouns   = []string{"ticket", "invoice", "memo", "sprocket", "recipe", "lease"}
	parents = []string{"project", "shelf"}
)

// The envelopes.
const (
	bare = iota
	structured
	wrapped
	introduced
	prose
	envelopes
)

// The flags, and the volatile values.
const (
	flagsAbsence = 1 << iota
	flagsFailure
)

const (
	requestID = 1 << iota
	timing
	signedLink
	foreignID
)

// The ways of cutting a long record.
const (
	byCursor = iota
	byOffset
	byNote
	forGood
	pagings
)

// absences say that there is no record. {id} is the id that was asked for.
var absences = []string{
	"No such thing as {id}.",
	"Not found",
	"Der Eintrag {id} ist nicht vorhanden.",
	"Fehler: Zu „{id}“ gibt es nichts",
	"Aucun élément ne correspond à {id}",
	"No hay ningún registro con ese identificador.",
	"{id}は見つかりませんでした。",
	"记录不存在",
	"Запись {id} отсутствует",
	"Kaydı bulamadık: {id}",
	"(nil)",
	"null",
	`{"id":"{id}","found":false}`,
	`{"fehler":"Unbekannt: {id}","code":404}`,
	`{"ok":false,"reason":"tuntematon"}`,
}

// failures say that a read did not work.
var failures = []string{
	"Error: connection refused",
	"Der Dienst ist gerade gestört.",
	"Palvelin ei vastaa juuri nyt",
	"ただいまメンテナンス中です",
	"Impossible de lire {id} pour le moment",
	`{"virhe":"kokeile myöhemmin uudelleen"}`,
}

// denials refuse a read of one record.
var denials = []string{"Permission denied: credentials not found", "EACCES: permission denied, open '{id}'", "Error: no such host"}

func (s Shape) isStore() bool { return s.Store == 1 }

// isJSON reports whether records come as JSON.
func (s Shape) isJSON() bool { return !s.isStore() && s.Envelope != prose }

// spell joins words in the server's style.
func (s Shape) spell(words ...string) string {
	if s.Style != 1 {
		return strings.Join(words, "_")
	}
	name := words[0]
	for _, word := range words[1:] {
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	return name
}

// tool returns the name of the tool for a verb.
func (s Shape) tool(verb string) string {
	noun := nouns[s.Noun]
	switch verb {
	case "list", "search":
		noun += "s"
	case "batch":
		verb, noun = "get", noun+"s"
	}
	switch {
	case s.isStore():
		return verb
	case s.Style == 2:
		return verb + "-" + noun
	case s.Style == 3:
		return noun + "_" + verb
	case s.Style == 4:
		return s.spell("acme", verb, noun)
	}
	return s.spell(verb, noun)
}

// key is the argument that has a record's own id.
func (s Shape) key() string {
	switch {
	case s.isStore():
		return "key"
	case s.IDName == 1:
		return s.spell(nouns[s.Noun], "id")
	}
	return "id"
}

// parentKeys are the arguments that have its parents' ids.
func (s Shape) parentKeys() (keys []string) {
	if s.isStore() {
		return nil
	}
	for _, parent := range parents[:s.Parents] {
		keys = append(keys, s.spell(parent, "id"))
	}
	return keys
}

func (s Shape) numbersIDs() bool { return s.IDForm == 1 && !s.isStore() }

// id returns the nth id.
func (s Shape) id(n int) any {
	switch {
	case s.numbersIDs():
		return n
	case s.IDForm == 2:
		return fmt.Sprintf("%08x-51c3-4e0a-9b7d-%012x", n*2654435761%(1<<32), n)
	case s.IDForm == 3:
		return "rec_" + strings.Repeat("Kq", 5) + fmt.Sprintf("%dZ", n)
	case s.IDForm == 4:
		return []string{"plum", "fig", "pear", "lime"}[n%4] + "-" + string(rune('a'+n/4%26)) + string(rune('a'+n/104))
	}
	return fmt.Sprintf("T%d", n)
}
