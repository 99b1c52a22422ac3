package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// capped starts a proxy before the journalist, with a cap on its memory.
func (w *world) capped(mebibytes int) *peer {
	if testing.Short() {
		w.Skip("left out by -short, since the race detector needs more memory than the cap")
	}
	return w.limited(fmt.Sprint("-d ", mebibytes<<10), "--", "journalist", w.path("journal"))
}

// fill makes n calls, a hundred at a time, and counts how they ended by their reasons.
func (p *peer) fill(n int, tool string, args func(i int) string) map[string]int {
	reasons := map[string]int{}
	for first := 0; first < n; first += 100 {
		for i := first; i < min(n, first+100); i++ {
			p.call(tool, args(i))
		}
		for range min(n-first, 100) {
			reasons[p.next().report().at("reason").text()]++
		}
	}
	return reasons
}

func numbered(i int) string { return fmt.Sprintf(`{"n":%d}`, i) }

func (w *world) bytesOf(pattern string) (total int64) {
	names, err := filepath.Glob(w.path(pattern))
	w.ok(err)
	for _, name := range names {
		if info, err := os.Stat(name); err == nil {
			total += info.Size()
		}
	}
	return total
}

func TestTortureSmallValuesUnderAMemoryCap(t *testing.T) {
	w := newWorld(t, "version: 1\ntools:\n  echo: {}\n  objects: {reads: {record: r, each: result, id: item.a}}")
	agent := w.capped(400)
	list := func(item string, n int) string { return `{"a":[` + strings.Repeat(item+",", n-1) + item + `]}` }
	for _, c := range []struct{ args, want string }{
		{list(`{"a":1}`, 99_000), "executed executed"},
		{list(`0`, scale(99_000, 990_000)), "executed executed"},
		{list(`{"a":1}`, scale(101_000, 4<<20)), "refused not_sent too_large"},
		{list(`0`, scale(1<<20, 16<<20)), "refused not_sent too_large"},
		{`{` + strings.Repeat(`"a":0,`, scale(1<<20, 8<<20)) + `"a":0}`, "refused not_sent too_large"},
	} {
		agent.call("echo", c.args)
		w.ended(agent.next(), c.want)
	}
	agent.call("objects", numbered(scale(101_000, 2<<20)))
	answer := w.ended(agent.next(), "executed executed")
	w.contains(answer.at("result", "content", "1", "text").text(), "no evidence, since it holds more than")
	agent.call("objects", numbered(99_000))
	w.has(agent.next().report().at("evidence", "0"), `{"id":"0"}`)
}

func TestTortureStoredReadsKeepToTheirShare(t *testing.T) {
	share := scale(4, 256)
	w := newWorld(t, fmt.Sprintf("version: 1\nshares: {stored_mib: %d}\ntools:\n", share)+
		"  large: {reads: {record: r, id: result.id}}\n"+
		"  put: {writes: {record: r, id: args.id, as: row}, require: size(row.text) > 0}")
	agent := w.capped(400)
	var handles []doc
	for i := range 10 * share {
		agent.call("large", numbered(i))
		handles = append(handles, agent.next().handle())
	}
	if got, most := w.bytesOf("state/ledger.db"), int64(share+share/4+4)<<20; got > most {
		t.Errorf("the ledger has %d bytes, want at most %d", got, most)
	}
	agent.call("put", fmt.Sprintf(`{"id":0,"evidence":[%s]}`, handles[0]))
	w.contains(string(w.ended(agent.next(), "refused not_sent requirement_failed")), "again")
	agent.call("put", fmt.Sprintf(`{"id":%d,"evidence":[%s]}`, len(handles)-1, handles[len(handles)-1]))
	w.ended(agent.next(), "executed executed")
}

func TestTortureKeptCallsAndChargesUnderAMemoryCap(t *testing.T) {
	for name, c := range map[string]struct {
		share int
		tool  string
	}{
		"kept":    {scale(200, 100_000), "{writes: [], compensate: {tool: undo, args: {n: args.n}}}"},
		"charges": {scale(200, 250_000), "{limits: {max: 100000000, per: principal, window: 24h}}"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, fmt.Sprintf("version: 1\nshares: {%s: %d}\ntools:\n  undo: {writes: []}\n  work: %s", name, c.share, c.tool))
			if got := w.capped(2048).fill(c.share+100, "work", numbered); got[""] != c.share || got["overloaded"] != 100 {
				t.Errorf("got %v", got)
			}
		})
	}
}

