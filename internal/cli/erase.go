package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/history"
	"github.com/interlock-gate/interlock/internal/operator"
	"github.com/interlock-gate/interlock/trace"
)

func (a *app) erase() *cobra.Command {
	var record, call, who, before, note string
	cmd := &cobra.Command{
		Use:   "erase (--record KIND:ID | --call CALL | --principal NAME | --before TIME) --note WHY",
		Short: "Delete the arguments, notes and record names of some calls for good, and keep their events",
		Args:  takes(0),
	}
	flags := cmd.Flags()
	flags.StringVar(&record, "record", "", "the calls that named or found this `record`, as KIND:ID")
	flags.StringVar(&call, "call", "", "this `call`, and those that the gate derived from it")
	flags.StringVar(&who, "principal", "", "the calls made by or for this `name`, and its acts")
	flags.StringVar(&before, "before", "", "all before this `time`: 2026-03-01, 2026-03-01T09:30:00Z, or 90d ago")
	flags.StringVar(&note, "note", "", "why; it is kept, so leave out what is to be erased")
	cmd.MarkFlagsOneRequired("record", "call", "principal", "before")
	cmd.MarkFlagsMutuallyExclusive("record", "call", "principal", "before")
	_ = cmd.MarkFlagRequired("note")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		what, err := parseErasure(record, call, who, before)
		if err != nil {
			return err
		}
		return a.withLedger(false, func(ledger *trace.Ledger) error {
			erased, unfinished, err := operator.Erase(cmd.Context(), ledger, what, a.actor(), note)
			if err != nil {
				return err
			}
			return reportErasure(cmd, erased, unfinished)
		})
	}
	return cmd
}

func parseErasure(record, call, who, before string) (what trace.Erasure, err error) {
	switch {
	case record != "":
		kind, id, _ := strings.Cut(record, ":")
		what.Record = core.Record{Kind: core.RecordKind(kind), ID: core.RecordID(handle.Label(id))}
		if kind == "" || id == "" {
			err = errors.New("--record takes a kind and an id, such as customer:42")
		}
	case call != "":
		if what.Call.UnmarshalText([]byte(call)) != nil || what.Call == 0 {
			err = fmt.Errorf("%.40q names no call; a call is written like c17", call)
		}
	case who != "":
		what.Principal = principal(who)
	case before != "":
		what.Before, err = history.ParseTime(before)
	default:
		err = errors.New("say what to erase: the flag's value is blank")
	}
	return what, err
}

// reportErasure says what is gone, and what is not. To find nothing is a finding, since a name may have been mistyped.
func reportErasure(cmd *cobra.Command, erased trace.Erasure, unfinished []core.CallID) error {
	fmt.Fprintf(cmd.OutOrStdout(), "erased the contents of %s and %s\n", counted(erased.Calls, "call"), counted(erased.Acts, "other act"))
	if erased.Earlier > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "interlock: the first %d events are of format 1 or 2, and nothing can be erased from them\n",
			erased.Earlier)
	}
	switch {
	case unfinished != nil:
		return finding{fmt.Errorf("%v had not ended, and will add contents; erase again afterwards", unfinished)}
	case erased.Calls+erased.Acts == 0:
		return finding{errors.New("no stored contents matched; they may have expired, or been erased before")}
	}
	return nil
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
