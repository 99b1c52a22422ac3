package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/internal/facts"
)

func TestNoNameReachesAnothersRun(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		r.is(string(r.Engine.Run("a/b", "c/#d")), "p/a%2Fb/c%2F%23d")
		fresh := r.Engine.Run("a", "")
		r.is(fmt.Sprint(strings.HasPrefix(string(fresh), "p/a/#"), fresh == r.Engine.Run("a", "")), "true false")
	})
}

func TestAToolIsOfferedIfItsCallerCouldUseIt(t *testing.T) {
	const tools = `
roles: {clerk: [agent], manager: [boss]}
tools:
  open: {}
  mine: {roles: [manager, clerk]}
  theirs: {roles: [manager]}
  final: {irreversible: true}
  off: {}
  multi:
    cases:
      - {name: a, when: args.a, roles: [manager]}
      - {name: b, when: args.b}
  search: {reads: {record: row, id: result.id}, mask_after_empty: 1}
`
	for mode, want := range map[string]string{"": "open mine", "enforce: false": "open mine theirs final multi search unlisted"} {
		onRig(t, mode+tools, func(r *rig) {
			r.act(core.Command{Op: core.OpDisable, Origin: core.Origin{Tool: "off"}})
			r.act(core.Command{Op: core.OpDisable, Origin: core.Origin{Tool: "multi.b"}})
			r.call("search", "{}", "{}")
			all := []core.ToolID{"open", "mine", "theirs", "final", "off", "multi", "search", "unlisted"}
			offered, err := r.Offers("agent", "run", all)
			r.ok(err)
			var got []string
			for _, tool := range all {
				if offered[tool] {
					got = append(got, string(tool))
				}
			}
			r.is(strings.Join(got, " "), want)
		})
	}
}

func TestOnlyACallThatCouldBeSentIsRouted(t *testing.T) {
	for mode, want := range map[string][]string{"": nil, "enforce: false": {"route other false", "other {}"}} {
		onRig(t, mode+shop, func(r *rig) {
			r.route("send", facts.Route{Server: "watched"})
			r.route("other", facts.Route{Server: "watched"})
			r.start("send", "{}", func(req *engine.Request) { req.Fault = core.ReasonTooLarge }).ends("refused too_large")
			r.targetHeard()
			r.start("other", "{}")
			r.targetHeard(want...)
		})
	}
}

func TestOnlyAPinnedToolIsAskedForItsDefinition(t *testing.T) {
	pin := "sha256:" + strings.Repeat("a", 64)
	pinned := strings.NewReplacer("get: {", "get: {pin: '"+pin+"', ", "undo: {", "undo: {pin: '"+pin+"', ")
	const more = "  edit: {writes: {record: row, id: args.id, recheck: {tool: get, args: {id: id}}}}"
	for text, asks := range map[string]string{booking + more: "false", pinned.Replace(booking) + more: "true"} {
		onRig(t, text, func(r *rig) {
			r.CompensateThrough(r)
			r.route("get", facts.Route{Server: "watched", Pin: pin})
			r.route("undo", facts.Route{Server: "watched", Pin: pin})
			r.start("get", "{}")
			r.targetHeard("route get "+asks, "get {}")
			r.start("edit", r.read(""))
			r.targetHeard("route get "+asks, `get {"id":"A"} of its own`)
			r.compensate(r.book())
			r.is(r.take(&r.asked)[0], "route undo "+asks)
		})
	}
}

func TestAClientsIDIsMadeFitForTheLedger(t *testing.T) {
	long := strings.Repeat("7", 600)
	for id, want := range map[string]string{
		`17`: `17`, `"a"`: `"a"`, `[1]`: `null`, `{"a":1}`: `null`, `12345678901234567890123`: `12345678901234567890123`,
		long: `"` + long[:512] + `…`, `"` + long + `"`: `"` + long[:512] + `…`,
	} {
		if got := engine.Invocation([]byte(id)); !strings.HasPrefix(got, want) {
			t.Errorf("%.30s became %s", id, got)
		}
	}
}

func TestATransportCanAskWhetherTheGateIsHalted(t *testing.T) {
	onRig(t, shop, func(r *rig) {
		r.is(fmt.Sprint(r.Halted()), "false <nil>")
		r.act(core.Command{Op: core.OpHalt})
		r.is(fmt.Sprint(r.Halted()), "true <nil>")
	})
}
