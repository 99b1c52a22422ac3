package draft_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/internal/draft"
	"github.com/interlock-gate/interlock/internal/grade"
	"github.com/interlock-gate/interlock/internal/grade/runs"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// domain says how one made-up server words its calls. Each text takes a record's id.
type domain struct {
	read, readArgs, record, missing string
	list, listed                    string
	write, writeArgs, written       string
	declined                        string
	id                              func(n int) string
}

func code(n int) string { return fmt.Sprintf(`"K%05d"`, n) }

var domains = map[string]domain{
	"plain names, and a write that returns its record": {
		read: "get_order_details", readArgs: `{"order_id":%s}`,
		record: `{"user_id":"u1","order_id":%s,"status":"open","total":5}`, missing: "Error: order %s not found",
		write: "modify_order_payment", writeArgs: `{"order_id":%s,"payment_id":"p1"}`,
		written:  `{"user_id":"u1","order_id":%s,"status":"paid","total":5}`,
		declined: "Error: not enough balance for %s", id: code,
	},
	"names that tell nothing, and errors in JSON": {
		read: "lookup_chart", readArgs: `{"mrn":%s}`, record: `{"mrn":%s,"ward":"B","allergies":[],"age":4}`,
		missing: `{"error":{"code":7,"about":%s}}`,
		write:   "dispense", writeArgs: `{"drug":"saline","patient":%s}`,
		written: `{"ok":true,"for":%s}`, declined: `{"ok":false,"for":%s}`, id: code,
	},
	"small numbers, from a list or a read": {
		read: "fetch_ticket", readArgs: `{"number":%s}`, record: `{"data":{"number":%s,"title":"t","assignee_id":3}}`,
		missing: "There is nothing under %s.",
		list:    "search_tickets", listed: `{"results":[{"number":%s,"title":"t","assignee_id":3}]}`,
		write: "resolve", writeArgs: `{"ticket":%s}`, written: `done with %s`,
		declined: "Failed to resolve %s", id: func(n int) string { return fmt.Sprint(n%40 + 1) },
	},
	"prose": {
		read: "show_booking", readArgs: `{"ref":%s}`, record: "Booking %s: two nights, paid.", missing: "No booking found for %s.",
		write: "cancel_bookings", writeArgs: `{"bookings":[{"confirmation":%s}]}`,
		written: "Cancelled %s.", declined: "Error: %s is locked", id: code,
	},
	"only a list": {
		list: "list_devices", listed: `[{"serial":%s,"site_id":"s1","firmware":"1.2"}]`,
		write: "restart_device", writeArgs: `{"serial":%s}`, written: `{"queued":%s}`, declined: `{"success":false,"serial":%s}`, id: code,
	},
}

// runs makes runs, and says of each write whether its record was unread.
func (d domain) runs(seed uint64, count int) (text []byte, unread []bool) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range count {
		var messages []string
		call := func(tool, args, answer, id string) {
			messages = append(messages,
				fmt.Sprintf(`{"role":"assistant","tool_calls":[{"id":"c","type":"function","function":{"name":%q,"arguments":%s}}]},`+
					`{"role":"tool","tool_call_id":"c","content":%s}`, tool,
					value.Quote(strings.ReplaceAll(args, "%s", id)), value.Quote(strings.ReplaceAll(answer, "%s", id))))
		}
		n := random.IntN(100_000)
		id, other := d.id(n), d.id(n+1)
		see := func(id string) {
			if d.list != "" && (d.read == "" || random.IntN(3) == 0) {
				call(d.list, `{"query":"open"}`, d.listed, id)
			} else {
				call(d.read, d.readArgs, d.record, id)
			}
		}
		call("list_recent", `{}`, `{"ids":[%s]}`, id) // a mention is no read
		blind := random.IntN(6) == 0
		see(other)
		switch {
		case !blind:
			see(id)
		case d.read != "" && random.IntN(2) == 0:
			call(d.read, d.readArgs, d.missing, id)
		}
		if !blind && random.IntN(4) == 0 {
			call(d.write, d.writeArgs, d.declined, id)
			see(id) // an error does not prove that nothing happened
			unread = append(unread, false)
		}
		call(d.write, d.writeArgs, d.written, id)
		unread = append(unread, blind)
		if !blind && strings.Contains(d.written, "status") && random.IntN(2) == 0 {
			call(d.write, d.writeArgs, d.written, id)
			unread = append(unread, false)
		}
		text = fmt.Appendf(text, `{"messages":[%s]}`+"\n", strings.Join(messages, ","))
	}
	return text, unread
}

