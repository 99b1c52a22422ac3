package probe_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/interlock-gate/interlock/internal/facts"
	"github.com/interlock-gate/interlock/internal/probe"
	"github.com/interlock-gate/interlock/internal/shown"
)

// A server has some records, and a way of answering for any other id.
// In an answer, ID stands for the id and SERIAL for a new number. A leading "!" flags it as an error.
type server struct {
	records map[string]string
	missing string
	asked   []string
	serial  int
	memory  probe.Memory
}

func (s *server) answer(id string) probe.Reply {
	text, exists := s.records[id]
	if !exists {
		text = s.missing
	}
	s.serial++
	text, failed := strings.CutPrefix(text, "!")
	text = strings.NewReplacer("ID", id, "SERIAL", fmt.Sprintf("a7c3e9%06d", s.serial)).Replace(text)
	return probe.Reply{Failed: failed, Tree: shown.Tree(text)}
}

func (s *server) ask(args map[string]any, _ time.Duration) (probe.Reply, bool) {
	id := fmt.Sprint(args["id"])
	s.asked = append(s.asked, id)
	return s.answer(id), true
}

func (s *server) sense(id string) facts.Sense {
	q := probe.NewQuestion("get_note", map[string]any{"id": id}, [][]string{{"id"}})
	return s.memory.Reader("").Sense(q, s.answer(id), s.ask)
}

func (s *server) expect(t *testing.T, id string, want facts.Sense) {
	t.Helper()
	if got := s.sense(id); got != want {
		t.Errorf("%q with %q: got sense %d, want %d", id, s.missing, got, want)
	}
}

func TestAnAbsenceIsKnownInAnyWords(t *testing.T) {
	for missing, want := range map[string]facts.Sense{
		"Notiz ID wurde nicht gefunden.": facts.Absent,
		"メモIDは存在しません":                    facts.Absent,
		"!nope":                          facts.Absent,
		`{"id":"ID","found":false,"request_id":"SERIAL"}`:            facts.Absent,
		`{"error":{"code":7,"message":"ID: ei löydy"},"x":"SERIAL"}`: facts.Absent,
		"Nothing here":   facts.SeemsAbsent,
		"!403 Forbidden": facts.Unsure,
	} {
		s := &server{missing: missing, records: map[string]string{
			"n1": `{"id":"n1","title":"hello"}`,
			"n2": `{"id":"n2","title":"Error: note not found"}`,
		}}
		s.expect(t, "n9", want)
		s.expect(t, "n1", facts.Record)
		s.expect(t, "n2", facts.Record)
		s.expect(t, "n8", want)
	}
}

func TestAServerMayHaveARecordForEveryID(t *testing.T) {
	for every, want := range map[string]facts.Sense{
		`{"id":"ID","balance":100,"currency":"EUR"}`: facts.Record,
		`{"id":"ID","code":7,"state":"tuntematon"}`:  facts.SeemsAbsent,
	} {
		(&server{missing: every}).expect(t, "n1", want)
	}
}

func TestAFailureShowsNoAbsence(t *testing.T) {
	s := &server{missing: "!No note ID", records: map[string]string{"n1": "hello", "locked": "!Kein Zutritt"}}
	s.expect(t, "n1", facts.Record)
	s.expect(t, "locked", facts.Error)

	// In an outage every id gets the same answer, and so does the record that was read before.
	s.records, s.missing = nil, "!Palvelin ei vastaa"
	s.expect(t, "n2", facts.Unsure)
}

func TestASentenceIsNoRecordWhereRecordsAreObjects(t *testing.T) {
	s := &server{missing: "No note ID", records: map[string]string{
		"n1": `{"id":"n1","title":"hello"}`,
		"n2": "Sinulla ei ole oikeutta tähän.",
		"n3": "You do not have permission to view this.",
	}}
	s.expect(t, "n3", facts.Unsure)
	s.expect(t, "n1", facts.Record)
	s.expect(t, "n2", facts.Unsure)
}

func TestAServerThatDoesNotAnswerLeavesTheGateUnsure(t *testing.T) {
	var memory probe.Memory
	q := probe.NewQuestion("get_note", map[string]any{"id": "n1"}, [][]string{{"id"}})
	silent := func(map[string]any, time.Duration) (probe.Reply, bool) { return probe.Reply{}, false }
	if got := memory.Reader("").Sense(q, probe.Reply{Tree: "some words"}, silent); got != facts.Unsure {
		t.Errorf("got sense %d", got)
	}
}

func TestTheServerIsAskedSeldom(t *testing.T) {
	s := &server{missing: "No note ID", records: map[string]string{}}
	for i := range 100 {
		id := fmt.Sprint("n", i)
		s.records[id] = `{"id":"ID","title":"hello"}`
		s.expect(t, id, facts.Record)
		s.expect(t, id+"x", facts.Absent)
	}
	if len(s.asked) != 2 {
		t.Errorf("it was asked about %q", s.asked)
	}
}

func TestAMadeUpIDKeepsTheFormOfTheRealOne(t *testing.T) {
	for id, form := range map[string]string{
		"docs/plans/roadmap.md":                `^docs/plans/[a-z]+\.md$`,
		"T-42":                                 `^T-\d{9}$`,
		"cus_Nf3kTq81ZxA":                      `^cus_\w{11}$`,
		"someone@example.com":                  `^[a-z]+@example\.com$`,
		"3f2b8c1e-9d4a-4b6f-8a2c-5e7d9f1b3c4a": `^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-8[0-9a-f]{3}-[0-9a-f]{12}$`,
	} {
		s := &server{missing: "!none", records: map[string]string{id: "hello"}}
		s.sense(id)
		if s.asked[0] == id || !regexp.MustCompile(form).MatchString(s.asked[0]) {
			t.Errorf("for %q it made up %q", id, s.asked[0])
		}
	}
}

func TestNoiseIsWhatAnEnvelopeChangesEveryTime(t *testing.T) {
	for record, isSteady := range map[string]bool{
		`{"id":"ID","title":"a","request_id":"SERIAL"}`:                      true,
		`{"data":{"id":"ID","title":"a"},"anfrage":"SERIAL"}`:                true,
		`{"id":"ID","file":"https://files.test/a?X-Amz-Signature=SERIAL"}`:   true,
		"Note ID says hello.\nTrace id: SERIAL":                              true,
		`{"data":{"id":"ID"},"rate_limit":{"remaining":"SERIAL"}}`:           true,
		"Note ID says hello.\nFetched at SERIAL":                             true,
		`{"id":"ID","balance":"SERIAL"}`:                                     false,
		`{"id":"ID","file":"https://files.test/SERIAL?X-Amz-Signature=abc"}`: false,
	} {
		s := &server{records: map[string]string{"n1": record}}
		first := s.answer("n1")
		noise := s.memory.Reader("").Noise(map[string]any{"id": "n1"}, first, s.ask)
		if shown.Equal(noise.Strip(first.Tree), noise.Strip(s.answer("n1").Tree)) != isSteady {
			t.Errorf("%s has the noise %v", record, noise)
		}
	}
}

func TestARecordsOwnRequestIDIsNoNoise(t *testing.T) {
	s := &server{records: map[string]string{"n1": `{"id":"n1","request_id":"first-request"}`}}
	earlier := s.answer("n1")
	s.records["n1"] = `{"id":"n1","request_id":"second-request"}`
	noise := s.memory.Reader("").NoiseSince(earlier.Tree, map[string]any{"id": "n1"}, s.answer("n1"), s.ask)
	if len(noise) > 0 {
		t.Errorf("got the noise %v", noise)
	}
}
