package engine

import (
	"bytes"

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

// decodeRecord reads a stored line, and returns nil if that is missing or unreadable. Unless whole is set, a record
// without notes is not parsed, since nothing will look at it.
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

// recordStore finds records as they were read, during one transaction. It loads each read's records once.
type recordStore struct {
	tx    *trace.Tx
	reads map[core.CallID][][]byte
}

func newRecordStore(tx *trace.Tx) *recordStore { return &recordStore{tx, map[core.CallID][][]byte{}} }

// line returns the stored line of the record behind a handle, or nil.
func (s *recordStore) line(h core.Handle) []byte {
	if s.reads[h.Call] == nil {
		s.reads[h.Call] = bytes.Split(s.tx.Get(blobName(h.Call, blobRecords)), []byte("\n"))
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
