package e2e_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/interlock-gate/interlock/internal/pgtest"
	"github.com/interlock-gate/interlock/trace"
)

const customers = `version: 1
name: shop
wait: 0s
mode: receipts
tools:
  get: {reads: {record: customer, id: result.id, aliases: result.email}}
  list: {reads: {record: customer, each: result, id: item.id}}
  update: &update
    writes: {record: customer, id: args.id}
    require: customer.name != "nobody"
    limits: {max: 3, per: principal}
    compensate: {tool: restore, args: {id: args.id, name: customer.name}}
  risky: {<<: *update, confirm: true}
  restore: {irreversible: true}
`

// shop is a gate whose agent runs the tools itself.
type shop struct {
	*site
	at trace.Location
}

func newShop(t *testing.T, store string) shop {
	w := newWorld(t, customers)
	at := trace.Location{Dir: w.path("state")}
	if store == "postgres" {
		at.Postgres = pgtest.Database(t)
		w.ledger = append(w.ledger, "--ledger", at.Postgres)
	}
	return shop{w.serve(), at}
}

func (s shop) call(tool, args string) doc {
	return s.do(http.StatusOK, s.agent, "POST /v1/runs/r/calls", fmt.Sprintf(`{"tool":%q,"arguments":%s}`, tool, args))
}

// done makes a call and reports its answer, and returns the call's name.
func (s shop) done(tool, args, report string) string {
	s.Helper()
	task := s.has(s.call(tool, args), `{"task":{}}`).at("task")
	s.do(http.StatusOK, s.agent, "POST /v1/tasks/"+task.at("id").text(), report)
	return task.at("call").text()
}

// plant puts a marker in each field that is contents: ids, aliases, names and values of arguments, records, errors and
// notes. It leaves a doubt on the customer "B", and an open request.
func (s shop) plant(marker string) (doubted, request string) {
	fill := strings.NewReplacer("§", marker).Replace
	read := func(id string) {
		s.done("get", fill(`{"q":"§"}`), fill(`{"result":{"id":"`+id+`§","email":"`+id+`§@example.com","name":"§"}}`))
	}
	read("A")
	s.done("update", fill(`{"id":"A§@example.com","§":["§"]}`), fill(`{"result":"now §"}`))
	read("A")
	failed := s.done("update", fill(`{"id":"A§","n":2}`), fill(`{"error":"no §"}`))
	s.run("settle", failed, "--target", "executed", "--note", fill("asked §"))
	read("A")
	rejected := s.call("risky", fill(`{"id":"A§","n":3}`)).at("end", "call").text()
	s.run("reject", rejected, "--as", "requester", "--note", fill("not §"))
	request = s.call("risky", fill(`{"id":"A§","n":"§"}`)).at("end", "call").text()
	s.done("list", "{}", fill(`{"result":[{"id":"B§","name":"§"},{"id":"stays"}]}`))
	doubted = s.call("update", fill(`{"id":"B§"}`)).at("task", "call").text()
	s.run("cancel", doubted, "--note", fill("stop §"))
	return doubted, request
}

// everything returns all that an operator or a holder of the key can see, by where it is.
func (s shop) everything() map[string]string {
	all := map[string]string{}
	commands := []string{
		"ledger export", "ledger export --archive old", "ledger export --since 1h", "ledger verify", "calls", "calls --json",
		"calls --json --pending --unknown --compensable",
	}
	pages := []string{"status", "calls?pending=true&unknown=true&compensable=true", "timeline", "acts", "ledger"}
	s.write("whole.jsonl", s.run("ledger", "export", "--archive", "old"))
	for line := range strings.Lines(s.run("calls", "--json", "--file", "whole.jsonl")) {
		call := doc(line).at("call").text()
		commands = append(commands, "explain --json --file whole.jsonl "+call)
		out, _ := s.command("explain", "--json", call).CombinedOutput() // which fails for an archived call
		all["explain "+call] = string(out)
	}
	for _, command := range commands {
		all[command] = s.run(strings.Fields(command)...)
	}
	for _, page := range pages {
		all["/v1/"+page] = string(s.do(http.StatusOK, s.operator, "GET /v1/"+page, ""))
	}
	all["what is stored beside the ledger"] = s.decrypted()
	s.ok(filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			all[path] = s.unpacked(path)
		}
		return err
	}))
	return all
}

