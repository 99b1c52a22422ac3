package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/internal/scenario"
)

func (a *app) test() *cobra.Command {
	var strict bool
	cmd := &cobra.Command{
		Use:   "test FILE SCENARIOS...",
		Short: "Run scenarios with canned answers under a policy, and name the rules that none reached",
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "exit with status 1 if a rule was not reached")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) < 2 {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		p, err := checked(args[0])
		if err != nil {
			return err
		}
		say := func(format string, args ...any) {
			fmt.Fprintln(cmd.OutOrStdout(), oneLine(fmt.Sprintf(format, args...)))
		}
		tester, passed, failed := scenario.New(p), 0, 0
		for _, file := range args[1:] {
			scenarios, err := scenario.Load(file)
			if err != nil {
				return err
			}
			for _, s := range scenarios {
				if failure, err := tester.Run(cmd.Context(), s); err != nil {
					return err
				} else if failure != nil {
					failed++
					say("FAIL %s: %s:%d: %s", s.Name, file, failure.Line, failure.Message)
				} else {
					passed++
					say("ok   %s", s.Name)
				}
			}
		}
		unreached := tester.Unreached()
		for _, rule := range unreached {
			say("not reached: %s:%d: %s", args[0], rule.Line, rule.Message)
		}
		say("%d passed, %d failed", passed, failed)
		if failed > 0 {
			return finding{errors.New("a scenario failed")}
		}
		if strict && unreached != nil {
			return finding{errors.New("a rule was not reached")}
		}
		return nil
	}
	return cmd
}
