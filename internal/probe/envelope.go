package probe

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/interlock-gate/interlock/internal/shown"
	"github.com/interlock-gate/interlock/internal/value"
)

// A spot is noise if two things hold: its name or place is one that envelopes use, and it differs each time that the read
// is repeated. The first alone would miss a change to a record's own "request_id". The second alone would miss a
// field that really changes fast.

// largestEnvelope is the size past which an answer is not searched for noise that is not yet known.
const largestEnvelope = 4 << 20

// suspect notes the names of the values that differed between two answers to made-up ids. Those belong to no record.
func (r *Reader) suspect(q Question, questions [2]Question, replies [2]Reply) {
	if !replies[0].Failed && shown.Holds(replies[0].Tree, q.own()) {
		return // the server ignored the id, and gave the real record
	}
	_, stem, _ := splitID(questions[0].own())
	second := values(shown.Spots(replies[1].Tree))
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range shown.Spots(replies[0].Tree) {
		if !strings.Contains(s.Value, stem) && !slices.Contains(second[s.Key], s.Value) && len(r.suspects) < mostSpots {
			r.suspects[s.Name] = true
		}
	}
}

func values(spots []shown.Spot) map[string][]string {
	byKey := map[string][]string{}
	for _, s := range spots {
		byKey[s.Key] = append(byKey[s.Key], s.Value)
	}
	return byKey
}

// differing returns the keys of those spots to which two answers give other values.
func differing(spots map[string]shown.Spot, a, b any) shown.Noise {
	first := values(shown.Spots(a))
	second := values(shown.Spots(b))
	keys := shown.Noise{}
	for key := range spots {
		if !slices.Equal(first[key], second[key]) {
			keys[key] = true
		}
	}
	return keys
}

// suspected returns the answer's spots that may be noise and are not known to be, by key.
func (r *Reader) suspected(args map[string]any, tree any) map[string]shown.Spot {
	if isLong(tree, largestEnvelope) {
		return nil
	}
	all := shown.Spots(tree)
	record := recordPath(args, all)
	r.mu.Lock()
	defer r.mu.Unlock()
	found := map[string]shown.Spot{}
	for _, s := range all {
		if !r.noise[s.Key] && (s.Suspect() || r.suspects[s.Name] || s.Beside(record)) {
			found[s.Key] = s
		}
	}
	return found
}

// recordPath returns the path of the object that has an argument's value as its "id", or "".
func recordPath(args map[string]any, spots []shown.Spot) (path string) {
	for _, s := range spots {
		holder, isID := strings.CutSuffix(s.Key, ".id")
		for _, given := range args {
			if text, _ := value.Text(given); isID && text == s.Value && (path == "" || holder < path) {
				path = holder
			}
		}
	}
	return path
}

// Noise returns the noise of the read's answers. It repeats the read if this answer has suspects that it has not met before.
func (r *Reader) Noise(args map[string]any, answer Reply, ask Ask) shown.Noise {
	spots := r.suspected(args, answer.Tree)
	if !r.anyUnmet(spots) {
		return r.known()
	}
	defer r.takeTurn()()
	if !r.anyUnmet(spots) {
		return r.known()
	}
	second, ok := ask(args, 0)
	if !ok || second.Failed {
		return r.known()
	}
	varying := differing(spots, answer.Tree, second.Tree)
	if len(varying) > 0 { // once may be a real change that fell between the two
		third, ok := ask(args, 0)
		if !ok || third.Failed {
			return r.known()
		}
		again := differing(spots, second.Tree, third.Tree)
		maps.DeleteFunc(varying, func(key string, _ bool) bool { return !again[key] })
	}
	return r.note(spots, varying)
}

// pauses precede the repeats of a read. The last is for links and times that change once a second.
var pauses = []time.Duration{0, 50 * time.Millisecond, 1100 * time.Millisecond}

// NoiseSince is Noise for an answer that may differ from an earlier one. If suspects are all that differ,
// it repeats the read to see whether they differ again, as a time does that two quick reads happened to share.
func (r *Reader) NoiseSince(earlier any, args map[string]any, answer Reply, ask Ask) shown.Noise {
	noise := r.Noise(args, answer, ask)
	if shown.Equal(noise.Strip(earlier), noise.Strip(answer.Tree)) {
		return noise
	}
	spots := r.suspected(args, answer.Tree)
	open := differing(spots, earlier, answer.Tree)
	if !shown.Equal(open.Strip(noise.Strip(earlier)), open.Strip(noise.Strip(answer.Tree))) {
		return noise
	}
	varying := shown.Noise{}
	for _, pause := range pauses {
		again, ok := ask(args, pause)
		if !ok || again.Failed {
			break
		}
		maps.Copy(varying, differing(spots, answer.Tree, again.Tree))
		maps.DeleteFunc(varying, func(key string, _ bool) bool { return !open[key] })
		if len(varying) == len(open) {
			break
		}
	}
	return r.note(spots, varying)
}

func (r *Reader) anyUnmet(spots map[string]shown.Spot) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key := range spots {
		if !r.steady[key] {
			return true
		}
	}
	return false
}

func (r *Reader) known() shown.Noise {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.noise
}

// note remembers that the spots were tried, and which of them varied. A Noise that was handed out never changes.
func (r *Reader) note(tried map[string]shown.Spot, varying shown.Noise) shown.Noise {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.steady) >= mostSpots {
		clear(r.steady)
	}
	for key := range tried {
		r.steady[key] = true
	}
	if len(r.noise) < mostSpots {
		maps.Copy(varying, r.noise)
		r.noise = varying
	}
	return r.noise
}
