package trace

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/trace/internal/store"
)

// haltRequest is a halt that waits to be recorded. It is sealed like a blob, so
// that nobody without the key can put a name in the ledger.
type haltRequest struct {
	By   core.Principal `json:"by"`
	Note string         `json:"note"`
}

// haltPatience bounds the wait for a halt to be recorded.
const haltPatience = 3 * time.Second

// Halting says what has come of a halt.
type Halting struct {
	// Step recorded it. If that is the zero Step, the request stands until the next transaction records it.
	Step Step
	// Unrecorded is why it was not recorded at once, if that is known.
	Unrecorded error
	// Made says that the location had no ledger, and Unused that no gate has ever started on it. It is then likely the wrong one.
	Made, Unused bool
}

// Halt halts the ledger's gates, whoever holds the write lock. It leaves a
// request that every transaction looks for, before its steps and after its
// commit, so no call is admitted once Halt has returned.
//
// record must make a transaction, such as Ledger.Tick, in case no gate runs. Halt waits a few seconds for that.
func Halt(at Location, by core.Principal, note string, record func() error) (h Halting, err error) {
	err = at.withRoom(roomToHalt, func() error {
		h, err = at.halt(haltRequest{by, note}, record)
		return err
	})
	return h, err
}

func (at Location) halt(request haltRequest, record func() error) (h Halting, err error) {
	s, err := at.open(firstUse)
	if err != nil {
		return h, cannotOpen(err)
	}
	defer s.close()
	err = s.keyErr
	if err == nil && s.format < store.Format {
		err = record() // a gate of format 1 looks for no requests, and only the migration stops it
	}
	var before int64
	var digest string
	if err == nil {
		before, err = s.store.Head()
	}
	if err == nil {
		digest, err = s.requestHalt(request)
	}
	if err != nil {
		return h, fmt.Errorf("cannot halt: %w", err)
	}
	h = s.awaitHalt(before, digest, func() error { return at.withRoom(roomToHalt, record) })
	h.Made, h.Unused = s.made, s.isUnused()
	return h, nil
}

// isUnused reports whether the store is known to have neither a policy nor events from before policies were stored.
func (s *source) isUnused() bool {
	policies, err := s.store.BlobLengths(sourcesFrom, contentsFrom-1)
	migrated, unknown := s.store.BlobLengths(clearName, clearName)
	return err == nil && unknown == nil && len(policies)+len(migrated) == 0
}

// awaitHalt waits for the step that records a request. Either record makes it, or a running gate is first.
func (s *source) awaitHalt(after int64, digest string, record func() error) (h Halting) {
	ctx, cancel := context.WithTimeout(context.Background(), haltPatience)
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		defer cancel()
		ended <- record() // the halt stands whether or not this records it
	}()
	recorded := func() (bool, error) {
		h.Step, _ = s.findHalt(after, digest)
		return h.Step.Seq != 0, nil
	}
	if Await(ctx, recorded) != nil {
		_, _ = recorded() // record may just have made the step
	}
	select {
	case h.Unrecorded = <-ended:
	default:
	}
	return h
}

// requestHalt stores a sealed request to halt, and returns its digest.
func (s *source) requestHalt(request haltRequest) (digest string, err error) {
	data, err := json.Marshal(request)
	if err != nil {
		return "", err
	}
	cipher, err := s.keys.first.cipher(haltKey) // which every node has
	if err != nil {
		return "", err
	}
	h := store.Halt{ID: rand.Text(), Data: cipher.Seal(nil, nil, data, nil)}
	return digestOf(h), s.store.RequestHalt(h)
}

func digestOf(h store.Halt) string { return fmt.Sprintf("%x", sha256.Sum256(h.Data)) }

// findHalt returns the step, after an event, that recorded a request.
func (s *source) findHalt(after int64, digest string) (found Step, err error) {
	contents := s.newOpener(true)
	for more := true; more && err == nil && found.Seq == 0; {
		var commits []store.Commit
		commits, err = s.store.Since(after)
		more = store.IsFull(commits)
		for _, c := range commits {
			err = errors.Join(err, Commit{after + 1, c.Lines, contents}.Steps(func(step Step) error {
				if step.Detail.Digest == digest {
					found = step
				}
				return nil
			}))
			after = c.Size
		}
	}
	return found, err
}

// recordHalts turns the requests into steps.
func (tx *Tx) recordHalts(halts []store.Halt) {
	if len(halts) == 0 {
		return
	}
	tx.tick() // keep what time did apart from what the halt does
	for _, h := range halts {
		var request haltRequest
		if data, err := tx.ledger.unseal(haltKey, h.Data, nil); err != nil || json.Unmarshal(data, &request) != nil {
			request = haltRequest{Note: "a request to halt was found, but could not be read"}
		}
		tx.Step(core.Command{Op: core.OpHalt, By: request.By}, Detail{Contents: Contents{Note: request.Note}, Digest: digestOf(h)})
	}
	tx.note(tx.ledger.store.ClearHalts(halts))
}
