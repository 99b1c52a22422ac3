package trace

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/interlock-gate/interlock/core"
)

const maxLine = 256 << 20

// Read hands over each step of an export and checks no signature. Unless partial is set, the export must
// begin at event 1.
func Read(export io.Reader, partial bool, visit func(Step) error) error {
	var seq int64
	steps := assembler{visit: visit}
	err := eachLine(export, func(text []byte) error {
		switch {
		case isCheckpoint(text), isProof(text), isBase(text) && partial:
			return nil
		case isBase(text):
			return errors.New("the export begins after archived events; make it with `interlock ledger export --archive DIR`")
		}
		if seq == 0 && partial {
			seq = max(seqOf(text)-1, 0)
		}
		seq++
		return steps.read(text, seq)
	})
	if err != nil {
		return err
	}
	return steps.flush()
}

// Check compares the step's events with those that the rules give for its
// command, and names the first that differs.
func (s Step) Check(rules []core.Event) error {
	for i := range max(len(rules), len(s.Events)) {
		if i < len(rules) && i < len(s.Events) && reflect.DeepEqual(rules[i], s.Events[i]) {
			continue
		}
		return fmt.Errorf("event %d is not what the rules allow: the ledger has %s, the rules give %s",
			s.Seq+int64(i), describe(s.Events, i), describe(rules, i))
	}
	return nil
}

func describe(events []core.Event, i int) string {
	if i >= len(events) {
		return "no further event"
	}
	text, _ := json.Marshal(events[i])
	return string(text)
}

// eachLine skips what saving a file may add: a byte-order mark, carriage
// returns and blank lines.
func eachLine(r io.Reader, visit func([]byte) error) error {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, 1<<16), maxLine)
	for lines.Scan() && lines.Err() == nil { // a read that fails leaves half a line
		if text := bytes.TrimSpace(lines.Bytes()); len(text) > 0 {
			if err := visit(text); err != nil {
				return err
			}
		}
	}
	return lines.Err()
}