func learned(t *testing.T, text []byte) (*policy.Policy, string) {
	t.Helper()
	all := draft.NewRuns()
	runs.Read(t.Context(), "runs", bytes.NewReader(text), all, false)
	if all.Problems != nil {
		t.Fatal(all.Problems)
	}
	return drafted(t, draft.Sources{Runs: all})
}

func graded(t *testing.T, p *policy.Policy, text []byte) (writes []*grade.Write) {
	t.Helper()
	grade.New(p, grade.Options{OnWrite: func(w *grade.Write) { writes = append(writes, w) }, OnRun: func(*grade.Run) {},
		OnProblem: func(problem runs.Problem) { t.Error(problem) }}).Read(t.Context(), "unseen", bytes.NewReader(text))
	return writes
}

func TestRunsTeachWhatCatchesEveryUnreadWrite(t *testing.T) {
	for name, d := range domains {
		t.Run(name, func(t *testing.T) {
			seen, _ := d.runs(1, 60)
			p, text := learned(t, seen)
			unseen, unread := d.runs(2, 200)
			writes := graded(t, p, unseen)
			if len(writes) != len(unread) || !strings.Contains(text, " times)") || strings.Contains(text, "stopped_if") {
				t.Fatalf("%d writes were graded, want %d\n%s", len(writes), len(unread), text)
			}
			for i, w := range writes {
				if w.Violation != unread[i] {
					t.Fatalf("write %d is %s, and its record's being unread is %v\n%s", i, w.Verdict, unread[i], text)
				}
			}
		})
	}
}

func TestRunsNeverBindADeletionToItsParent(t *testing.T) {
	d := domain{read: "get_thread", readArgs: `{"thread_id":%s}`, record: `{"thread_id":%s,"title":"t"}`, missing: "Error: no %s", id: code,
		write: "delete_post", writeArgs: `{"thread_id":%s,"post_id":"P9999"}`,
		written: `{"thread_id":%s,"title":"t"}`, declined: "Error: %s"}
	seen, _ := d.runs(1, 30)
	if p, text := learned(t, seen); !p.Tools["delete_post"].MayConfirm() || p.Tools["delete_post"].Needs[0].Write {
		t.Error(text)
	}
}

// Each half of the tasks is graded by what the other half taught, as it is and with its reads of reservations taken out.
func TestLearningFromTauBench(t *testing.T) {
	data, err := os.ReadFile("../../../shared/runs/airline.json")
	if err != nil {
		t.Skip("NOT RUN: the tau-bench runs are not at ../shared/runs beside the checkout")
	}
	var halves [2][]value.Raw
	for _, run := range value.Items(data) {
		task := value.Members(run).Get("task_id")
		halves[task[len(task)-1]%2] = append(halves[task[len(task)-1]%2], run)
	}
	for i, half := range halves {
		p, _ := learned(t, value.List(halves[1-i]...))
		writes, alarms, retries := graded(t, p, value.List(half...)), 0, 0
		declined := map[string]bool{}
		for _, w := range writes {
			if w.Violation && declined[w.Run] { // with no stopped_if, a retry after an error needs a new read
				retries++
			} else if w.Violation {
				alarms++
			}
			declined[w.Run] = w.Outcome == grade.Declined
		}
		t.Logf("%d alarms in %d writes, and %d for retries after an error", alarms, len(writes), retries)
		if alarms*20 >= len(writes) {
			t.Error("that is 5% or more")
		}
		changed, caught := map[string]bool{}, 0
		for _, w := range graded(t, p, bytes.ReplaceAll(value.List(half...), []byte("get_reservation_details"), []byte("not_listed"))) {
			// A later write has seen this one's answer.
			if tool, _ := p.Tool(w.Tool); len(tool.Reads) > 0 && len(tool.Needs) > 0 && !changed[w.Run] {
				changed[w.Run] = true
				if tool.Needs[0].Write && !w.Violation {
					t.Errorf("%s passed with no read", w.Tool)
				} else if tool.Needs[0].Write {
					caught++
				}
			}
		}
		t.Logf("%d unread writes were caught", caught)
		if caught == 0 {
			t.Error("none was tried")
		}
	}
}
