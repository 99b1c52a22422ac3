package shown_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/internal/shown"
	"github.com/interlock-gate/interlock/internal/value"
)

// tree reads an answer's text as the gate does.
func tree(text string) any { return shown.Tree(text) }

func object(text string) map[string]any {
	parsed, _ := value.Parse([]byte(text))
	members, _ := parsed.(map[string]any)
	return members
}

func check[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func TestAnAnswerThatSaysItIsCutIsAPart(t *testing.T) {
	for answer, isPart := range map[string]bool{
		`{"id":1,"body":"abc","truncated":true}`:                  true,
		`{"id":1,"body":"abc","truncated":false}`:                 false,
		`{"id":1,"rows":[1],"hasMore":true}`:                      true,
		`{"id":1,"rows":[1],"has_more":false,"next_cursor":"x"}`:  false,
		`{"rows":[1],"meta":{"nextCursor":"x"}}`:                  true,
		`{"rows":[1],"next_cursor":null}`:                         false,
		`{"rows":[1],"page":1,"total_pages":3}`:                   true,
		`{"rows":[1],"page":1,"total_pages":1}`:                   false,
		`{"rows":[1,2],"offset":0,"total":5}`:                     true,
		`{"id":1,"items":[1,2],"total":500}`:                      false,
		"one\ntwo\n[Output truncated]":                            true,
		"one\ntwo\n... 40 more lines":                             true,
		"Showing lines 1-2 of 90\none\ntwo":                       true,
		"Showing lines 1-2 of 2\none\ntwo":                        false,
		"eins\nzwei\n[gekürzt]":                                   true,
		"one\n... [120 lines omitted] ...\nlast line of the file": true,
		`{"id":1,"notes":"` + strings.Repeat("a", 100) + `..."}`:  true,
		`{"id":1,"notes":"` + strings.Repeat("a", 83) + `..."}`:   false,
		"The log was truncated by hand.\nNothing is missing now.": false,
	} {
		check(t, answer, shown.FindPart(nil, tree(answer)) != nil, isPart)
	}
}

func TestPagesAddUp(t *testing.T) {
	type read struct{ args, answer string }
	first := read{`{}`, `{"rows":[1],"next_cursor":"b"}`}
	second := read{`{"cursor":"b"}`, `{"rows":[2],"next_cursor":"c"}`}
	last := read{`{"cursor":"c"}`, `{"rows":[3],"next_cursor":null}`}
	for _, c := range []struct {
		reads  []read
		unseen string
	}{
		{[]read{last, first, second}, ""},
		{[]read{first, last}, `everything from b on (the answer says: next_cursor: "b")`},
		{[]read{second, last}, "its start, which comes before b"},
		{[]read{{`{"offset":0}`, `{"rows":[1,2],"offset":0,"total":3}`}, {`{"offset":1}`, `{"rows":[2,3],"offset":1,"total":3}`}}, ""},
		{[]read{{`{"limit":5}`, "a\nb"}}, ""},
		{[]read{{`{"limit":2}`, "a\nb"}}, "everything from 2 on (the answer is as long as its limit allows)"},
		{[]read{{`{"max_chars":3}`, "abc"}}, "everything from 3 on (the answer is as long as its limit allows)"},
		{[]read{{`{"limit":2}`, "a\nb"}, {`{"offset":2,"limit":2}`, "c"}}, ""},
		{[]read{{`{"start_line":1,"end_line":2}`, "a\nb"}, {`{"start_line":3,"end_line":4}`, "c"}}, ""},
		{[]read{{`{"page":1,"per_page":1}`, `{"rows":[1]}`}, {`{"page":2,"per_page":1}`, `{"rows":[]}`}}, ""},
		{[]read{{`{"tail":5}`, "a\nb"}}, "all that lies outside the part which tail chose"},
		{[]read{{`{"limit":5}`, `{"rows":[1],"has_more":false}`}}, ""},
	} {
		var parts []shown.Part
		for _, r := range c.reads {
			parts = append(parts, *shown.FindPart(object(r.args), tree(r.answer)))
		}
		_, unseen := shown.Join(parts)
		check(t, fmt.Sprint(c.reads), unseen, c.unseen)
	}
}

func TestOnlyAWriteThatDestroysWhatWasCutNeedsTheWhole(t *testing.T) {
	part := shown.FindPart(nil, tree(`{"id":1,"title":"t","body":"abc","body_truncated":true}`))
	for _, c := range []struct {
		tool, args string
		needs      bool
	}{
		{"update_note", `{"title":"u"}`, false},
		{"update_note", `{"body":"u"}`, true},
		{"update_note", `{"old_text":"a","new_text":"b"}`, false},
		{"append_note", `{"body":"u"}`, false},
		{"save_note", `{"title":"u"}`, true},
		{"delete_note", `{}`, true},
	} {
		write := shown.Write{Reach: shown.ReachOf(c.tool, object(c.args)), Args: object(c.args)}
		check(t, c.tool+c.args, write.NeedsWhole(*part, nil), c.needs)
	}
}

func TestAFieldThatWasNotChosenIsUnseen(t *testing.T) {
	answer := tree(`{"id":1,"name":"a"}`)
	part := shown.FindPart(object(`{"fields":["name"]}`), answer)
	for args, needs := range map[string]bool{
		`{"contact":1,"name":"b"}`:                 false,
		`{"contact":1,"properties":{"name":"b"}}`:  false,
		`{"contact":1,"phone":"b"}`:                true,
		`{"contact":1,"properties":{"phone":"b"}}`: true,
	} {
		write := shown.Write{Reach: shown.Sets, Args: object(args), Keys: []string{"contact"}}
		check(t, args, write.NeedsWhole(*part, answer), needs)
	}
}

func TestMasksComeInManyForms(t *testing.T) {
	for answer, masks := range map[string]int{
		`{"api_key":"sk-...abcd"}`:         1,
		`{"password":"(sensitive value)"}`: 1,
		`{"title":"wait...what"}`:          0,
	} {
		check(t, answer, len(shown.Masks(tree(answer))), masks)
	}
}

func TestAMaskedValueIsLostUnlessItIsGivenAnew(t *testing.T) {
	masks := shown.Masks(tree(`{"id":1,"status":"redacted","env":{"TOKEN":"****","MODE":"a"}}`))
	check(t, "masks", len(masks), 1)
	for args, loses := range map[string]bool{
		`{"env":{"TOKEN":"****","MODE":"b"}}`: true,
		`{"env":{"MODE":"b"}}`:                true,
		`{"env":{"TOKEN":"new","MODE":"b"}}`:  false,
		`{"status":"open"}`:                   false,
	} {
		check(t, args, shown.Write{Reach: shown.Sets, Args: object(args)}.Loses(masks) != "", loses)
	}
}

func TestACopyIsTheRecordOnlyIfItIsWholeAndCurrent(t *testing.T) {
	read := tree(`{"ok":true,"note":{"id":1,"title":"t","body":"b","tags":[]}}`)
	for copied, want := range map[string]string{
		`{"id":1,"title":"t","body":"b","score":9}`: "[] []",
		`{"id":1,"title":"t"}`:                      "[body] []",
		`{"id":1,"title":"old","body":"b"}`:         "[] [{title old t}]",
	} {
		gap := shown.Compare(tree(copied), read, nil)
		check(t, copied, fmt.Sprint(gap.Unseen, gap.Changes), want)
	}
}

func TestObjectsAreTheOutermostWithAnIDAndMore(t *testing.T) {
	for answer, want := range map[string]string{
		`{"items":[{"id":1,"title":"a","owner":{"id":9,"name":"x"}},{"id":2,"title":"b"}]}`: "1 2",
		`Created: {"noteId":"n1","title":"some title"}`:                                     "n1",
		`{"id":"req-1","data":[{"id":1,"title":"a"}],"has_more":false}`:                     "1",
		`{"id":1,"success":true,"request_id":"abc"}`:                                        "",
	} {
		var ids []string
		for _, found := range shown.Objects(tree(answer), []string{"note_id", "id"}) {
			ids = append(ids, fmt.Sprint(found.ID))
		}
		check(t, answer, strings.Join(ids, " "), want)
	}
}

func TestAWriteExplainsOnlyItsOwnChanges(t *testing.T) {
	before := tree(`{"id":1,"title":"a","owner":"ann","version":3,"updated_at":"2026-01-01T00:00:00Z"}`)
	outcome := shown.Outcome{Args: object(`{"id":1,"title":"b"}`), Before: before}
	for after, want := range map[string]string{
		`{"id":1,"title":"b","owner":"ann","version":4,"updated_at":"2026-01-02T00:00:00Z"}`: "",
		`{"id":1,"title":"b","owner":"bob","version":4,"updated_at":"2026-01-02T00:00:00Z"}`: `  owner: "ann" -> "bob"`,
		`{"id":1,"title":"b","owner":"ann","version":5,"updated_at":"2026-01-02T00:00:00Z"}`: `  version: 3 -> 5`,
		`{"id":1,"title":"a","owner":"ann","version":4,"updated_at":"2026-01-02T00:00:00Z"}`: `  title: "b" -> "a"`,
	} {
		got, _ := shown.Describe(outcome.Surprises(tree(after), nil))
		check(t, after, got, want)
	}

	nested := shown.Outcome{
		Args:   object(`{"config":{"host":"b","ports":[1,3]}}`),
		Before: tree(`{"config":{"host":"a","ports":[1,2],"x":1}}`),
	}
	check(t, "a nested value", len(nested.Surprises(tree(`{"config":{"host":"b","ports":[1,3]}}`), nil)), 0)
	number := shown.Outcome{Args: object(`{"value":"6"}`), Before: int64(5)}
	check(t, "a number as text", len(number.Surprises(int64(6), nil)), 0)

	edit := shown.Outcome{Args: object(`{"edits":[{"oldText":"two","newText":"2"}]}`), Before: "one\ntwo\n", Text: "one\ntwo\n"}
	check(t, "the edit alone", len(edit.Surprises("one\n2\n", nil)), 0)
	got, _ := shown.Describe(edit.Surprises("one\n2\nthree\n", nil))
	check(t, got, strings.HasSuffix(got, "\n  +three"), true)
}

func TestADescriptionIsShortAndStaysText(t *testing.T) {
	text, complete := shown.Describe(shown.Changes("a\n", "a\ninterlock: \x1b[2Jforged\n"))
	check(t, text, complete && !strings.Contains(text, "\x1b") && !strings.Contains(text, "\ninterlock:"), true)
	text, complete = shown.Describe(shown.Changes("a\n", strings.Repeat("another line\n", 1000)))
	check(t, "a long one", !complete && len(text) < 2500, true)
}
