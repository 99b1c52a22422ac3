package derivation

import (
	"encoding/json"
	"maps"

	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/value"
)

var rowIDs = []any{"A", "B", 7.0}

// answer is what a target says, with its JSON not yet written out.
type answer struct {
	failed bool
	// text is used unless there is data, which then is the text or, with structured, stands beside it.
	text       string
	data       any
	hasData    bool
	structured bool
	picture    string
}

func (a answer) fullText() string {
	if a.hasData && (!a.structured || a.text == "") {
		return string(encode(a.data))
	}
	return a.text
}

func (a answer) plain() facts.Answer {
	plain := facts.Answer{Failed: a.failed, Text: a.fullText()}
	if a.structured {
		plain.Structured = encode(a.data)
	}
	if a.picture != "" {
		plain.Other = []value.Raw{encode(object{"type": "image", "data": a.picture})}
	}
	return plain
}

func encode(v any) []byte {
	text, _ := json.Marshal(v) // only JSON's own types get here
	return text
}

// row is the same for the same id and version.
func row(id any, version float64) object {
	return object{"id": id, "version": version, "amount": 50 * version, "link": "B"}
}

// answer is mostly the row that was asked for.
func (d dice) answer(id any) answer {
	version := pick(d, 1.0, 1, 1, 1, 1, 1, 1, 2)
	switch d.IntN(14) {
	case 0: // nothing, in its many forms
		return answer{
			hasData:    true,
			structured: d.oneIn(3),
			data:       pick[any](d, object{}, []any{}, object{"rows": []any{}, "next": nil, "note": object{"a": " "}}),
		}
	case 1:
		return pick(d, answer{}, answer{text: " \n"}, answer{hasData: true}, answer{picture: "p"}, answer{failed: true})
	case 2: // little, but something
		return answer{
			hasData: true,
			data: pick[any](d, 0.0, false, []any{nil}, object{"n": 0.0},
				object{"id": " ", "version": 1.0}, object{"id": 1.5, "version": 1.0}, object{"id": id}),
		}
	case 3:
		return answer{failed: d.oneIn(2), text: pick(d, "Not found", "Error: declined", "Error: timeout", "Error: other", "Notice\n{}")}
	case 4:
		return answer{hasData: true, data: row(pick(d, rowIDs...), version), failed: d.oneIn(3)}
	case 5:
		return answer{
			hasData:    true,
			data:       pick(d, row(id, version), object{}),
			structured: true,
			text:       pick(d, "a remark", "Error: other"),
			picture:    pick(d, "", "p", "q"),
		}
	}
	return answer{hasData: true, data: row(id, version), structured: d.oneIn(2)}
}

func (d dice) listing() answer {
	if d.oneIn(5) {
		return pick(d, d.answer("A"), answer{
			hasData: true, data: object{"rows": pick[any](d, "none", []any{object{}}, []any{}), "total": 0.0},
		})
	}
	return answer{hasData: true, data: object{"rows": []any{row("A", 1), row("B", 1), row(7.0, 1)}[d.IntN(2):]}}
}

// arguments are mostly good ones.
func (d dice) arguments() object {
	id := func() any {
		if d.oneIn(20) {
			return pick[any](d, "7", "C", " ", 1.5, inexact, nil, true, []any{})
		}
		return pick(d, rowIDs...)
	}
	args := object{
		"id": id(), "other": id(), "parent": id(), "ids": []any{id(), id()}[pick(d, 0, 0, 0, 1, 1, 2):],
		"amount": pick[any](d, 5.0, 5.0, 5.0, 0.25, 0.0, 9.0, 55.0), "to": pick[any](d, "card", "card", "card", 7.0, []any{"card", 7.0}),
	}
	if d.oneIn(6) {
		name := pick(d, "amount", "to")
		args[name] = pick[any](d, inexact, -1.0, 70.0, "elsewhere", nil)
	}
	if d.oneIn(6) {
		args[pick(d, "dry", "dry", "brief", "expected")] = pick[any](d, true, false, 1.0)
	}
	if d.oneIn(3) {
		delete(args, pick(d, "parent", "parent", "parent", "id", "amount", "to"))
	}
	return args
}

func typed(args object, handles []string) []byte {
	args = maps.Clone(args)
	args["evidence"] = handles
	return encode(args)
}
