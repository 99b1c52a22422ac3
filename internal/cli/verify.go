package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/interlock-gate/interlock/internal/audit"
	"github.com/interlock-gate/interlock/trace"
)

func (a *app) verify() *cobra.Command {
	var file, checkpoint string
	var o audit.Options
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check the signatures and the invariants, and derive every decision again from its policy",
		Args:  takes(0),
	}
	cmd.Flags().StringVar(&file, "file", "", "verify this `export` (- for standard input) in place of the stored ledger")
	cmd.Flags().StringVar(&o.Key, "key", "", "the public `key`, or a file that holds it")
	cmd.Flags().StringVar(&checkpoint, "checkpoint", "", "a `file` from `ledger checkpoint` that the ledger must extend")
	cmd.Flags().StringVar(&o.Archive, "archive", "", "the `folder` of the archived segments, to verify from event 1")
	cmd.Flags().BoolVar(&o.SignaturesOnly, "signatures-only", false, "leave out the replay and the invariants")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if o.Archive != "" {
			if _, err := os.ReadDir(o.Archive); err != nil {
				return fmt.Errorf("--archive names no folder: %w", err)
			}
		}
		if checkpoint != "" {
			o.Checkpoint, err = readSmall(checkpoint)
			if err != nil {
				return err
			}
		}
		o.Key, err = publicKey(o.Key)
		if err != nil {
			return err
		}
		report := func(s audit.Summary, err error) error {
			if trace.CouldNotRead(err) {
				return fmt.Errorf("cannot verify the ledger: %w", err)
			}
			var unprinted error
			if _, contradicted := errors.AsType[audit.Contradiction](err); contradicted || err == nil {
				unprinted = printVerified(cmd.OutOrStdout(), s, !contradicted)
			}
			if err != nil {
				return finding{fmt.Errorf("the ledger does not verify: %w", err)}
			}
			return unprinted
		}
		switch {
		case file == "":
			return a.withReader(func(r *trace.Reader) error {
				return report(audit.Stored(r, o))
			})
		case o.Key == "":
			return errors.New("--file needs --key: what `interlock ledger key` prints, or the file key.pub beside the ledger")
		case file == "-":
			return report(audit.Export(cmd.InOrStdin(), o))
		}
		export, err := os.Open(file)
		if err != nil {
			return err
		}
		defer export.Close()
		return report(audit.Export(export, o))
	}
	return cmd
}

// publicKey takes a public key as it is, or reads it from the file of that name.
func publicKey(given string) (string, error) {
	if _, err := note.NewVerifier(given); given == "" || err == nil {
		return given, nil
	}
	if strings.HasPrefix(given, "PRIVATE") {
		return "", errors.New("--key was given the secret key; it takes the public one")
	}
	text, err := readSmall(given)
	if err != nil {
		return "", fmt.Errorf("--key is neither a public key nor a file: %w", err)
	}
	if _, err := note.NewVerifier(string(text)); err != nil {
		return "", fmt.Errorf("%s holds no public key; that is in key.pub", given)
	}
	return string(text), nil
}

// readSmall reads a one-line file, however it was saved.
func readSmall(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(f, 1<<16), unicode.BOMOverride(transform.Nop)))
	return []byte(strings.TrimSpace(string(text))), err
}
