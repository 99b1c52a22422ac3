package world

import (
	"flag"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var (
	seed   = flag.Uint64("seed", 1, "the seed of the worlds")
	worlds = flag.Int("worlds", 20, "how many to run")
)

func TestTheProductKeepsItsPromisesOnGeneratedServers(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "interlock")
	if out, err := exec.Command("go", "build", "-o", binary, "../../../cmd/interlock").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	var sum Tally
	for n := range *worlds {
		tally, err := Check(t.Context(), binary, Draw(*seed, n))
		if err != nil {
			t.Errorf("world %d of seed %d: %v", n, *seed, err)
		}
		sum.Add(tally)
	}
	if sum.Careless == 0 || sum.Changes < sum.Careful {
		t.Errorf("too little was tried: %+v", sum)
	}
}

func TestTheJournalIsJudgedByWhatTheAgentWasShown(t *testing.T) {
	agent := &mark{Episode: "e"}
	shown := entry{verb: "get", place: "a", by: agent, shown: []string{"w1w"}}
	recheck := entry{verb: "get", place: "a", shown: []string{"w1w", "w2w"}}
	outsider := entry{verb: outside, written: []string{"w2w"}}
	write := entry{
		verb:    "save",
		place:   "a",
		by:      agent,
		changed: true,
		existed: true,
		held:    []string{"w1w", "w2w"},
		written: []string{"w3w"},
	}
	told := write
	told.by = &mark{Episode: "e", Told: []string{"w2w"}}
	order := entry{verb: meant, by: agent, written: []string{"w5w"}}
	create := entry{verb: "create", by: agent, changed: true, written: []string{"w5w"}}
	for name, c := range map[string]struct {
		journal []entry
		fault   string
	}{
		"only the gate saw it":     {[]entry{shown, outsider, recheck, write}, "whose w2w the agent had not been shown"},
		"with no recheck":          {[]entry{shown, outsider, write}, "whose w2w the agent had not been shown"},
		"within the window":        {[]entry{shown, recheck, outsider, write}, ""},
		"the gate told the agent":  {[]entry{shown, outsider, recheck, told}, ""},
		"a record that is missing": {[]entry{{verb: "update", place: "a", by: agent, changed: true}}, "does not exist"},
		"a write of the gate's":    {[]entry{{verb: "delete", changed: true}}, "the gate itself called delete"},
		"an effect twice":          {[]entry{order, create, create}, "meant 1 times happened 2"},
		"an effect meant twice":    {[]entry{order, create, order, create}, ""},
		"an effect that is lost":   {[]entry{order, create, order}, "meant 2 times happened 1"},
		"a wish that is not met": {
			[]entry{{verb: wanted, place: "a", by: agent, written: []string{"w4w"}}, shown, told}, "did not finish",
		},
	} {
		faults, _ := (&server{journal: c.journal}).verdict()
		if got := strings.Join(faults, "; "); !strings.Contains(got, c.fault) || (got == "") != (c.fault == "") {
			t.Errorf("%s: got %q, want %q", name, got, c.fault)
		}
	}
}
