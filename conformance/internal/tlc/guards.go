package tlc

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/tlaplus"
)

// The specification is mutated as core is. Each guard of its rules is written with Unless or Must. It is forced
// open, and TLC must then find that an invariant fails. One that no invariant needs must be listed with a reason.

// GuardsFile says what to expect of each guard, under the module's root.
const GuardsFile = "conformance/testdata/guards.txt"

// Guard is one condition in the rules.
type Guard struct {
	// Name is the definition that it stands in, and its condition.
	Name string `json:"name"`
	// Breaks is the invariant that fails without it. If none does, Reason says why.
	Breaks string `json:"breaks,omitzero"`
	Reason string `json:"reason,omitzero"`

	module   string
	at       int // of the word Unless or Must
	config   string
	settings []string
}

var (
	rules     = strings.Fields("Authority Evidence Consent Ending Repeats Compensation Admission Control Gate")
	guardWord = regexp.MustCompile(`\b(Unless|Must)\(`)
	head      = regexp.MustCompile(`(?m)^(\w+)(\(.*\))? ==`)
)

// findGuards returns every guard of the rules, in order.
func findGuards() (guards []Guard, err error) {
	for _, module := range rules {
		text, err := tlaplus.Files.ReadFile(module + ".tla")
		if err != nil {
			return nil, err
		}
		for _, at := range guardWord.FindAllIndex(text, -1) {
			heads := head.FindAllSubmatch(text[:at[0]], -1)
			name := fmt.Sprintf("%s: %s", heads[len(heads)-1][1], firstArgument(string(text[at[1]:])))
			guards = append(guards, Guard{Name: name, module: module + ".tla", at: at[0]})
		}
	}
	return guards, nil
}

// firstArgument returns a call's first argument on one line. The text starts after its opening bracket.
func firstArgument(text string) string {
	depth := 0
	end := strings.IndexFunc(text, func(r rune) bool {
		switch {
		case strings.ContainsRune("([{", r):
			depth++
		case strings.ContainsRune(")]}", r):
			depth--
		}
		return depth < 0 || depth == 0 && r == ','
	})
	return strings.Join(strings.Fields(text[:end]), " ")
}

var breaks = regexp.MustCompile(`^breaks (\w+) in (\w+)(?:, with (.*))?$`)

// Guards returns the guards with what the list expects of each. It fails unless the list has each guard, and no other.
func Guards(list string) ([]Guard, error) {
	guards, err := findGuards()
	faults := []error{err}
	for entry := range strings.SplitSeq(strings.ReplaceAll(list, "\r", ""), "\n\n") {
		name, rest, _ := strings.Cut(strings.TrimSpace(entry), "\n")
		i := slices.IndexFunc(guards, func(g Guard) bool { return g.Name == name })
		said := strings.Join(strings.Fields(rest), " ")
		switch m := breaks.FindStringSubmatch(said); {
		case strings.HasPrefix(name, "#"):
		case i < 0:
			faults = append(faults, fmt.Errorf("%s lists a guard that the rules do not have: %s", GuardsFile, name))
		case m == nil:
			guards[i].Reason = said
		default:
			guards[i].Breaks, guards[i].config = m[1], m[2]
			guards[i].settings = slices.DeleteFunc(strings.Split(m[3], "; "), func(s string) bool { return s == "" })
		}
	}
	for _, g := range guards {
		if g.Breaks == "" && g.Reason == "" {
			faults = append(faults, fmt.Errorf("%s says nothing of the guard %s", GuardsFile, g.Name))
		}
	}
	return guards, errors.Join(faults...)
}

// opened returns the modules that differ when the guard is forced open.
func (g Guard) opened() (map[string]string, error) {
	module, err := tlaplus.Files.ReadFile(g.module)
	vocabulary, vocabularyErr := tlaplus.Files.ReadFile("Vocabulary.tla")
	const open = "OpenUnless(bad, reason) == Pass\nOpenMust(condition) == TRUE\n"
	return map[string]string{
		g.module:         string(module[:g.at]) + "Open" + string(module[g.at:]),
		"Vocabulary.tla": strings.Replace(string(vocabulary), "\nMust(", "\n"+open+"Must(", 1),
	}, errors.Join(err, vocabularyErr)
}

// Force fails unless TLC finds that the guard's invariant fails without it.
func (g Guard) Force(ctx context.Context, runner *tlaplus.Runner) error {
	c, err := Design{config: g.config, settings: g.settings}.load()
	if err != nil {
		return err
	}
	job := c.job("WrongDesigns", []string{g.Breaks}, unmirrored)
	job.Generated, err = g.opened()
	if err != nil {
		return err
	}
	o, err := Run(ctx, runner, job, new(watch).take)
	if err == nil && o.Violated == "" {
		err = errors.New("TLC finds no counterexample to " + g.Breaks)
	}
	if err != nil {
		return fmt.Errorf("without the guard %s: %w", g.Name, err)
	}
	return nil
}
