package hook

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/engine"
	"github.com/interlock-gate/interlock/trace"
)

// memory is what the hook remembers of one run, beside the ledger. It holds only keyed digests, so it names no file
// and quotes no line. It lasts as long as a read is evidence.
type memory struct {
	ledger   *trace.Ledger
	salt     []byte
	lifetime core.Time
}

func newMemory(e *engine.Engine, run core.RunID) memory {
	return memory{e.Ledger, e.Ledger.MAC("hook memory", []byte(run)), core.Time(e.Policy().HandleTTL.Milliseconds())}
}

// A token stands for a text.
type token uint64

func (m memory) token(text string) token {
	sum := sha256.Sum256(append(slices.Clip(m.salt), text...))
	return token(binary.BigEndian.Uint64(sum[:]))
}

// tokens is a sorted set.
type tokens []token

func (t tokens) has(x token) bool {
	_, found := slices.BinarySearch(t, x)
	return found
}

// The topics of a memory. A file's path is the topic for the lines that the run has seen of it.
const (
	// ownTopic has each version of a file, and each commit, that the run itself has made.
	ownTopic = "own"
	// backgroundTopic has the calls that went on after their answer.
	backgroundTopic = "background"
)

func (m memory) get(tx *trace.Tx, topic string) (set tokens) {
	for data := range slices.Chunk(tx.Get(engine.MemoryName(uint64(m.token(topic)))), 8) {
		set = append(set, token(binary.BigEndian.Uint64(data)))
	}
	return set
}

func (m memory) put(tx *trace.Tx, topic string, set tokens) {
	var data []byte
	for _, x := range set {
		data = binary.BigEndian.AppendUint64(data, uint64(x))
	}
	tx.Put(engine.MemoryName(uint64(m.token(topic))), tx.Now()+m.lifetime, data)
}

// recall returns what is remembered of some topics.
func (m memory) recall(topics ...string) (known map[string]tokens, err error) {
	known = map[string]tokens{}
	err = m.ledger.View(func(tx *trace.Tx) {
		for _, topic := range topics {
			known[topic] = m.get(tx, topic)
		}
	})
	return known, err
}

// learn adds to some topics, and returns all that is then remembered of those.
func (m memory) learn(news map[string]tokens) (known map[string]tokens, err error) {
	if len(news) == 0 {
		return nil, nil
	}
	known = map[string]tokens{}
	err = m.ledger.Update(func(tx *trace.Tx) {
		for topic, added := range news {
			known[topic] = slices.Compact(slices.Sorted(slices.Values(append(m.get(tx, topic), added...))))
			m.put(tx, topic, known[topic])
		}
	})
	return known, err
}

// take returns what is remembered of a topic, and forgets it.
func (m memory) take(topic string) (tokens, error) {
	known, err := m.recall(topic)
	if err != nil || known[topic] == nil {
		return nil, err
	}
	return known[topic], m.ledger.Update(func(tx *trace.Tx) { m.put(tx, topic, nil) })
}

func (m memory) ownFile(path, digest string) token { return m.token("\x00file " + digest + path) }
func (m memory) ownCommit(id string) token         { return m.token("\x00commit " + id) }
