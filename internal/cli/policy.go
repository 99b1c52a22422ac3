package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/internal/compare"
	"github.com/interlock-gate/interlock/internal/draft"
	"github.com/interlock-gate/interlock/internal/mcp/proxy"
	"github.com/interlock-gate/interlock/internal/mcp/upstream"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/policy/preset"
	"github.com/interlock-gate/interlock/internal/value"
)

func (a *app) policy() *cobra.Command {
	graph := &cobra.Command{Use: "graph FILE", Short: "Print the workflow as a Mermaid diagram", Args: takes(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := checked(args[0])
			if err != nil {
				return err
			}
			if p.Workflow == nil {
				return fmt.Errorf(`%s has no "workflow"`, args[0])
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), p.Workflow.Mermaid())
			return err
		}}
	schema := &cobra.Command{Use: "schema", Short: "Print the JSON Schema of a policy, for editors", Args: takes(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := cmd.OutOrStdout().Write(policy.Schema)
			return err
		}}
	show := &cobra.Command{Use: "preset NAME", Short: "Print a preset: " + strings.Join(preset.Names(), ", "), Args: takes(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if preset.Text(args[0]) == nil {
				return fmt.Errorf("there is no preset %q; choose from %s", args[0], strings.Join(preset.Names(), ", "))
			}
			_, err := cmd.OutOrStdout().Write(preset.Text(args[0]))
			return err
		}}
	return group("policy", "Check, test, compare and draw a policy", a.check(), a.test(), a.diff(), graph, schema, show)
}

// checked loads a policy. One that is well formed but breaks its own claim is a finding.
func checked(file string) (*policy.Policy, error) {
	p, err := policy.Load(file)
	problems, ok := errors.AsType[policy.Problems](err)
	if ok && !slices.ContainsFunc(problems, func(p policy.Problem) bool { return !p.Finding }) {
		err = finding{err}
	}
	return p, err
}

func (a *app) check() *cobra.Command {
	var live, strict bool
	cmd := &cobra.Command{Use: "check FILE [-- SERVER...]", Short: "Check a policy, prove its claims, and compare it with a server's tools"}
	cmd.Flags().BoolVar(&live, "servers", false, "compare it with the servers that it names")
	cmd.Flags().BoolVar(&strict, "strict", false, "exit with status 1 if there is a warning")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		own, command := splitAtDash(cmd, args)
		if err := takes(1)(cmd, own); err != nil {
			return err
		}
		p, err := checked(own[0])
		if err != nil {
			return err
		}
		var lines, faults []string
		var definitions []value.Object
		if w := p.Workflow; w != nil {
			lines = describeWorkflow(w, p.Shadow)
		}
		for _, dead := range compare.Dead(p) {
			lines = append(lines, fmt.Sprintf("warning: %s:%d: %s", own[0], max(dead.Line, 1), dead.Text))
		}
		if servers := proxy.Servers(p, command); live && len(servers) == 0 {
			return errNoServer
		} else if live || len(command) > 0 {
			logins, closeLedger := a.surveyLogins()
			defer closeLedger()
			survey, err := proxy.StartSurvey(cmd.Context(), servers, upstream.Options{Log: a.log, Stderr: cmd.ErrOrStderr(), Login: logins})
			survey.Close()
			if _, clash := errors.AsType[*proxy.Clash](err); clash {
				faults = append(faults, err.Error())
			} else if err != nil {
				return err
			}
			mismatches, notes := draft.Compare(p, survey.Definitions)
			definitions = survey.Definitions
			faults = append(faults, mismatches...)
			lines = append(lines, notes...)
		}
		fmt.Fprintln(cmd.OutOrStdout(),
			value.Visible(fmt.Sprintf("%s: policy %s, %d tools, sha256 %s", own[0], value.Word(p.Name), len(p.Tools), p.Digest)))
		warned := printCoverage(cmd.OutOrStdout(), own[0], p, definitions, append(lines, faults...))
		if faults != nil {
			return finding{errors.New("the policy does not fit the server")}
		}
		if strict && warned {
			return finding{errors.New("the policy has warnings")}
		}
		return nil
	}
	return cmd
}

// describeWorkflow returns a line for each claim that was proved, and a warning for each state or tool that no run can reach.
func describeWorkflow(w *policy.Workflow, shadow bool) (lines []string) {
	for _, claim := range w.Proved {
		lines = append(lines, "proved: "+claim+", within one run")
	}
	if shadow && w.Proved != nil {
		lines = append(lines, "warning: with enforce: false the gate keeps none of these claims")
	}
	states, tools := w.Unreachable()
	for _, state := range states {
		lines = append(lines, "warning: the state "+value.Word(state)+" is unreachable")
	}
	for _, tool := range tools {
		lines = append(lines, "warning: the tool "+value.Word(tool)+" is unreachable: no run can be in a state that allows it")
	}
	return lines
}

var errNoServer = errors.New(`no server is named: give its command after --, or "servers" in the policy`)
