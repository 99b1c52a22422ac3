package graph

import (
	"bytes"
	"os"
	"strings"
	"testing"
)

func TestCommittedGraph(t *testing.T) {
	data, err := os.ReadFile("../../../" + File)
	if err != nil || len(data) >= 2<<20 {
		t.Fatalf("%d bytes, %v; want under 2 MiB", len(data), err)
	}
	g, err := Read(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	if hash, err := SpecHash(); err != nil || hash != g.Spec {
		t.Fatalf("the specification has changed and its graph has not: run `make graph` (%v)", err)
	}
	counts, err := g.Replay()
	if err != nil || counts.Refusals == 0 || counts.Refusals == counts.Edges {
		t.Fatalf("%+v, %v", counts, err)
	}
}

func TestAWrongEdgeFails(t *testing.T) {
	const started, seeded = `out <<[kind |-> "started"]>>`, `to [seeds |-> {[grant |-> [role |-> "r"]]}]`
	for lines, want := range map[string]string{
		seeded + "\n" + started:                       "",
		seeded + "\n" + `out <<[kind |-> "halted"]>>`: "events (-specification",
		started: "state (-specification",
	} {
		b := NewBuilder()
		for line := range strings.SplitSeq("from <<>>\n"+`cmd [op |-> "start", grants |-> <<[role |-> "r"]>>]`+"\n"+lines, "\n") {
			if mine, err := b.Take(line); !mine || err != nil {
				t.Fatal(line, err)
			}
		}
		g, err := Union(b)
		if err != nil {
			t.Fatal(err)
		}
		_, err = g.Replay()
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", lines, err, want)
		}
	}
}