func (s shop) unpacked(path string) string {
	data, err := os.ReadFile(path)
	s.ok(err)
	if packed, err := gzip.NewReader(strings.NewReader(string(data))); err == nil {
		data, err = io.ReadAll(packed)
		s.ok(err)
	}
	return string(data)
}

func (s shop) decrypted() string {
	ledger, err := trace.Open(s.at, slog.New(slog.DiscardHandler))
	s.ok(err)
	defer ledger.Close()
	var all []byte
	s.ok(ledger.Update(func(tx *trace.Tx) {
		tx.Delete(func(name uint64) bool {
			all = append(all, tx.Get(name)...)
			return false
		})
	}))
	return string(all)
}

func TestWhatIsErasedIsFoundNowhere(t *testing.T) {
	const marker = "zqmarker"
	for name, erasures := range map[string][]string{
		"sqlite by record":      {"--record customer:A" + marker + "@example.com", "--record customer:B" + marker},
		"postgres by principal": {"--principal requester"},
		"sqlite by time":        {"--before 2100-01-01"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, strings.Fields(name)[0])
			s.verify = []string{"--archive", "old", "--checkpoint", "checkpoint"}
			s.done("get", `{"q":"`+marker+`"}`, `{"result":{"id":"B`+marker+`"}}`)
			s.run("ledger", "archive", "--before", "2100-01-01", "old")
			doubted, request := s.plant(marker)
			s.write("checkpoint", s.run("ledger", "checkpoint"))
			before := s.everything()
			for _, place := range []string{"ledger export", "calls", "/v1/timeline", "/v1/acts", "what is stored beside the ledger"} {
				s.contains(before[place], marker)
			}
			s.contains(strings.SplitN(before["ledger export --archive old"], `"kind":"archived"`, 2)[0], marker)
			if strings.Contains(s.run("ledger", "export", "--no-contents"), marker) {
				t.Error("an export without contents has the marker")
			}

			for _, what := range erasures {
				s.run(append([]string{"ledger", "erase", "--note", "on request"}, strings.Fields(what)...)...)
			}
			for place, text := range s.everything() {
				if at := strings.Index(text, marker); at >= 0 {
					t.Errorf("%s still has …%s", place, text[max(0, at-200):at+len(marker)])
				}
			}
			s.recorded(`{"kind":"erased","note":"on request"}`)
			s.keepsItsLocks(marker, doubted, request)
		})
	}
}

func (s shop) keepsItsLocks(marker, doubted, request string) {
	s.has(doc(s.run("calls", "--json", "--unknown", "--tool", "update", "--outcome", "aborted")), `{"erased":true,"blocking":true}`)
	s.has(s.call("update", `{"id":"B`+marker+`","n":9}`), `{"end":{"reason":"record_in_doubt"}}`)
	s.run("settle", doubted, "--target", "executed", "--note", "checked")
	s.done("get", "{}", `{"result":{"id":"C","name":"c"}}`)
	s.has(s.call("update", `{"id":"C"}`), `{"end":{"reason":"limit_reached"}}`)
	s.contains(s.exits(1, "confirm", request, "--as", "requester"), "nobody can agree to what they cannot see")
}

func TestAnErasureTakesNoMoreThanItIsAsked(t *testing.T) {
	s := newShop(t, "sqlite")
	s.done("list", `{"q":"all"}`, `{"result":[{"id":"ann","name":"a"},{"id":"bob","name":"b"}]}`)
	s.done("update", `{"id":"bob","n":"one"}`, `{"result":"ok"}`)
	second := s.done("get", `{"q":"two"}`, `{"result":{"id":"cyd"}}`)
	s.contains(s.run("ledger", "erase", "--record", "customer:ann", "--note", "asked"), "erased the contents of 1 call and")
	s.run("ledger", "erase", "--call", second, "--note", "a mistake")
	s.contains(s.exits(1, "ledger", "erase", "--record", "customer:ann", "--note", "again"), "no stored contents matched")
	s.contains(s.exits(2, "ledger", "erase", "--record", "ann", "--note", "asked"), "a kind and an id")
	s.has(doc(s.run("calls", "--json", "--tool", "list")), `{"erased":true,"read":[{},{"id":"bob"}]}`)
	s.has(doc(s.run("calls", "--json", "--tool", "update")), `{"args":{"id":"bob","n":"one"}}`)
	s.has(doc(s.run("calls", "--json", "--tool", "get")), `{"erased":true}`)
	s.contains(s.run("ledger", "verify"), "1 confirmed, 2 not derivable, 0 contradicted")
}

