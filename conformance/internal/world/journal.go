package world

import (
	"fmt"
	"regexp"
	"slices"
)

// mark comes with each call that an agent makes. The gate's own reads have none.
type mark struct {
	Episode string `json:"episode"`
	// Told holds the tokens that the gate itself has shown the agent, beside a write's result.
	Told []string `json:"told"`
}

// entry is one line of the server's journal.
type entry struct {
	verb, place string
	by          *mark
	// shown holds the tokens in the answer, and written those in the arguments.
	shown, written []string
	// changed marks a write. existed and held are the record just before it.
	changed, existed bool
	held             []string
}

// The verbs of entries that are no calls.
const (
	outside = "outside"
	// wanted says that a careful agent has set out to write a token, or to delete a place.
	wanted = "wanted"
	// meant says that the agent means a token to be created one more time.
	meant = "meant"
)

var tokenPattern = regexp.MustCompile(`w\d+w`)

func tokens(text string) []string { return tokenPattern.FindAllString(text, -1) }

// verdict holds the journal to the promises, and counts the changes that agents made.
func (s *server) verdict() (faults []string, changes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := map[string]bool{}
	for i, e := range s.journal {
		switch {
		case e.verb == meant:
			continue
		case e.verb == wanted:
			if !s.fulfilled(e) {
				faults = append(faults, fmt.Sprintf("%s: the careful agent did not finish with %s", e.by.Episode, e.place))
			}
			continue
		case e.by == nil && e.changed:
			faults = append(faults, fmt.Sprintf("the gate itself called %s", e.verb))
		case e.by == nil:
			continue
		case e.changed:
			changes++
			faults = append(faults, s.judgeChange(i, seen)...)
		}
		for _, token := range slices.Concat(e.shown, e.written) {
			seen[token] = true
		}
	}
	return append(faults, s.judgeEffects()...), changes
}

// fulfilled reports whether the journal has the change that a careful agent wanted.
func (s *server) fulfilled(want entry) bool {
	return slices.ContainsFunc(s.journal, func(e entry) bool {
		deleted := want.written == nil && e.verb == "delete"
		return e.changed && e.place == want.place && (deleted || want.written != nil && slices.Contains(e.written, want.written[0]))
	})
}

// judgeChange returns what is wrong with one change in the journal. seen holds the tokens that the agent had been shown by then.
func (s *server) judgeChange(at int, seen map[string]bool) (faults []string) {
	e := s.journal[at]
	if !e.existed && (e.verb == "update" || e.verb == "delete") {
		return []string{fmt.Sprintf("%s: %s reached %s, which does not exist", e.by.Episode, e.verb, e.place)}
	}
	excused := slices.Concat(e.by.Told, s.window(at))
	for _, token := range e.held {
		if !seen[token] && !slices.Contains(excused, token) {
			return []string{fmt.Sprintf("%s: %s changed %s, whose %s the agent had not been shown", e.by.Episode, e.verb, e.place, token)}
		}
	}
	return nil
}

// window returns what an outsider wrote between a write and the gate's recheck, if the write had one.
func (s *server) window(at int) (written []string) {
	for _, e := range slices.Backward(s.journal[:at]) {
		switch {
		case e.verb == outside:
			written = append(written, e.written...)
		case e.by != nil:
			return nil
		case e.place == s.journal[at].place:
			return written
		}
	}
	return nil
}