func TestTortureChargesThatNeverExpireAreFolded(t *testing.T) {
	most := scale(2500, 400_000)
	w := newWorld(t, fmt.Sprintf("version: 1\nshares: {charges: 2000}\ntools:\n  work: {limits: {max: %d, per: principal}}", most))
	if got := w.capped(400).fill(most+100, "work", numbered); got[""] != most || got["limit_reached"] != 100 {
		t.Errorf("got %v", got)
	}
}

func TestNoCallIsRefusedForRoomThatHasComeFree(t *testing.T) {
	w := newWorld(t, "version: 1\nshares: {charges: 2}\ntools:\n"+
		"  brief: {limits: {max: 100, per: principal, window: 50ms}}\n  lasting: {limits: {max: 100, per: principal}}")
	agent := w.proxy("--", "journalist", w.path("journal"))
	for _, tool := range []string{"brief", "brief", "brief", "lasting", "lasting", "lasting", "lasting"} {
		agent.call(tool, "{}")
		w.ended(agent.next(), "executed executed")
		time.Sleep(60 * time.Millisecond) // past the window
	}
}

func TestTortureWaitingCallsAddNothingToAList(t *testing.T) {
	w := newWorld(t, "version: 1\nceiling: 10m\nlate: 0s\nshares: {calls: 4096}\n"+
		"tools:\n  hang: {}\n  many: {reads: {record: r, each: result, id: item}}")
	w.run("resume") // which makes the ledger
	waiting := scale(300, 1000)
	for range scale(1, 2) {
		other := w.capped(400)
		for range waiting {
			other.call("hang", "{}")
		}
	}
	w.eventually("the calls to run", func() bool { return strings.Count(w.run("calls", "--running"), "\n") > waiting*scale(1, 2) })
	agent := w.capped(400)
	agent.call("many", `{"page":0}`)
	w.ended(agent.next(), "executed executed")
	archive := "ledger archive --before 0s " + w.path("archive")
	for _, command := range []string{"disable nothing", "ledger verify", archive, "ledger verify"} {
		capped := exec.Command("sh", "-c", `ulimit -d 409600; exec interlock "$@" `+command, "sh", w.ledger[0], w.ledger[1])
		if out, err := capped.CombinedOutput(); err != nil {
			t.Errorf("%s: %v: %.300s", command, err, out)
		}
	}
}

// inMountNamespace reports whether the test may mount. If not, it has run the test again where it may.
func inMountNamespace(t *testing.T) bool {
	const inside = "INTERLOCK_TEST_INSIDE"
	if os.Getenv(inside) != "" {
		return true
	}
	t.Parallel()
	if exec.Command("unshare", "-Urm", "true").Run() != nil {
		t.Skip("NOT RUN: unshare cannot make a mount namespace here")
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	again := exec.Command("unshare", "-Urm", self, "-test.run", "^"+t.Name()+"$", fmt.Sprint("-full=", *full))
	again.Env = append(os.Environ(), inside+"=1")
	if out, err := again.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	return false
}

func TestTortureAFullDiskLeavesRoomToHaltAndToArchive(t *testing.T) {
	if !inMountNamespace(t) {
		return
	}
	w := newWorld(t, billing)
	w.ok(os.Mkdir(w.path("state"), 0o700))
	w.ok(unix.Mount("disk", w.path("state"), "tmpfs", 0, fmt.Sprintf("size=%dm", scale(8, 80))))
	t.Cleanup(func() { _ = unix.Unmount(w.path("state"), unix.MNT_DETACH) })
	agent := w.proxy("--log-level", "warn", "--", "journalist", w.path("journal"))
	for agent.fill(100, "echo", numbered)["ledger"] == 0 {
		continue
	}
	w.contains(w.log(), "the disk is full")
	w.ok(agent.cmd.Process.Kill())
	_ = agent.cmd.Wait()
	if filler, err := os.Create(w.path("state/filler")); err == nil {
		for err == nil {
			_, err = filler.Write(make([]byte, 4096))
		}
		w.ok(filler.Close())
	}
	w.contains(w.run("halt"), "halted")
	w.run("ledger", "archive", "--before", "0s", "archive")
	w.run("resume")
	if got := w.proxy("--", "journalist", w.path("journal")).fill(100, "echo", numbered); got[""] != 100 {
		t.Errorf("after the archive: %v", got)
	}
}
