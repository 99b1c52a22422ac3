package tla

import (
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/interlock-gate/interlock/core"
)

func TestDecode(t *testing.T) {
	got, err := Decode[core.View]("[ now |-> -3, disabled |-> {\"a\", \"b\\\"c\"}, halted |-> TRUE, walks |-> {},\n" +
		"  calls |-> (2 :> [id |-> 2, terms |-> [handleTTL |-> 5]] @@ 4 :> [id |-> 4]) ]")
	want := core.View{
		Now: -3, Halted: true, Disabled: []core.ToolID{"a", `b"c`},
		Calls: []core.Call{{ID: 2, Terms: core.Terms{HandleTTL: 5}}, {ID: 4}},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	for _, bad := range []string{"", "[now |-> TRUE]", "[then |-> 1]", "[now |-> 1", "<<1>>", "[ |-> 1]", `[calls |-> {"a"}]`} {
		if _, err := Decode[core.View](bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
	if v, err := Pick[core.View]("[then |-> <<[a |-> 1]>>, now |-> 2]"); err != nil || v.Now != 2 {
		t.Errorf("Pick gave %+v, %v", v, err)
	}
}

func TestEncode(t *testing.T) {
	same := func(_ reflect.Type, n int64) int64 { return n }
	got, err := Encode([]core.Command{{Op: core.OpHalt, By: `" \/ TRUE`}, {}}, same)
	if want := `<<[op |-> "halt", by |-> "%22+%5C%2F+TRUE"] @@ NoCommand, NoCommand>>`; err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	if _, err := Encode(core.Command{Time: 1 << 31}, same); err == nil {
		t.Error("a time beyond 32 bits was accepted")
	}
}
