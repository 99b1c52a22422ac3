package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/interlock-gate/interlock/internal/draft"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/grade/runs"
	"github.com/interlock-gate/interlock/internal/harness"
	"github.com/interlock-gate/interlock/internal/mcp/proxy"
	"github.com/interlock-gate/interlock/internal/mcp/upstream"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/policy/preset"
	"github.com/interlock-gate/interlock/internal/value"
)

// drafting is the flags of init.
type drafting struct {
	url, output, tools             string
	headers, from, passEnv         []string
	pin, probe, noPreset, receipts bool
}

func (a *app) init() *cobra.Command {
	var d drafting
	cmd := &cobra.Command{Use: "init [--from RUNS...] [-- SERVER...]", Short: "Draft a policy from a server's tools, or from recorded runs"}
	flags := cmd.Flags()
	flags.StringVar(&d.url, "url", "", "the `URL` of a streamable HTTP server, in place of a command")
	flags.StringArrayVarP(&d.headers, "header", "H", nil, "send this `\"Name: value\"` to the URL; may be repeated")
	flags.StringArrayVar(&d.from, "from", nil, "learn from the runs in these `files` or folders, in any format that grade reads")
	flags.StringVar(&d.tools, "tools", "", "draft for the function tools in this JSON `file`, in OpenAI's, Anthropic's or MCP's form")
	flags.StringSliceVar(&d.passEnv, "pass-env", nil, "the `names` of variables that the server's command inherits, such as its token's")
	flags.StringVarP(&d.output, "output", "o", "", "write this new `file` in place of standard output")
	flags.BoolVar(&d.pin, "pin", false, "pin each tool's definition")
	flags.BoolVar(&d.probe, "probe", false, "show what each read says of a made-up id, as a running gate will ask")
	flags.BoolVar(&d.noPreset, "no-preset", false, "draft every tool, even for a server that has a preset")
	flags.BoolVar(&d.receipts, "receipts", false, "have the gate find each write's read in its run, so that the agent passes no handles")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if d.from != nil {
			var more []string
			more, args = splitAtDash(cmd, args)
			d.from = append(d.from, more...)
		}
		from, err := d.sources(cmd, args)
		if err != nil {
			return err
		}
		if from.Server != nil {
			logins, closeLedger := a.surveyLogins()
			defer closeLedger()
			survey, err := proxy.StartSurvey(cmd.Context(), []policy.Server{*from.Server},
				upstream.Options{Log: a.log, Stderr: cmd.ErrOrStderr(), Login: logins})
			if err != nil {
				return err
			}
			defer survey.Close()
			d.learnOf(cmd.Context(), survey, &from)
		}
		text, notes := draft.Policy(from)
		if cmd.Context().Err() != nil {
			return errors.New("interrupted")
		}
		return d.deliver(cmd, text, notes, from.Definitions)
	}
	return cmd
}