func TestContentsEndWithTheirLifetime(t *testing.T) {
	s := shop{site: newWorld(t, customers+"keep_contents: 1s\n").serve()}
	s.done("get", `{"q":"fleeting"}`, `{"result":{"id":"fleeting","name":"f"}}`)
	s.eventually("the contents' end", func() bool { return !strings.Contains(s.run("ledger", "export"), "fleeting") })
	s.done("update", `{"id":"fleeting"}`, `{"result":"ok"}`)
}

func TestOnlyAReloadThatWasAskedForMayWeaken(t *testing.T) {
	const head = "version: 1\nname: p\nwait: 0s\ntools:\n  pay:\n"
	w := newWorld(t, head+"    writes: []\n    require: args.n < 9\n")
	agent := w.proxy(append([]string{"--watch"}, w.puppet()...)...)
	p := (&pair{w, agent, w.accept()}).greet("{}")
	w.write("policy.yaml", head+"    writes: []\n    require: args.n < 5\n")
	agent.gets(`{"method":"notifications/tools/list_changed"}`)
	p.refuses("pay", `{"n":7}`, "requirement_failed")

	w.write("policy.yaml", head)
	w.eventually("the refusal", func() bool { return strings.Contains(w.log(), "pay is laxer: a call need not meet `args.n < 5`") })
	p.refuses("pay", `{"n":7}`, "requirement_failed")
	w.ok(agent.cmd.Process.Signal(syscall.SIGHUP))
	agent.gets(`{"method":"notifications/tools/list_changed"}`)
	w.recorded(`{"kind":"started","note":"pay is laxer: it is taken for a read; ` +
		`pay is laxer: a call need not meet ` + "`args.n < 5`" + `"}`)
}

func TestNoCallReachesTheGatesOwnFiles(t *testing.T) {
	w := newWorld(t, "version: 1\nenforce: false\n")
	agent := w.proxy(append([]string{"--record", "calls.jsonl"}, w.puppet()...)...)
	p := (&pair{w, agent, w.accept()}).greet(`{"roots":{}}`)
	for _, path := range []string{w.path("state/key"), "policy.yaml", "./calls.jsonl"} {
		p.refuses("read", fmt.Sprintf(`{"path":%q}`, path), "gate_files")
	}
	p.agent.ask("resources/read", `{"uri":"file://`+w.path("state/key")+`"}`)
	w.contains(p.agent.next().at("error", "message").text(), "the gate's own state folder")

	p.through("read", `{"path":"../key"}`, textResult("another"))
	p.server.send(`{"jsonrpc":"2.0","id":"roots","method":"roots/list"}`)
	w.ok(os.Mkdir(w.path("sub"), 0o700))
	p.agent.answer(p.agent.gets(`{"method":"roots/list"}`), `{"roots":[{"uri":"file://`+w.path("sub")+`"}]}`)
	p.server.gets(`{"id":"roots"}`)
	p.refuses("read", `{"path":"../policy.yaml"}`, "gate_files")
}

func TestADiffCountsTheRecordedCallsThatWouldGoTheOtherWay(t *testing.T) {
	s := newShop(t, "sqlite")
	for _, name := range []string{"ann", "nobody", "bob", "cyd"} {
		s.done("get", "{}", `{"result":{"id":"`+name+`","name":"`+name+`","age":3}}`)
		s.call("update", `{"id":"`+name+`"}`)
	}
	for _, c := range [][3]string{
		{`!= "nobody"`, `!= "bob"`, "of 4 recorded calls, 2 would go the other way: 1 let through, 1 stopped"},
		{"max: 3", "max: 1", "2 would go the other way: 0 let through, 2 stopped"},
		{`name != "nobody"`, "age > 1", "4 cannot be judged"},
	} {
		s.write("new.yaml", strings.Replace(customers, c[0], c[1], 1))
		out, _ := s.command("policy", "diff", "policy.yaml", "new.yaml").CombinedOutput()
		s.contains(string(out), c[2])
	}
}
