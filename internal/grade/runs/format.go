package runs

import "github.com/interlock-gate/interlock/internal/value"

// A format reads a log that one program writes. Once recognise has chosen it, it gets each object of the file for as
// long as it owns them. A new one also goes in the help of `interlock grade`, and in grade's formats_test.go.
type format interface {
	// owns reports whether an object after the first still belongs to this log.
	owns(o value.Object) bool
	// take adds an object to a transcript, and keeps the transcript's line and time current. It passes what it does not
	// read to skip or unread. Its error is reported, and reading goes on.
	take(o value.Object, at Position) error
	// end adds what was held back. If a call's result may come in a later object, it calls endTurn.
	end()
}

// recognise returns the format of which an object can be the start, or nil. The first match wins. A ledger's lines
// and JSON-RPC messages are taken before it is asked.
func (r *reader) recognise(o value.Object) format {
	switch {
	case isGemini(o):
		return &geminiLog{reader: r}
	case isClaude(o):
		return &claudeLog{reader: r, seen: map[string]bool{}, runs: map[string]*transcript{}}
	case isCodex(o):
		return &codexLog{reader: r}
	case isInspect(o):
		return inspectLog{r}
	case isATIF(o):
		return atifLog{r}
	case isTau2(o):
		return tau2Results{r}
	case isSpans(o):
		return &spanLog{reader: r, seen: map[[2]string]bool{}, ran: map[[2]string]bool{}}
	}
	return nil
}

// formatted reports whether the object belongs to a format, and if so has that read it.
func (r *reader) formatted(o value.Object, f frame) (taken bool, err error) {
	if r.format == nil || !r.format.owns(o) {
		next := r.recognise(o)
		r.endFormat()
		if next == nil {
			return false, nil
		}
		r.reportStray()
		r.endLoose()
		r.endLog()
		r.format, r.heard = next, true
	}
	if f.item.whole() { // the framer will use that memory again
		o = value.Members(o.Raw())
	}
	err = r.format.take(o, f.at)
	r.queue.release(r.sink, len(f.data))
	return true, err
}

func (r *reader) endFormat() {
	if r.format != nil {
		r.format.end()
		r.endWorld()
		r.format = nil
	}
}

// endWorld hands over all that is queued. What follows shares no records with it.
func (r *reader) endWorld() {
	r.queue.flush(r.sink)
	r.sink.Reset()
}
