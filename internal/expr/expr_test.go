package expr

import (
	"flag"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/interlock-gate/interlock/internal/value"
)

var compiler Compiler

func compile(t interface{ Fatal(...any) }, source string) *Expr {
	e, fault := compiler.Compile(source, false, []string{"args"})
	if fault != nil {
		t.Fatal(source, fault)
	}
	return e
}

func over(args any) *Scope {
	return &Scope{Work: Work, Variable: func(string) (any, bool) { return args, true }}
}

func parsed(t *testing.T, text string) any {
	args, err := value.ParseStrict([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return args
}

func TestExpressions(t *testing.T) {
	args := parsed(t, `{"n":49,"x":49.99,"whole":50.0,"big":9007199254740993,"tenth":0.1,"list":[0.1,0.2],"path":"/a/./b/../c/",
		"json":"{\"id\": 9007199254740993}","twice":"{\"a\":1,\"a\":2}","cased":"[{\"a\":1,\"A\":2}]"}`)
	for rule, want := range map[string]string{
		"args.n < args.x && args.x < args.whole && args.whole == 50 && args.n == 49.0":                   "true",
		"args.tenth + 0.2 == 0.3 && sum(args.list) <= 0.3 && args.x - args.n == 0.99":                    "true",
		"args.n / 2 == 24.5 && args.x * 100 == 4999":                                                     "true",
		"args.big == 9007199254740993 && args.big != 9007199254740992":                                   "true",
		`cleanPath(args.path) == "/a/c" && args.path.upperAscii().startsWith("/A")`:                      "true",
		`regex.extract(args.path, "/(\\w)/$").orValue("") == "c" && args.path.matches("b")`:              "true",
		"parseJSON(args.json).id == args.big && args.list.sortBy(x, -x)[0] == 0.2":                       "true",
		`cel.bind(l, args.list.filter(x, x > 0.1), l[0] == args["list"][size(l)])`:                       "true",
		`regex.extract(args.path, "z").orValue(null) == null`:                                            "true",
		`joinID(["a/b", args.whole, args.big]) == "a%2Fb/50/9007199254740993"`:                           "true",
		`joinID(["a/b", "c"]) == joinID(["a", "b/c"]) || joinID(["a%2Fb", "c"]) == joinID(["a/b", "c"])`: "false",
		`joinID(["a", args.x]) != ""`:                                                                    "fails",
		`joinID([null, "a"]) == "/a"`:                                                                    "true",
		`joinID(["a", null]) != ""`:                                                                      "fails",
		`joinID(["a", " "]) != ""`:                                                                       "fails",
		"args.x <= 49.98":                                                                                "false",
		"args.absent > 0":                                                                                "fails",
		"!(args.path > 0)":                                                                               "fails",
		"args.n / 0 > 0":                                                                                 "fails",
		"args.n":                                                                                         "fails",
		"parseJSON(args.path) != null":                                                                   "fails",
		"parseJSON(args.twice).a == 2":                                                                   "fails",
		"parseJSON(args.cased)[0].a == 1":                                                                "fails",
	} {
		holds, err := compile(t, rule).Holds(over(args), true)
		if got := map[bool]string{true: "fails", false: fmt.Sprint(holds)}[err != nil]; got != want || holds && err != nil {
			t.Errorf("%s: got %v, %v; want %s", rule, holds, err, want)
		}
	}
}

func TestANumberThatCannotBeHeldIsComparedWithNothing(t *testing.T) {
	args := parsed(t, `{"x":9.00000000000000000001,"list":[1,9.00000000000000000001],"deep":{"a":[9.00000000000000000001]},"nine":9}`)
	for _, rule := range []string{
		"args.x == 9", "args.x != 9", "9 == args.x", "args.nine != args.x", "args.x == args.x", "args.x > 9", "args.x + 0 == 9",
		"args.x in [9]", "!(args.x in [9])", "9 in args.list", "args.x in {9: 1}",
		"{9: true}[?args.x].hasValue()", "args.?x.orValue(0) == 9",
		"args.?x == optional.of(9)", "args.list == [1, 9]", `args.deep != {"a": [9]}`,
		"args.list.exists(n, n == 9)", "args.list.map(n, n) == [1, 9]",
		"sets.contains(args.list, [9])", "sets.intersects([9], args.list)",
		"size(args.list.distinct()) == 2", "math.greatest(args.list) == 9",
		`string(args.x) == "9"`, `"%s".format([args.x]) == "9"`, "int(args.x) == 9", "sum(args.list) == 10",
	} {
		if holds, err := compile(t, rule).Holds(over(args), true); err == nil {
			t.Errorf("%s gives %v", rule, holds)
		}
	}
	for _, rule := range []string{
		"args.deep != null", `"a" in args.deep`, "size(args.list + args.list) == 4", "args.list.exists(n, n == 1)",
	} {
		if holds, err := compile(t, rule).Holds(over(args), false); !holds {
			t.Errorf("%s compares no such number, and gives %v", rule, err)
		}
	}
}

// Without the bound, each of these runs for many seconds or takes gigabytes.
func TestNoExpressionsWorkIsTheAgentsToChoose(t *testing.T) {
	var a, b []any
	for n := range int64(40_000) {
		a, b = append(a, n), append(b, -n-1)
	}
	text := strings.Repeat("a", 1<<20)
	args := map[string]any{
		"a":       a,
		"b":       b,
		"nested":  []any{a},
		"text":    text,
		"part":    text[:1<<19] + "b",
		"n":       int64(1 << 40),
		"pattern": "(a{0,1000})b",
	}
	for _, source := range []string{
		"sets.intersects(args.a, args.b)", "sets.contains(args.a, args.a)", "sets.equivalent(args.a, args.a)", "args.a.distinct()",
		"args.a.all(x, args.b.all(y, true))", "args.a.exists(x, x in args.b)",
		"args.a.all(x, args.nested == args.nested)", "args.a.all(x, size(args.text) > 0)",
		"args.a.map(x, args.nested)", "args.text.indexOf(args.part)",
		"args.text.lastIndexOf(args.part)", `args.text.replace("a", args.text)`,
		`args.a.map(x, "").join(args.text)`, "args.text.matches(args.pattern)",
		"regex.extract(args.text, args.pattern)", `regex.replace(args.text, "a", args.text)`,
		"lists.range(args.n)", `args.a.all(x, args.b.all(y, true) || true)`, "args.a.all(x, args.text.lowerAscii() != '')",
	} {
		if _, err := compile(t, source).Value(over(args)); err == nil || err.Error() != errTooMuchWork.Error() {
			t.Errorf("%s: got %v", source, err)
		}
	}
	for _, rule := range []string{
		"sets.intersects(args.a, [1, 2])", "args.a.all(x, x >= 0)", `!args.text.matches("b+$")`, `args.a.all(x, args.text.startsWith("a"))`,
	} {
		if holds, err := compile(t, rule).Holds(over(args), false); !holds {
			t.Errorf("%s is linear, and gives %v", rule, err)
		}
	}
}

func TestAPathGivesWhatCELGives(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1")
	}
	name := rapid.SampledFrom([]string{"a", "size"})
	var anything func(depth int) *rapid.Generator[any]
	anything = func(depth int) *rapid.Generator[any] {
		leaf := rapid.SampledFrom([]any{nil, true, "", "a", int64(-1), uint64(math.MaxUint64), 0.1, 1e-300, value.Exact("1e999")})
		if depth == 0 {
			return leaf
		}
		below := anything(depth - 1)
		return rapid.OneOf(rapid.MapOfN(name, below, 1, 2).AsAny(), leaf, rapid.SliceOfN(below, 0, 2).AsAny())
	}
	found := 0
	rapid.Check(t, func(t *rapid.T) {
		source := "args." + strings.Join(rapid.SliceOfN(name, 1, 3).Draw(t, "fields"), ".")
		if rapid.IntRange(0, 4).Draw(t, "form") == 4 {
			source = "has(" + source + ")"
		}
		direct, s := compile(t, source), over(rapid.MapOfN(name, anything(3), 1, 2).Draw(t, "args"))
		interpreted := &Expr{program: direct.program}
		got, gotErr := direct.Value(s)
		want, wantErr := interpreted.Value(s)
		if !reflect.DeepEqual(got, want) || (gotErr == nil) != (wantErr == nil) {
			t.Fatalf("%s gives %#v, %v; CEL gives %#v, %v", source, got, gotErr, want, wantErr)
		}
		if _, short := direct.lookUp(s); short {
			found++
		}
	})
	if found == 0 {
		t.Error("no path was followed without CEL")
	}
}
