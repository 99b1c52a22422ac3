package tlc

import (
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/interlock-gate/interlock/conformance/internal/graph"
	"github.com/interlock-gate/interlock/conformance/internal/tla"
	"github.com/interlock-gate/interlock/spec"
	"github.com/interlock-gate/interlock/tlaplus"
)

const (
	liveness = "EveryCallAnswered"
	// refines says that each step is one of the proved protocol.
	refines = "Refines"
	// everything is too large to exhaust, and is simulated.
	everything = "Everything"
	timeLimit  = time.Hour
)

// long names the configurations that take TLC more than about half a minute.
var long = []string{
	"Approval", "Continuation", "Dismissal", "Doubt", "Evidence", "Freshness", "Principals", "Renewal", "Repeats", everything,
}

// Config is a file of tlaplus/configs: a comment, then a constant on each line.
type Config struct {
	Name, text string
	long       bool
}

// Load returns the configuration of that name.
func Load(name string) (Config, error) {
	text, err := tlaplus.Files.ReadFile("configs/" + name + ".cfg")
	return Config{name, string(text), slices.Contains(long, name)}, err
}

// Concerns returns the configurations that TLC exhausts.
func Concerns() ([]Config, error) {
	names, err := fs.Glob(tlaplus.Files, "configs/*.cfg")
	if err != nil {
		return nil, err
	}
	var all []Config
	for _, name := range names {
		c, err := Load(strings.TrimSuffix(strings.TrimPrefix(name, "configs/"), ".cfg"))
		if err != nil {
			return nil, err
		}
		if c.Name != everything {
			all = append(all, c)
		}
	}
	return all, nil
}

func constant(name string) *regexp.Regexp { return regexp.MustCompile(`(?m)^  ` + name + ` = (.*)$`) }

func (c Config) get(name string) string { return constant(name).FindStringSubmatch(c.text)[1] }

// with sets constants, each given as "Name = value".
func (c Config) with(settings ...string) Config {
	for _, s := range settings {
		name, _, _ := strings.Cut(s, " ")
		c.text = constant(name).ReplaceAllLiteralString(c.text, "  "+s)
	}
	return c
}

// Narrower allows one call less. Some of the good things that the configuration names need that call, so it asks for none.
func (c Config) Narrower() Config {
	c.Name, c.long = c.Name+", narrower", false
	return c.with(fmt.Sprint("MaxCalls = ", c.size().Calls-1), "Wanted = {}")
}

// Wider allows one more call. If the configuration bounds its writes, it lifts that bound instead.
func (c Config) Wider() Config {
	c.Name, c.long = c.Name+", wider", true
	if constant("MaxWrites").MatchString(c.text) {
		return c.with("MaxWrites = " + c.get("MaxCalls"))
	}
	return c.with(fmt.Sprint("MaxCalls = ", c.size().Calls+1))
}

// Bounds puts the constants on one line.
func (c Config) Bounds() string {
	var bounds []string
	for _, name := range []string{"Runs", "Records", "MaxCalls", "MaxReads", "MaxWrites", "MaxTime", "Tools", "Hazards"} {
		if constant(name).MatchString(c.text) {
			bounds = append(bounds, name+" = "+strings.ReplaceAll(c.get(name), `"`, ""))
		}
	}
	return strings.Join(bounds, "; ")
}

func (c Config) job(module string, properties []string, more string) tlaplus.Job {
	formula := "Spec"
	if slices.Contains(properties, liveness) {
		formula = "FairSpec"
	}
	return tlaplus.Job{Module: module, Limit: timeLimit, Brief: !c.long, Config: fmt.Sprintf(
		"%s\nSPECIFICATION %s\nVIEW Situation\nCHECK_DEADLOCK FALSE\nPROPERTIES %s\n%s\nACTION_CONSTRAINT Watch\n",
		c.text, formula, strings.Join(properties, " "), more)}
}

// properties are all the invariants; liveness only where the clock runs on.
func (c Config) properties() []string {
	names := []string{"DeniedChangesNothing", "BeginsAlike", refines}
	for _, invariant := range spec.Invariants() {
		if invariant.Name != liveness || strings.Contains(c.get("Hazards"), `"patience"`) {
			names = append(names, invariant.Name)
		}
	}
	return names
}

// Search is the record of a configuration in which no property failed.
type Search struct {
	Name       string   `json:"name"`
	About      string   `json:"about"`
	Bounds     string   `json:"bounds"`
	Properties []string `json:"properties"`
	States     int      `json:"states,omitzero"`
	Examined   int      `json:"transitions"`
	Seed       uint64   `json:"seed,omitzero"`
	Actions    []string `json:"actions"`
	Witnessed  []string `json:"witnessed"`
	Version    string   `json:"-"`
	Size       `json:",embed"`
}

// Size is a configuration's main bounds.
type Size struct {
	Runs    int `json:"runs"`
	Records int `json:"records"`
	Calls   int `json:"calls"`
}

