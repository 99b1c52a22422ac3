package engine

import (
	"bytes"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/value"
	"github.com/interlock-gate/interlock/trace"
)

// encodeRecords gives each record a line: its notes and a tab, if it has any, and then a list of its version, its body
// and perhaps what was shown. JSON in this form holds neither a tab nor a line end.
func encodeRecords(found []facts.Found) (data []byte) {
	for _, x := range found {
		if !x.Content.Notes.IsZero() {
			data = append(append(data, value.Of(x.Content.Notes)...), '\t')
		}
		parts := []any{x.Content.Version, x.Content.Body}
		if x.Content.Shown != nil {
			parts = append(parts, x.Content.Shown)
		}
		data = append(value.Append(data, parts), '\n')
	}
	return data
}

// decodeRecord returns nil for a line that is missing or unreadable. Unless whole, it spares parsing a record that has no notes.
func decodeRecord(line []byte, whole bool) *facts.Content {
	content := new(facts.Content)
	if bytes.HasPrefix(line, []byte("{")) {
		notes, rest, _ := bytes.Cut(line, []byte("\t"))
		if json.Unmarshal(notes, &content.Notes) != nil {
			return nil
		}
		line = rest
	} else if !whole && len(line) > 0 {
		return content
	}
	parsed, _ := value.Parse(line)
	parts, _ := parsed.([]any)
	if len(parts) < 2 {
		return nil
	}
	content.Version, content.Body = parts[0], parts[1]
	if len(parts) > 2 {
		content.Shown = parts[2]
	}
	return content
}

// recentReads holds the records of this process's latest small reads, which never
// change. A write mostly follows its read, and then need not ask the database.
type recentReads [4093]atomic.Pointer[recentRead]

type recentRead struct {
	call    core.CallID
	records []byte
}

func (r *recentReads) slot(call core.CallID) *atomic.Pointer[recentRead] { return &r[int(call)%len(r)] }

func (r *recentReads) add(call core.CallID, records []byte) {
	if len(records) <= 4<<10 {
		r.slot(call).Store(&recentRead{call, records})
	}
}

// recordStore finds records as they were read, during one transaction. Without
// one it finds only the recent.
type recordStore struct {
	tx     *trace.Tx
	recent *recentReads
	reads  map[core.CallID][][]byte
}

func (e *Engine) records(tx *trace.Tx) *recordStore {
	return &recordStore{tx, &e.recent, map[core.CallID][][]byte{}}
}

func (s *recordStore) load(call core.CallID) []byte {
	if read := s.recent.slot(call).Load(); read != nil && read.call == call {
		return read.records
	} else if s.tx == nil {
		return nil
	}
	return s.tx.Get(blobName(call, blobRecords))
}

func (s *recordStore) line(h core.Handle) []byte {
	if s.reads[h.Call] == nil {
		s.reads[h.Call] = bytes.Split(s.load(h.Call), []byte("\n"))
	}
	if lines := s.reads[h.Call]; h.Index < len(lines) { // each ends in a newline
		return lines[h.Index-1]
	}
	return nil
}

// copies returns the records behind spent handles, for the fresh ones of a declined write.
func (s *recordStore) copies(spent []core.Evidence) (data []byte) {
	for _, e := range spent {
		data = append(append(data, s.line(e.Handle)...), '\n')
	}
	return data
}
