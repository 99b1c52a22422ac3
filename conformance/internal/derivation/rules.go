package derivation

import (
	"encoding/json"
	"math/rand/v2"
)

// rules is a policy as a structure. It marshals to the policy's file.
type rules struct {
	Version int              `json:"version"`
	Name    string           `json:"name"`
	Mode    string           `json:"mode"`
	Tools   map[string]*tool `json:"tools"`
}

type tool struct {
	Reads       []*read      `json:"reads,omitzero"`
	Writes      []*need      `json:"writes,omitzero"`
	Needs       []*need      `json:"needs,omitzero"`
	Fields      []string     `json:"fields,omitzero"`
	Destination *destination `json:"destination,omitzero"`
	Require     []*term      `json:"require,omitzero"`
	Limits      []*limit     `json:"limits,omitzero"`
	Confirm     *term        `json:"confirm,omitzero"`
	Approve     *approval    `json:"approve,omitzero"`
	FailedIf    *term        `json:"failed_if,omitzero"`
	StoppedIf   *term        `json:"stopped_if,omitzero"`
	InDoubtIf   *term        `json:"in_doubt_if,omitzero"`
}

type read struct {
	Record  string `json:"record"`
	When    *term  `json:"when,omitzero"`
	Each    *term  `json:"each,omitzero"`
	ID      *term  `json:"id"`
	Version *term  `json:"version,omitzero"`
	EmptyIf *term  `json:"empty_if,omitzero"`
}

type need struct {
	Record    string   `json:"record"`
	As        string   `json:"as"`
	When      *term    `json:"when,omitzero"`
	ID        *term    `json:"id"`
	Recheck   *recheck `json:"recheck,omitzero"`
	IfMatch   string   `json:"if_match,omitzero"`
	MayCreate bool     `json:"may_create,omitzero"`
	Some      bool     `json:"some,omitzero"`
}

type recheck struct {
	Tool string           `json:"tool"`
	Args map[string]*term `json:"args"`
}

type destination struct {
	Value *term    `json:"value"`
	Allow []string `json:"allow"`
}

type limit struct {
	Sum *term   `json:"sum,omitzero"`
	Max float64 `json:"max"`
	Per string  `json:"per"`
}

type approval struct {
	By   string `json:"by"`
	When *term  `json:"when,omitzero"`
}

func (r *rules) text() []byte {
	text, _ := json.Marshal(r) // nothing in it can fail to marshal
	return text
}

// terms returns the place of every expression, so that one can be broken.
func (r *rules) terms() (all []**term) {
	add := func(places ...**term) {
		for _, place := range places {
			if *place != nil {
				all = append(all, place)
			}
		}
	}
	for _, name := range []string{"get", "list", "act"} {
		t := r.Tools[name]
		add(&t.Confirm, &t.FailedIf, &t.StoppedIf, &t.InDoubtIf)
		for _, x := range t.Reads {
			add(&x.When, &x.Each, &x.ID, &x.Version, &x.EmptyIf)
		}
		for _, n := range t.inOrder() {
			add(&n.When, &n.ID)
		}
		for i := range t.Require {
			add(&t.Require[i])
		}
		for _, l := range t.Limits {
			add(&l.Sum)
		}
		if t.Destination != nil {
			add(&t.Destination.Value)
		}
		if t.Approve != nil {
			add(&t.Approve.When)
		}
	}
	return all
}

// inOrder lists the tool's records so that each comes after those that its id may mention.
func (t *tool) inOrder() (all []*need) {
	all = append(all, t.Needs[:min(len(t.Needs), 1)]...)
	return append(append(all, t.Writes...), t.Needs[min(len(t.Needs), 1):]...)
}

// dice makes every choice of one trial.
type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, options ...T) T { return options[d.IntN(len(options))] }

// maybe gives an option one time in n, and else the zero value.
func maybe[T any](d dice, n int, options ...T) (none T) {
	if d.oneIn(n) {
		return pick(d, options...)
	}
	return none
}

