package e2e_test

import (
	"os"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/internal/pgtest"
)

// confirmedRefund makes a refund wait, has it confirmed, and returns its arguments and the call's name.
func (p *pair) confirmedRefund(charge string) (args, call string) {
	p.Helper()
	args = p.read(charge)
	call = p.refuses("confirmed", args, "confirmation").report().at("call").text()
	p.run("confirm", call, "--as", "requester")
	return args, call
}

// This is the drill of docs/restoring.md, with a gate that runs throughout.
func TestTortureTheRestoreDrill(t *testing.T) {
	for _, store := range []string{"sqlite", "postgres"} {
		t.Run(store, func(t *testing.T) {
			w := newWorld(t, billing+"wait: 0s\n")
			if store == "postgres" {
				w.ledger = append(w.ledger, "--ledger", pgtest.Database(t))
			}
			p := w.pair().greet("{}")
			args, _ := p.confirmedRefund(`"C1"`)
			w.contains(w.run("ledger", "backup", "backup.db"), "wrote backup.db")
			_, answer := p.through("confirmed", args, textResult("paid"))
			w.ended(answer, "executed executed")
			_, lost := p.confirmedRefund(`"C2"`)
			p.agent.call("echo", "{}")
			p.server.gets(`{"method":"tools/call"}`)

			said := w.run("ledger", "restore", "backup.db", "--note", "a drill")
			w.contains(said, "the gate is halted")
			w.ended(p.agent.next(), "failed unknown ledger")
			p.server.gets(`{"method":"notifications/cancelled"}`)
			w.recorded(`{"kind":"restored","note":"a drill"}`)
			_, replaced, _ := strings.Cut(strings.Split(said, "\n")[0], "--state ")
			kept, err := (&world{T: t, dir: w.dir}).command("calls", "--json", "--state", strings.Trim(replaced, `"`)).Output()
			w.ok(err)
			w.contains(string(kept), `"call":"`+lost+`"`)

			p.agent.call("confirmed", args)
			w.ended(p.agent.next(), "refused not_sent halted")
			w.run("resume")
			p.refuses("confirmed", args, "stale")
			p.refuses("confirmed", p.read(`"C1"`), "confirmation")
			w.exits(1, "confirm", lost, "--as", "requester")
		})
	}
}

func TestTortureAnOldCopyStopsTheGateUntilTheLossIsAccepted(t *testing.T) {
	w := newWorld(t, billing+"wait: 0s\n")
	w.run("disable", "nothing")
	old := w.file("state/ledger.db")
	w.run("revoke", "agent", "support")
	w.write("state/ledger.db", old)
	w.contains(w.exits(2, "proxy", "--policy", "policy.yaml", "--", "true"), "interlock ledger accept-loss")
	w.contains(w.exits(2, "resume"), "event 2 is gone")
	w.contains(w.exits(1, "ledger", "verify"), "event 2 is gone")
	w.contains(w.run("ledger", "accept-loss"), "has its first 1 events")
	w.run("resume")
	w.run("ledger", "verify")

	w.ok(os.Remove(w.path("state/ledger.db")))
	w.contains(w.exits(2, "calls"), "emptied or deleted")
}

func TestAHaltOnTheWrongLedgerSaysSo(t *testing.T) {
	w := newWorld(t, billing)
	w.contains(w.exits(2, "calls"), "there is no ledger")
	w.contains(w.run("halt"), "so this starts one")
	w.contains(w.run("halt"), "no gate has ever started")
	w.run("resume")
	w.pair().greet("{}")
	if said := w.run("halt"); said != "halted\n" {
		t.Errorf("got %q", said)
	}
}
