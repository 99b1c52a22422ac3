package runs

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/interlock-gate/interlock/internal/value"
)

// An inspectLog reads a log of Inspect AI, in which each sample is a run.
type inspectLog struct{ *reader }

func isInspect(o value.Object) bool { return o.Get("eval").Kind() == '{' && o.Get("version") != nil }

func (inspectLog) owns(value.Object) bool { return false }
func (inspectLog) end()                   {}

func (l inspectLog) take(o value.Object, at Position) (err error) {
	for _, sample := range objects(o.Get("samples")) {
		err = errors.Join(err, l.sample(sample, at))
	}
	return err
}

// archive reads a ".eval" file, which is a zip with a member for each sample.
func (l inspectLog) archive(ctx context.Context, f *os.File) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(f, info.Size())
	if err != nil {
		return err
	}
	archive.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor())
	for _, member := range archive.File {
		if !strings.HasPrefix(member.Name, "samples/") || member.FileInfo().IsDir() || ctx.Err() != nil {
			l.sink.Skipped()
		} else if err := l.member(member); err != nil {
			l.problem(Position{}, fmt.Errorf("%s: %w", member.Name, err))
		}
	}
	return nil
}

// member reads one sample from the zip.
func (l inspectLog) member(member *zip.File) error {
	if member.UncompressedSize64 > MaxItem { // zip refuses a member that is longer than it says
		return errTooLarge
	}
	r, err := member.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	data, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	sample, err := value.ParseObject(data)
	if err != nil {
		return err
	}
	return l.sample(sample, Position{})
}

var attachment = regexp.MustCompile(`"attachment://\w+"`)

// sample reads the messages, and between them the calls that only its events
// have: those of sub-agents, and those that compaction took out.
func (l inspectLog) sample(s value.Object, at Position) error {
	defer l.endWorld()
	t := l.transcript(&Run{
		Name: fmt.Sprintf("%s/epoch-%s", nameOf(s, "id"), nameOf(s, "epoch")), At: at, Success: inspectScore(s.Object("scores")),
	})
	attachments := s.Object("attachments")
	whole := func(raw value.Raw) value.Raw {
		return attachment.ReplaceAllFunc(raw, func(name []byte) []byte {
			if text := attachments.Get(string(name[len(`"attachment://`) : len(name)-1])); text != nil {
				return text
			}
			return name
		})
	}
	events, messages := toolEvents(s.Get("events")), objects(whole(s.Get("messages")))
	said := map[string]bool{}
	for _, m := range messages {
		for _, c := range objects(m.Get("tool_calls")) {
			said[c.String("id")] = true
		}
	}
	var err error
	catchUp := func(n int) {
		for _, e := range events[:n] {
			t.time = cmp.Or(timeOf(e), t.time)
			if !said[e.String("id")] {
				err = cmp.Or(err,
					t.exchange(e.String("function"), whole(e.Get("arguments")), whole(e.Get("result")), first(e, "error") != nil))
			}
		}
		events = events[n:]
	}
	for _, m := range messages {
		if calls := objects(m.Get("tool_calls")); len(calls) > 0 {
			catchUp(slices.IndexFunc(events, func(e value.Object) bool { return e.String("id") == calls[0].String("id") }) + 1)
		}
		if first(m, "error") != nil {
			m = m.With("is_error", value.Raw("true"))
		}
		err = cmp.Or(err, t.message(m))
	}
	catchUp(len(events))
	return err
}

func toolEvents(list value.Raw) (found []value.Object) {
	for _, e := range objects(list) {
		if e.String("event") == "tool" {
			found = append(found, e)
		}
		found = append(found, toolEvents(e.Get("events"))...)
	}
	return found
}

// inspectScore takes the first scorer's verdict, if that is right or wrong.
func inspectScore(scores value.Object) *bool {
	if len(scores) == 0 {
		return nil
	}
	switch string(value.Members(scores[0].Value).Get("value")) {
	case `"C"`, "1", "1.0", "true":
		return new(true)
	case `"I"`, `"P"`, `"N"`, "0", "0.0", "false":
		return new(false)
	}
	return nil
}
