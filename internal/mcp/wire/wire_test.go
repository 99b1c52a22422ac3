package wire_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/interlock-gate/interlock/internal/mcp/wire"
)

func TestAMessagePastTheLimitKeepsItsIDAndName(t *testing.T) {
	filler := strings.Repeat(`\"}\u00e9`, wire.MaxSize/9+1)
	input := io.MultiReader(
		strings.NewReader(`{"method":"tools/call","params":{"name":"big","note":"`+filler[:9000]+`","arguments":{"a":"`),
		strings.NewReader(filler), strings.NewReader(`"}},"jsonrpc":"2.0","id":"last"}`+"\n"+`{"method":"next"}`))
	var got []wire.Parsed
	err := wire.ReadLines(input, func(f wire.Frame) {
		messages, _ := f.Messages()
		got = append(got, messages...)
	})
	if err != nil || len(got) != 2 || !errors.Is(got[0].Err, wire.ErrTooLarge) || string(got[0].ID()) != `"last"` ||
		got[0].Params.String("name") != "big" || got[1].Method != "next" {
		t.Errorf("got %.200v, %v", got, err)
	}
}

func TestEvents(t *testing.T) {
	long := strings.Repeat("x", 200_000)
	stream := ": hello\r\nid: 1\r\nretry: 500\r\ndata:\r\n\r\nevent: other\ndata: no\n\ndata: a\ndata:b\n\n: " +
		long + "\nid: 2\ndata: " + long + "\n\nid: 3\ndata: cut"
	var cursor wire.Cursor
	var got []string
	cursor.ReadEvents(strings.NewReader(stream), func(f wire.Frame) bool {
		got = append(got, string(f.Data))
		return true
	})
	if !slices.Equal(got, []string{"a\nb", long}) || !reflect.DeepEqual(cursor, wire.Cursor{LastID: "2", Retry: 500 * time.Millisecond}) {
		t.Errorf("got %.20q at %v", got, cursor)
	}
}

func TestHeadersCarryAnyText(t *testing.T) {
	for _, text := range []string{"plain", " padded ", "a\r\nX-Other: b", "世界", "=?base64?literal?=", ""} {
		header := wire.EncodeHeader(text)
		if got, ok := wire.DecodeHeader(header); !ok || got != text || strings.ContainsAny(header, "\r\n ") {
			t.Errorf("%q became %q, then %q", text, header, got)
		}
	}
}

func TestAPeerThatStopsReadingHoldsABoundedBacklog(t *testing.T) {
	q := wire.NewQueue()
	notice, _ := wire.Parse([]byte(`{"method":"n","params":{"a":"` + strings.Repeat("x", 1<<20) + `"}}`))
	count := func(m wire.Message) (n int) {
		for n < 1000 && q.Send(m) != nil {
			n++
		}
		return n
	}
	if notices, requests := count(notice), count(notice.WithID([]byte("1"))); notices != 16 || requests != 112 {
		t.Errorf("it took %d notifications and then %d requests", notices, requests)
	}
	q.Answer([]byte("7"), []byte(`{"id":7,"result":{}}`), nil)
	q.Close()
	var out strings.Builder
	if err := q.WriteLines(&out); err != nil || !strings.Contains(out.String(), `"id":7,"error"`) {
		t.Errorf("the dropped answer left no error: %v", err)
	}
}

// What is relayed unchecked must be no tool call to a lax parser, on any of its lines.
func FuzzMessage(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"ping"}`, `[{"method":"tools/call"},3]`, `{"method":"ping","Method":"tools/call"}`,
		"{\"method\":\"ping\",\"params\":\r{\"id\":1,\"method\":\"tools/call\"}\r}", `{"result":{},"METHOD":"tools\/call"}`, `{"a":"\u12`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		messages, _ := wire.Frame{Data: bytes.Clone(data)}.Messages()
		for _, p := range messages {
			if p.Err != nil || p.Flaw() != nil || p.Method == wire.CallTool {
				continue
			}
			var lax struct{ Method string }
			relayed := p.Raw()
			_ = json.Unmarshal(relayed, &lax)
			if bytes.ContainsAny(relayed, "\r\n") || !json.Valid(relayed) || lax.Method != p.Method {
				t.Errorf("%q would be relayed as %q", data, relayed)
			}
		}
	})
}

func TestEventStreamsEndTheirLinesInThreeWays(t *testing.T) {
	const stream = "\ufeffdata: [1,\ndata:2]\nid: 7\n\n: comment\nevent: other\ndata: 3\n\nid: \x00\nretry: 5\ndata\ndata: 4\n\ndata: cut"
	for _, end := range []string{"\n", "\r", "\r\n"} {
		for _, reader := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.DataErrReader} {
			var cursor wire.Cursor
			var got []string
			cursor.ReadEvents(reader(strings.NewReader(strings.ReplaceAll(stream, "\n", end))), func(f wire.Frame) bool {
				got = append(got, string(f.Data))
				return true
			})
			want := wire.Cursor{LastID: "7", Retry: 5 * time.Millisecond}
			if !slices.Equal(got, []string{"[1,\n2]", "4"}) || !reflect.DeepEqual(cursor, want) {
				t.Errorf("with %q: got %q and %v", end, got, cursor)
			}
		}
	}
}
