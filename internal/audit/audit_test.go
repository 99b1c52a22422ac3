package audit_test

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/interlock-gate/interlock/internal/audit"
	"github.com/interlock-gate/interlock/internal/demo"
	"github.com/interlock-gate/interlock/trace"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func root(lines []string) tlog.Hash {
	if len(lines) == 1 {
		return tlog.RecordHash([]byte(lines[0]))
	}
	half := 1
	for 2*half < len(lines) {
		half *= 2
	}
	return tlog.NodeHash(root(lines[:half]), root(lines[half:]))
}

// sign does what a gate with a faulty core, or a thief with the key, could do.
func sign(lines []string) (export io.Reader, key string) {
	secret, key, _ := note.GenerateKey(rand.Reader, "forger")
	head := root(lines)
	text := fmt.Sprintf("forger\n%d\n%s\n", len(lines), base64.StdEncoding.EncodeToString(head[:]))
	signed := must(json.Marshal(string(must(note.Sign(&note.Note{Text: text}, must(note.NewSigner(secret)))))))
	return strings.NewReader(fmt.Sprintf("%s\n"+`{"kind":"checkpoint","size":%d,"note":%s}`,
		strings.Join(lines, "\n"), len(lines), signed)), key
}

func TestASignedEventThatTheRulesForbidIsNamed(t *testing.T) {
	dir := t.TempDir()
	if err := demo.Run(t.Context(), io.Discard, dir); err != nil {
		t.Fatal(err)
	}
	reader := must(trace.OpenReader(trace.Location{Dir: dir}))
	defer reader.Close()
	var out bytes.Buffer
	if err := reader.Commits(1, func(c trace.Commit) error { _, err := out.Write(c.Lines); return err }); err != nil {
		t.Fatal(err)
	}
	honest := strings.Split(strings.TrimSpace(out.String()), "\n")
	export, key := sign(honest)
	if _, err := audit.Export(export, audit.Options{Key: key}); err != nil {
		t.Fatal(err)
	}
	for _, lie := range [][2]string{
		{`"outcome":"aborted","target":"unknown"`, `"outcome":"aborted","target":"stopped"`},
		{`"reason":"wrong_record"`, `"reason":"stale"`},
		{`"kind":"settled"`, `"kind":"ended"`},
	} {
		lines, seq := append([]string(nil), honest...), 0
		for !strings.Contains(lines[seq], lie[0]) {
			seq++
		}
		lines[seq] = strings.Replace(lines[seq], lie[0], lie[1], 1)
		export, key = sign(lines)
		if _, err := audit.Export(export, audit.Options{Key: key, SignaturesOnly: true}); err != nil {
			t.Fatalf("the signature should hold: %v", err)
		}
		export, key = sign(lines)
		_, err := audit.Export(export, audit.Options{Key: key})
		if want := fmt.Sprintf("event %d is not what the rules allow", seq+1); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("with %s: got %v, want %q", lie[1], err, want)
		}
	}
}