// sources gathers all that needs no server.
func (d *drafting) sources(cmd *cobra.Command, command []string) (from draft.Sources, err error) {
	from = draft.Sources{Pin: d.pin, Receipts: d.receipts, Environment: map[string]string{}}
	for _, entry := range os.Environ() {
		name, text, _ := strings.Cut(entry, "=")
		from.Environment[name] = text
	}
	switch named := len(command) > 0 || d.url != ""; {
	case len(command) > 0 && d.url != "", named && d.tools != "", !named && d.from == nil && d.tools == "":
		return from, errors.New("give the server's command after --, or its --url, or --tools; or give recorded runs with --from")
	case d.headers != nil && d.url == "":
		return from, errors.New("--header goes with --url")
	case d.passEnv != nil && len(command) == 0:
		return from, errors.New("--pass-env goes with a server's command")
	case slices.ContainsFunc(d.passEnv, func(name string) bool { return !policy.VariablePattern.MatchString(name) }):
		return from, errors.New("--pass-env takes names, such as GITHUB_TOKEN or AWS_*, and no values")
	case !named && (d.pin || d.probe):
		return from, errors.New("--pin and --probe need a server")
	case named:
		from.Server = &policy.Server{Name: "server", Command: command, PassEnv: d.passEnv, URL: d.url, Headers: map[string]string{}}
	}
	for _, header := range d.headers {
		name, text, _ := strings.Cut(header, ":")
		text = strings.TrimSpace(text)
		if text == "" || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(text) {
			return from, errors.New(`a --header is written "Name: value"`) // which may be a secret, so it is not quoted
		}
		from.Server.Headers[name] = text
	}
	if _, err := os.Lstat(d.output); err == nil {
		return from, fmt.Errorf("nothing was written: %s exists", d.output)
	}
	if d.from != nil {
		from.Name = draft.NameFor(strings.TrimSuffix(filepath.Base(d.from[0]), filepath.Ext(d.from[0])))
		from.Runs, err = d.readRuns(cmd)
	}
	if d.tools != "" && err == nil {
		from.Name = draft.NameFor(strings.TrimSuffix(filepath.Base(d.tools), filepath.Ext(d.tools)))
		from.Definitions, err = readTools(d.tools)
	}
	return from, err
}

func readTools(file string) (definitions []value.Object, err error) {
	text, err := os.ReadFile(file)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		return nil, err
	}
	schemas, err := harness.ParseSchemas(bytes.TrimSpace(text))
	if err == nil && schemas == nil {
		err = errors.New("it has no tool")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	for _, s := range schemas {
		definitions = append(definitions, s.Definition())
	}
	return definitions, nil
}

// readRuns reads the runs that a draft learns from. It fails if any part of them cannot be read.
func (d *drafting) readRuns(cmd *cobra.Command) (*draft.Runs, error) {
	all := draft.NewRuns()
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	all.OnFull = stop
	for _, path := range d.from {
		read := func(name string, f io.Reader) { runs.Read(ctx, name, f, all, false) }
		if path == "-" {
			read("stdin", cmd.InOrStdin())
		} else {
			runs.Walk(ctx, path, isStdout, all.Problem, read)
		}
	}
	if err := all.Full(); err != nil {
		return nil, err
	}
	for _, problem := range all.Problems {
		fmt.Fprintln(cmd.ErrOrStderr(), "interlock:", oneLine(problem.String()))
	}
	if all.Problems != nil {
		return nil, errors.New("no policy was drafted, since a part of the runs could not be read")
	}
	if all.Calls == 0 {
		return nil, errors.New("the runs hold no tool call")
	}
	return all, nil
}

func (d *drafting) learnOf(ctx context.Context, survey *proxy.Survey, from *draft.Sources) {
	from.Definitions = survey.Definitions
	from.Name = draft.NameFor(survey.Name)
	if !d.noPreset {
		from.Preset = preset.For(survey.Name)
	}
	from.Query = func(tool string, args value.Raw) facts.Answer { return survey.Call(ctx, tool, args) }
	if d.probe {
		from.Probe = from.Query
	}
}

// deliver writes the draft, and then tells its user what it covers.
func (d *drafting) deliver(cmd *cobra.Command, text string, notes []string, definitions []value.Object) error {
	file, report := d.output, cmd.OutOrStdout()
	if file == "" {
		file, report = "draft", cmd.ErrOrStderr()
	}
	p, err := policy.Parse(file, []byte(text))
	if err != nil {
		return fmt.Errorf("nothing was written, since the draft would not load: %w", err)
	}
	if d.output == "" {
		_, err = fmt.Fprint(cmd.OutOrStdout(), text)
	} else {
		err = writeNew(d.output, text)
	}
	if err != nil {
		return err
	}
	var lines []string
	for _, note := range notes {
		lines = append(lines, "note: "+note)
	}
	printCoverage(report, file, p, definitions, lines)
	return nil
}

func writeNew(path, text string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return fmt.Errorf("nothing was written: %w", err)
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}
