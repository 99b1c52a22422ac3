package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-gate/interlock/internal/clientconfig"
	"github.com/interlock-gate/interlock/internal/draft"
	"github.com/interlock-gate/interlock/internal/mcp/proxy"
	"github.com/interlock-gate/interlock/internal/mcp/upstream"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// wrapping is one `interlock wrap`.
type wrapping struct {
	*app
	settingsFile
	shadow bool
	// report gets what is said of each server.
	report io.Writer
}

func (a *app) wrap() *cobra.Command {
	w := wrapping{app: a}
	cmd := &cobra.Command{
		Use:   "wrap [FILE]",
		Short: "Guard every server in a client's configuration (with no FILE: list those files)",
		Args:  cobra.MaximumNArgs(1),
	}
	cmd.Flags().BoolVar(&w.shadow, "shadow", false, "draft policies that refuse nothing yet, and record what they would")
	cmd.Flags().BoolVar(&w.print, "print", false, "print the configuration as it would be, and change nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return listConfigurations(cmd.OutOrStdout())
		}
		w.file, w.report = args[0], cmd.OutOrStdout()
		if w.print {
			w.report = cmd.ErrOrStderr()
		}
		return w.run(cmd)
	}
	return cmd
}

func entriesOf(file string) ([]clientconfig.Entry, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	entries, err := clientconfig.Entries(file, text)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", file, err)
	}
	return entries, nil
}

func listConfigurations(out io.Writer) error {
	dir, err := os.Getwd()
	rows := [][]string{{"CLIENT", "FILE", "SERVERS"}}
	for _, place := range slices.Compact(clientconfig.Places(dir)) {
		entries, fault := entriesOf(place.Path)
		wrapped := len(slices.DeleteFunc(slices.Clone(entries), func(e clientconfig.Entry) bool { return !e.Wrapped }))
		if fault != nil && !errors.Is(fault, fs.ErrNotExist) {
			rows = append(rows, []string{place.Client, place.Path, fault.Error()})
		} else if entries != nil {
			rows = append(rows, []string{place.Client, place.Path, fmt.Sprintf("%d, of which %d wrapped", len(entries), wrapped)})
		}
	}
	if len(rows) == 1 {
		fmt.Fprintln(out, "No client has a server here. If yours keeps them elsewhere, run `interlock wrap FILE`.")
		return err
	}
	err = errors.Join(err, printTable(out, rows))
	fmt.Fprintln(out, "\n`interlock wrap FILE` guards the servers of one.")
	return err
}

func (w *wrapping) run(cmd *cobra.Command) error {
	entries, err := entriesOf(w.file)
	if err != nil {
		return err
	}
	if entries == nil {
		return finding{fmt.Errorf(`%s has no server under "mcpServers", "servers" or "mcp_servers"`, w.file)}
	}
	if home := os.Getenv("XDG_STATE_HOME"); home != "" && w.state == "" { // which a client may not pass on
		w.state = filepath.Join(home, "interlock")
	}
	proxies := map[string][]string{}
	var left []string
	for _, e := range entries {
		file, obstacle := w.policyFor(cmd, e)
		switch {
		case cmd.Context().Err() != nil:
			return errors.New("interrupted")
		case obstacle != nil:
			left = append(left, value.Word(e.Name))
			w.say(e, "left as it is: "+obstacle.Error())
		case file != "":
			proxies[e.ID], err = w.commandLine([]string{"proxy"}, setting{"--policy", file, true})
		}
		if err != nil {
			return err
		}
	}
	// The file is read anew, since its client may have written it meanwhile.
	changed, err := w.change(cmd, func(text []byte) ([]byte, error) { return clientconfig.Wrap(w.file, text, proxies) })
	if changed && err == nil {
		fmt.Fprintf(w.report, "%s now guards %s. Start the client anew. `interlock unwrap` takes this back.\n",
			oneLine(w.file), counted(len(proxies), "more server"))
	}
	if left != nil && err == nil {
		return finding{fmt.Errorf("not guarded: %s", strings.Join(left, ", "))}
	}
	return err
}

func (w *wrapping) say(e clientconfig.Entry, text string) {
	fmt.Fprintf(w.report, "== %s: %s\n", value.Word(e.Name), oneLine(text))
}

// policyFor returns the file of an entry's policy, which it drafts if there is none. It is "" if the entry needs none.
func (w *wrapping) policyFor(cmd *cobra.Command, e clientconfig.Entry) (file string, err error) {
	switch {
	case e.Wrapped || slices.Contains(e.Server.Command, "proxy") && strings.HasPrefix(filepath.Base(e.Server.Command[0]), "interlock"):
		w.say(e, "it is guarded already")
		return "", nil
	case e.Off:
		w.say(e, "it is switched off; wrap again once it is on")
		return "", nil
	case e.Obstacle != nil:
		return "", e.Obstacle
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", err
	}
	file = filepath.Join(dir, "interlock", e.ID+".yaml")

	logins, closeLedger := w.surveyLogins()
	defer closeLedger()
	survey, err := proxy.StartSurvey(cmd.Context(), []policy.Server{e.Server},
		upstream.Options{Log: w.quietLog(), Stderr: io.Discard, Login: logins})
	if err != nil {
		return "", fmt.Errorf("it cannot be reached: %w", err)
	}
	defer survey.Close()
	p, notes, err := w.loadOrDraft(cmd, file, e, survey)
	if err == nil {
		w.say(e, file)
		printCoverage(w.report, file, p, survey.Definitions, notes)
		fmt.Fprintln(w.report)
	}
	return file, err
}

func (w *wrapping) loadOrDraft(
	cmd *cobra.Command, file string, e clientconfig.Entry, survey *proxy.Survey,
) (*policy.Policy, []string, error) {
	if _, err := os.Lstat(file); err == nil {
		p, err := policy.Load(file)
		if err == nil && p.Shadow {
			return p, []string{`note: this policy was there, and is kept. It refuses nothing until you delete its "enforce: false"`}, nil
		}
		return p, []string{"note: this policy was there, and is kept. It is enforced"}, err
	}
	from := draft.Sources{Server: &e.Server, Wrapped: true, Shadow: w.shadow}
	new(drafting).learnOf(cmd.Context(), survey, &from)
	from.Name = e.ID
	text, notes := draft.Policy(from)
	for i, note := range notes {
		notes[i] = "note: " + note
	}
	p, err := policy.Parse(file, []byte(text))
	if err == nil && !w.print {
		err = errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), writeNew(file, text))
	}
	return p, notes, err
}

func (*app) unwrap() *cobra.Command {
	var s settingsFile
	cmd := &cobra.Command{Use: "unwrap FILE", Short: "Take the proxy out of a client's configuration; the policies stay", Args: takes(1)}
	cmd.Flags().BoolVar(&s.print, "print", false, "print the configuration as it would be, and change nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s.file = args[0]
		if _, err := os.Stat(s.file); err != nil {
			return err
		}
		unwrap := func(text []byte) ([]byte, error) { return clientconfig.Unwrap(s.file, text) }
		return s.takeOut(cmd, unwrap, "The proxy was taken out of %s. Start the client anew.\n", "No server is wrapped in %s.\n")
	}
	return cmd
}