func (c Config) size() Size {
	calls, _ := strconv.Atoi(c.get("MaxCalls"))
	return Size{1 + strings.Count(c.get("Runs"), ","), 1 + strings.Count(c.get("Records"), ","), calls}
}

// watch holds what the module Witnesses prints.
type watch struct{ Wanted, Met []string }

func (w *watch) take(line string) error {
	more, err := tla.Decode[watch](line)
	w.Wanted = append(w.Wanted, more.Wanted...)
	w.Met = append(w.Met, more.Met...)
	return err
}

func (w *watch) missing() []string {
	return slices.DeleteFunc(slices.Clone(w.Wanted), func(good string) bool { return slices.Contains(w.Met, good) })
}

// search runs TLC on the configuration. It fails on a counterexample, and if something that should be possible never happens.
func (c Config) search(ctx context.Context, runner *tlaplus.Runner, job tlaplus.Job, edges *graph.Builder) (Search, error) {
	var w watch
	o, err := Run(ctx, runner, job, func(line string) error {
		if edges != nil {
			if mine, err := edges.Take(line); mine {
				return err
			}
		}
		return w.take(line)
	})
	about, _, _ := strings.Cut(strings.TrimPrefix(c.text, `\* `), "\n")
	s := Search{
		Name: c.Name, About: about, Bounds: c.Bounds(), Properties: c.properties(), Version: o.Version,
		States: o.States, Examined: o.Examined, Witnessed: w.Wanted, Size: c.size(),
		Actions: slices.DeleteFunc(slices.Clone(w.Met), func(met string) bool { return slices.Contains(w.Wanted, met) }),
	}
	switch {
	case err != nil:
		return s, fmt.Errorf("%s: %w", c.Name, err)
	case o.Violated != "":
		story, err := retell(o.Log)
		if err != nil {
			return s, fmt.Errorf("%s: %s is violated: %w", c.Name, o.Violated, err)
		}
		return s, fmt.Errorf("%s: %s is violated (%s):\n  %s", c.Name, o.Violated, c.Bounds(), strings.Join(story.Lines(), "\n  "))
	case len(w.missing()) > 0:
		return s, fmt.Errorf("%s: never happens: %s", c.Name, strings.Join(w.missing(), "; "))
	}
	return s, nil
}

// Check exhausts the configuration. If edges is not nil it receives the state graph.
func (c Config) Check(ctx context.Context, runner *tlaplus.Runner, edges *graph.Builder) (Search, error) {
	if edges == nil {
		return c.search(ctx, runner, c.job("Refinement", c.properties(), ""), nil)
	}
	return c.search(ctx, runner, c.job("Graph", c.properties(), "ACTION_CONSTRAINT Export"), edges)
}

// Simulate walks at random through everything together. Among so many hazards
// few calls get far, so a thinned simulation keeps a random third of the tools
// and hazards.
func Simulate(ctx context.Context, runner *tlaplus.Runner, seed uint64, walks int, thinned bool) (Search, error) {
	c, err := Load(everything)
	if err != nil {
		return Search{}, err
	}
	if dice := rand.New(rand.NewPCG(seed, 0)); thinned {
		third := func(name string, always ...string) string {
			all := strings.Split(strings.Trim(c.get(name), "{}"), ", ")
			dice.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
			return name + " = {" + strings.Join(append(always, all[:len(all)/3]...), ", ") + "}"
		}
		c = c.with(third("Tools", `"get"`, `"look"`), third("Hazards"), "Wanted = {}")
		c.Name += ", thinned"
	}
	job := c.job("Refinement", c.properties(), "")
	job.Args = []string{"-simulate", fmt.Sprint("num=", walks), "-depth", "60", "-seed", fmt.Sprint(seed % (1 << 62))}
	s, err := c.search(ctx, runner, job, nil)
	s.Seed = seed
	return s, err
}

// Uncovered lists the actions of Next that none of the searches took.
func Uncovered(searches []Search) ([]string, error) {
	text, err := Definition("Next")
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(regexp.MustCompile(`\w+`).FindAllString(text, -1)[1:], func(action string) bool {
		return action == "Mirror" || slices.ContainsFunc(searches, func(s Search) bool { return slices.Contains(s.Actions, action) })
	}), nil
}

// Definition returns the TLA+ text of an invariant, a wrong design or an action.
func Definition(name string) (string, error) {
	pattern := regexp.MustCompile(`(?m)^` + name + `(\(.*\))? ==.*(\n .*)*`)
	for _, module := range []string{"Refinement.tla", "Invariants.tla", "Progress.tla", "WrongDesigns.tla"} {
		text, err := tlaplus.Files.ReadFile(module)
		if found := pattern.Find(text); err != nil || found != nil {
			return string(found), err
		}
	}
	return "", fmt.Errorf("the specification does not define %s", name)
}
