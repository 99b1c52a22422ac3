package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/interlock-gate/interlock/internal/pgtest"
)

func TestTortureArchivesUnderLoadWithKillsAndARotation(t *testing.T) {
	for _, store := range []string{"sqlite", "postgres"} {
		t.Run(store, func(t *testing.T) {
			w := newWorld(t, loaded)
			if store == "postgres" {
				w.ledger = append(w.ledger, "--ledger", pgtest.Database(t))
			}
			w.archiveUnderLoad(int64(scale(6000, 1_000_000)), time.Duration(scale(400, 8000))*time.Millisecond)
		})
	}
}

// archiveUnderLoad kills each archive at a random moment, and gives the next one longer.
func (w *world) archiveUnderLoad(events int64, life time.Duration) {
	const eventsOfACall = 2 // at least
	w.run("grant", "someone", "role")
	w.write("first.pub", w.run("ledger", "key"))
	size := func() (n int64) {
		_, err := fmt.Sscan(string(doc(w.run("ledger", "checkpoint")).at("size")), &n)
		w.ok(err)
		return n
	}
	filler := w.load("filler", 64, 5000)
	for filler.answers.Load()*eventsOfACall < events/2 {
		time.Sleep(20 * time.Millisecond)
	}
	w.write("checkpoint", w.run("ledger", "checkpoint"))
	for size() < events {
		time.Sleep(life / 4)
	}
	filler.kill()
	before, filled := time.Now().Add(time.Millisecond).Format(time.RFC3339Nano), size()
	busy := w.load("busy", 1, 5000)
	defer busy.kill()

	dice, kills := rand.New(rand.NewPCG(*seed, 0)), 0
	for life /= 8; ; life += life / 4 {
		archive := w.command("ledger", "archive", "--before", before, "old")
		var out strings.Builder
		archive.Stdout, archive.Stderr = &out, &out
		w.ok(archive.Start())
		timer := time.AfterFunc(life/2+time.Duration(dice.Int64N(int64(life))), func() { _ = archive.Process.Kill() })
		err := archive.Wait()
		timer.Stop()
		if err != nil && archive.ProcessState.Exited() {
			w.Fatal(out.String())
		}
		if kills == 3 || kills < 3 && err == nil {
			w.run("key", "rotate")
		}
		if err == nil {
			break
		}
		kills++
	}
	answered := busy.answers.Load()
	w.eventually("the gate to go on", func() bool { return busy.answers.Load() > answered+10 })
	busy.kill()
	for _, report := range busy.told {
		if report.at("reason").text() == "ledger" {
			w.Fatalf("a call was lost to the archive: %s", report)
		}
	}
	flags := []string{"ledger", "verify", "--key", "first.pub", "--checkpoint", "checkpoint"}
	var left, archived int64
	alone := w.run(flags...)
	_, err := fmt.Sscanf(alone, "verified %d", &left)
	w.ok(err)
	archived = size() - left
	if archived < filled {
		w.Errorf("%d of %d events were archived", archived, filled)
	}
	w.contains(w.run(append(flags, "--archive", "old")...),
		fmt.Sprintf("verified %d events: the signatures hold, the rules allow every decision, and no invariant is broken", size()))
	w.Logf("%d events were archived, over %d kills, while %d calls were answered", archived, kills, answered)
}