// rules makes a policy of two reads and one other tool, which rests on their records.
func (d dice) rules() *rules {
	versioned := d.oneIn(2)
	get := d.read(versioned)
	list := &read{Record: "row", Each: path("result.rows"), ID: path("item.id"), EmptyIf: maybe(d, 6, says("Not found"))}
	act := &tool{
		Fields: maybe(d, 6, []string{"id", "ids", "other", "amount", "to", "dry"}, []string{
			"id", "ids", "other", "amount", "to", "dry", "parent", "brief",
		}),
		Confirm: maybe(d, 4, always, differs("args.amount", 9)), FailedIf: maybe(d, 4, says("Error")),
	}
	if versioned {
		list.Version = path("item.version")
	}
	ids := []*term{path("args.id"), path("args.id"), path("args.ids")}
	rulesOnRecords := []*term{differs("args.amount", 9)}
	if !d.oneIn(3) {
		act.Needs = []*need{
			{
				Record: "row",
				As:     "parent",
				ID:     path("args.parent"),
				When:   maybe(d, 2, given("parent", true), given("parent", true), path("args.dry")),
			},
		}
		ids = append(ids, path("parent.link"), ifNull("parent", path("args.id"), path("parent.link")))
		rulesOnRecords = append(rulesOnRecords, ifNull("parent", always, atMost("args.amount", "parent.amount")))
	}
	if !d.oneIn(8) {
		d.writes(act, ids, versioned)
		rulesOnRecords = append(rulesOnRecords, atMost("args.amount", "row.amount"), ifNull("row", always, differs("row.amount", 0)))
	} else {
		act.Writes = maybe(d, 2, []*need{})
		if act.Needs == nil {
			act.Needs = []*need{{Record: "row", As: "parent", ID: path("args.id")}}
		}
	}
	if act.Needs != nil && d.oneIn(3) {
		act.Needs = append(act.Needs, &need{Record: "row", As: "extra", ID: pick(d, ids...), Some: d.oneIn(2)})
	}
	if d.oneIn(2) {
		act.Require = []*term{pick(d, rulesOnRecords...), pick(d, rulesOnRecords...)}
	}
	act.Destination = maybe(d, 4, &destination{path("args.to"), []string{"card", "7"}})
	act.Approve = maybe(d, 3, &approval{"boss", nil}, &approval{"boss", among("args.amount", 9)},
		&approval{"boss", pick(d, rulesOnRecords...)})
	act.Limits = maybe(d, 2, []*limit{{path("args.amount"), 60, "principal"}}, []*limit{{nil, 1, "run"}, {path("args.amount"), 9, "run"}})
	act.Reads = maybe(d, 3, []*read{d.read(versioned)})
	if act.Writes != nil {
		act.StoppedIf = maybe(d, 2, says("Error: declined"))
		act.InDoubtIf = maybe(d, 2, says("Error: timeout"))
	}
	return &rules{1, "p", pick(d, "handles", "handles", "receipts"), map[string]*tool{
		"get": {Reads: []*read{get}, FailedIf: maybe(d, 3, says("Error"))}, "list": {Reads: []*read{list}}, "act": act,
	}}
}

func (d dice) read(versioned bool) *read {
	r := &read{
		Record: "row", ID: pick(d, path("args.id"), path("result.id")), When: maybe(d, 4, given("brief", false)),
		EmptyIf: maybe(d, 3, says("Not found"), path("failed")),
	}
	if versioned {
		r.Version = path("result.version")
	}
	return r
}

// writes gives the tool one or two records to write.
func (d dice) writes(act *tool, ids []*term, versioned bool) {
	first := &need{Record: "row", As: "row", ID: pick(d, ids...), When: maybe(d, 4, given("dry", false))}
	if versioned && d.oneIn(2) {
		first.IfMatch = "expected"
	}
	if d.oneIn(2) {
		first.Recheck = &recheck{"get", map[string]*term{"id": path("id")}}
		first.MayCreate = d.oneIn(2)
	}
	act.Writes = []*need{first}
	if d.oneIn(4) {
		act.Writes = append(act.Writes, &need{
			Record: "row", As: "second", ID: pick(d, path("args.other"), path("row.link")), When: maybe(d, 2, given("dry", false)),
		})
	}
}
