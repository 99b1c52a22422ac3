package trace

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/internal/secret"
	"github.com/interlock-gate/interlock/trace/internal/store"
)

// Contents are what a step says in somebody's own words. The ledger signs a salted digest of them, and keeps them
// beside its events, where they can be erased.
type Contents struct {
	// Args is a call's arguments as JSON, without their secrets.
	Args jsontext.Value `json:"args,omitzero"`
	Note string         `json:"note,omitzero"`
	// Saw is what else the policy's rules looked at to decide the call.
	Saw jsontext.Value `json:"saw,omitzero"`
}

// Noting returns a Detail that has only a note.
func Noting(note string) Detail { return Detail{Contents: Contents{Note: note}} }

func (c Contents) isZero() bool { return c.Args == nil && c.Note == "" && c.Saw == nil }

// DefaultLifetime is how long contents are kept, unless [Ledger.KeepContents] says otherwise. It covers a yearly audit.
const DefaultLifetime = 400 * 24 * time.Hour

// MaxNote is the length past which a note is cut.
const MaxNote = 16 << 10

const saltSize = 16

// KeepContents sets the lifetime of the contents that this replica stores from now on.
func (l *Ledger) KeepContents(lifetime time.Duration) { l.keepContents.Store(lifetime.Milliseconds()) }

// An entry is the contents of one step. It says enough of the step to be found without it, since that may have been
// archived. The entries of a commit are stored as one blob. They are stored format.
type entry struct {
	// First and Last are the numbers of the step's events.
	First  int64       `json:"first"`
	Last   int64       `json:"last"`
	Time   core.Time   `json:"time"`
	Call   core.CallID `json:"call,omitzero"`
	Parent core.CallID `json:"parent,omitzero"`
	// Who lists the principal, the person and the operator.
	Who []core.Principal `json:"who,omitempty"`

	// Body is the Contents, in the bytes that the step's digest covers.
	Body jsontext.Value `json:"body,omitzero"`
	Salt []byte         `json:"salt,omitzero"`

	Names Names `json:"names,omitempty"`
	// Unnamed lists the step's other records, and Aliases the record that each alias stands for. All are digests.
	Unnamed []core.RecordID                 `json:"unnamed,omitempty"`
	Aliases map[core.RecordID]core.RecordID `json:"aliases,omitempty"`
}

func (e *entry) isEmpty() bool { return e.Body == nil && len(e.Names)+len(e.Unnamed) == 0 }

// sealOf returns the digest that stands for contents, given the members of their JSON object.
func sealOf(salt, members []byte) string {
	sum := sha256.Sum256(slices.Concat(salt, members))
	return hex.EncodeToString(sum[:])
}

func membersOf(object []byte) []byte { return object[1 : len(object)-1] }

// ownNotes are the commands whose notes the gate writes by itself. Those are signed as they are.
var ownNotes = []core.Op{core.OpStart, core.OpMigrate, core.OpArchive}

// seal puts a step's contents aside for the commit, and returns the detail that is to be signed.
func (tx *Tx) seal(step *Step) (signed Detail) {
	signed = step.Detail
	if slices.Contains(ownNotes, step.Command.Op) {
		return signed
	}
	contents := signed.Contents
	contents.Note = cleanNote(contents.Note)
	signed.Contents = Contents{}

	e := entry{First: step.Seq, Last: step.Seq + int64(len(step.Events)) - 1, Time: step.Wall(), Call: step.Command.Call}
	tx.ledger.listRecords(&e, step)
	if !contents.isZero() {
		var err error
		e.Body, err = json.Marshal(contents, jsontext.PreserveRawStrings(true))
		tx.note(err)
		if err != nil {
			return signed
		}
		e.Salt = make([]byte, saltSize)
		_, _ = rand.Read(e.Salt) // it never fails
		signed.Sealed = sealOf(e.Salt, membersOf(e.Body))
	}
	if !e.isEmpty() {
		e.Parent, e.Who = cmp.Or(step.Detail.Parent, step.Command.Of), whoOf(step)
		tx.entries = append(tx.entries, e)
	}
	return signed
}

// cleanNote takes the secrets out of a note, before it cuts a long one.
func cleanNote(note string) string {
	if note == "" {
		return ""
	}
	note = secret.Text(handle.Scrub(note[:min(len(note), 2*MaxNote)]))
	if len(note) > MaxNote {
		return strings.ToValidUTF8(note[:MaxNote], "") + "…"
	}
	return strings.ToValidUTF8(note, "?")
}

func whoOf(step *Step) []core.Principal {
	cmd := &step.Command
	origin := cmd.Origin
	for _, e := range step.Events {
		if e.Call == cmd.Call && e.Call != 0 {
			origin = e.Origin
		}
	}
	return slices.DeleteFunc([]core.Principal{origin.Principal, origin.Person, cmd.By}, func(p core.Principal) bool { return p == "" })
}

// IsMissing reports whether the step had contents, and they were erased or left out.
func (d *Detail) IsMissing() bool { return d.Sealed != "" && d.isZero() }

// take adds what one line of an export opens.
func (d *Detail) take(opened Detail) {
	if !opened.isZero() {
		d.Contents = opened.Contents
	}
	if opened.Source != nil {
		d.Source = opened.Source
	}
	if d.Names == nil {
		d.Names = opened.Names
	} else {
		maps.Copy(d.Names, opened.Names)
	}
}

// putEntries stores the entries of the commit that ends at size.
func (tx *Tx) putEntries(size, expires int64, entries []entry) {
	if len(entries) == 0 {
		return
	}
	data, err := json.Marshal(entries, jsontext.PreserveRawStrings(true))
	tx.note(err)
	tx.put(contentsFrom+size, expires, nil, data, nil)
}

// entriesOf decodes a stored blob of entries.
func (s *source) entriesOf(b store.Blob) (entries []entry, err error) {
	data, err := s.unseal(b.Name, b.Data, nil)
	if err == nil {
		err = json.Unmarshal(data, &entries)
	}
	return entries, err
}

// contentsAfter returns the first n blobs of entries of the commits that end at or after an event.
func (s *source) contentsAfter(seq int64, n int) ([]store.Blob, error) {
	return s.store.Blobs(contentsFrom+seq, leavesFrom-1, n)
}

// sweepContents deletes expired contents. Readers pass over those anyway, so each sweep looks at only one stretch of a
// long ledger, and its cost does not grow.
func (tx *Tx) sweepContents() {
	const stretch = 20_000 // events
	turn := int64(tx.now) / sweepEvery % (tx.ledger.replica.Tree.Size/stretch + 1)
	from := contentsFrom + turn*stretch
	tx.note(tx.ledger.store.Sweep(from, from+stretch, int64(tx.now)))
}
