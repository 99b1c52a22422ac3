package trace

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/handle"
	"github.com/interlock-gate/interlock/trace/internal/store"
)

// An export shows each event opened: its records have their names, and its contents follow its signed members.
//
//	signed:  {"seq":7,…,"record":"charge","id":"…3fa9","sealed":"c01d"}
//	opened:  {"seq":7,…,"record":"charge","id":"C1","sealed":"c01d","opened":{"names":[SALT],"salt":SALT},"args":{…}}
//
// Closing a line gives back the very bytes that were signed, and needs no key. Both ways work on bytes, so that no
// later version has to encode an event as this one did.

// opening is the member "opened".
type opening struct {
	// Names has a salt for each id in the line, in order. It is empty for one that stands as it was signed.
	Names [][]byte `json:"names,omitempty"`
	// Salt is that of the contents.
	Salt []byte `json:"salt,omitzero"`
	// Policy is the source whose digest the line has in "under".
	Policy jsontext.Value `json:"policy,omitzero"`
}

const openedMember = `,"opened":`

// An opener opens the lines of a store, in order.
type opener struct {
	*source
	contents bool
	// sources holds the policies that have been shown. If it is nil, none is.
	sources map[string]bool

	// blobs are the next entries, of which it fetches so many ahead. drained says that there are no more up to head.
	blobs   []store.Blob
	ahead   int
	fetched bool
	head    int64
	// entries are those of the first blob.
	entries []entry
	// last is the number of the last event in hand.
	last int64
}

func (s *source) newOpener(contents bool) *opener {
	return &opener{source: s, contents: contents, ahead: 16}
}

// open returns lines as an export has them. first is the number of their first event.
func (o *opener) open(first int64, lines []byte) (opened []byte, err error) {
	if o.keys == nil {
		return lines, nil
	}
	o.last = first + countEvents(lines) - 1
	for text := range bytes.Lines(lines) {
		text = bytes.TrimSuffix(text, []byte("\n"))
		if !isCheckpoint(text) {
			text, err = o.openLine(first, text)
			first++
		}
		if err != nil {
			return nil, err
		}
		opened = append(append(opened, text...), '\n')
	}
	return opened, nil
}

func (o *opener) openLine(seq int64, signed []byte) (text []byte, err error) {
	if !hasCommitments(signed) {
		return signed, nil
	}
	var how opening
	var e entry
	if under := memberOf(signed, "under"); under != "" && o.sources != nil && !o.sources[under] {
		o.sources[under] = true
		how.Policy, err = o.sourceOf(under)
	}
	if err == nil && o.contents {
		e, err = o.entryAt(seq)
	}
	if err != nil {
		return nil, err
	}
	text = signed
	if len(e.Names) > 0 {
		text, how.Names = o.name(signed, e.Names)
	}
	if memberOf(signed, "sealed") != "" {
		how.Salt = e.Salt
	}
	if how.Names == nil && how.Salt == nil && how.Policy == nil {
		return signed, nil
	}
	member, err := json.Marshal(how, jsontext.PreserveRawStrings(true))
	text = slices.Concat(text[:len(text)-1], []byte(openedMember), member)
	if how.Salt != nil {
		text = append(append(text, ','), membersOf(e.Body)...)
	}
	return append(text, '}'), err
}

// name puts the names in a line, and returns their salts. Those are nil if it has none of them.
func (o *opener) name(signed []byte, names Names) (text []byte, salts [][]byte) {
	var named bool
	text = replaceIDs(signed, func(kind core.RecordKind, id core.RecordID) core.RecordID {
		name, known := names[id]
		if !known {
			salts = append(salts, nil)
			return id
		}
		salts, named = append(salts, o.saltOf(kind, name)), true
		return name
	})
	if !named {
		return signed, nil
	}
	return text, salts
}

// entryAt returns the entry of the step that holds an event, or the zero entry.
func (o *opener) entryAt(seq int64) (e entry, err error) {
	for len(o.blobs) > 0 && o.blobs[0].Name < contentsFrom+seq {
		o.blobs, o.entries = o.blobs[1:], nil
	}
	if len(o.blobs) == 0 && (!o.fetched || seq > o.head) {
		err = o.fetch(seq)
	}
	if err != nil || len(o.blobs) == 0 || o.blobs[0].Expires <= time.Now().UnixMilli() {
		return e, err
	}
	if o.entries == nil {
		o.entries, err = o.entriesOf(o.blobs[0])
	}
	if errors.Is(err, errUnsealable) && o.blobs[0].Name > contentsFrom+o.last {
		return e, nil // it is of a later commit, which may be under a later key, and is judged when that comes
	}
	if i := slices.IndexFunc(o.entries, func(e entry) bool { return e.First <= seq && seq <= e.Last }); i >= 0 {
		e = o.entries[i]
	}
	return e, err
}

func (o *opener) fetch(seq int64) (err error) {
	o.blobs, err = o.contentsAfter(seq, o.ahead)
	if err == nil && len(o.blobs) == 0 { // spare each later line the same question
		o.fetched = true
		o.head, err = o.store.Head()
		if err == nil {
			o.blobs, err = o.contentsAfter(seq, o.ahead)
		}
	}
	return err
}

// hasCommitments reports whether a line is an event of format 3 or later. In an earlier one, an agent's arguments
// could look like anything.
func hasCommitments(text []byte) bool {
	_, rest, _ := bytes.Cut(text[:min(len(text), 128)], []byte(`Z","kind":"`))
	_, rest, _ = bytes.Cut(rest, []byte(`"`))
	return bytes.HasPrefix(rest, []byte(`,"format":`)) && !bytes.HasPrefix(rest, []byte(`,"format":2,`)) &&
		!bytes.HasPrefix(rest, []byte(`,"format":2}`))
}

// memberOf returns a digest that a signed line has under a name, or "".
func memberOf(signed []byte, name string) string {
	_, rest, _ := bytes.Cut(signed, []byte(`,"`+name+`":"`))
	digest, _, _ := bytes.Cut(rest, []byte(`"`))
	return string(digest)
}

// replaceIDs passes the id of each record in a line through a function, and so the version of an alias. Inside a string
// a quote is escaped, so only a record's own members can look like these.
func replaceIDs(text []byte, replace func(core.RecordKind, core.RecordID) core.RecordID) (out []byte) {
	const start = `"record":`
	out = make([]byte, 0, len(text)+len(text)/4)
	// member copies a member's name, and returns its string and the length of that.
	member := func(name string) (value string, length int) {
		rest, found := bytes.CutPrefix(text, []byte(name))
		if !found {
			return "", 0
		}
		out, text = append(out, name...), rest
		return leadingString(text)
	}
	for {
		at := bytes.Index(text, []byte(start))
		if at < 0 {
			return append(out, text...)
		}
		out, text = append(out, text[:at]...), text[at:]
		kind, length := member(start)
		out, text = append(out, text[:length]...), text[length:]
		names := []string{`,"id":`}
		if handle.IsAlias(core.RecordKind(kind)) {
			names = append(names, `,"version":`)
		}
		for _, name := range names {
			if id, length := member(name); length > 0 {
				out, text = append(out, quoted(string(replace(core.RecordKind(kind), core.RecordID(id))))...), text[length:]
			}
		}
	}
}

// leadingString returns the JSON string that a text starts with, and its length there. That is zero if there is none.
func leadingString(text []byte) (value string, length int) {
	for i := 1; i < len(text) && text[0] == '"'; i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			unquoted, err := jsontext.AppendUnquote(nil, text[:i+1])
			if err != nil {
				return "", 0
			}
			return string(unquoted), i + 1
		}
	}
	return "", 0
}

// closeLine returns a line as it was signed, and what opened it. It checks that against the line's digests.
func closeLine(text []byte) (signed []byte, opened Detail, err error) {
	head, rest, isOpen := bytes.Cut(text, []byte(openedMember))
	if !isOpen || !hasCommitments(text) {
		return text, opened, nil
	}
	var how opening
	decoder := jsontext.NewDecoder(bytes.NewBuffer(rest))
	if err := json.UnmarshalDecode(decoder, &how, json.RejectUnknownMembers(true)); err != nil {
		return nil, opened, errors.Join(checkLineFormat(text), fmt.Errorf("its opening is unreadable; %s: %w", notAsWritten, err))
	}
	signed = append(slices.Clip(head), '}')
	opened.Contents, err = checkContents(rest[decoder.InputOffset():], how.Salt, memberOf(signed, "sealed"))
	if err != nil {
		return nil, opened, err
	}
	opened.Source = how.Policy
	if how.Policy != nil && digestOfSource(how.Policy) != memberOf(signed, "under") {
		return nil, opened, errors.New("its policy is not the one that was signed")
	}
	if how.Names != nil {
		signed, opened.Names, err = conceal(signed, how.Names)
	}
	return signed, opened, err
}

// checkContents reads what follows a line's opening.
func checkContents(rest, salt []byte, sealed string) (c Contents, err error) {
	if salt == nil && string(rest) == "}" {
		return c, nil
	}
	if len(salt) != saltSize || len(rest) < len(",}") || rest[0] != ',' || sealOf(salt, membersOf(rest)) != sealed {
		return c, fmt.Errorf("its contents are not those that were signed; %s", notAsWritten)
	}
	err = json.Unmarshal(slices.Concat([]byte("{"), rest[1:]), &c, json.RejectUnknownMembers(true))
	return c, err
}

// conceal puts each name's digest in its place. The signature then shows whether those are the right names.
func conceal(text []byte, salts [][]byte) (signed []byte, names Names, err error) {
	names = Names{}
	next := 0
	signed = replaceIDs(text, func(kind core.RecordKind, name core.RecordID) core.RecordID {
		next++
		if next > len(salts) || len(salts[next-1]) != saltSize {
			return name
		}
		id := digestOfName(salts[next-1], kind, name)
		names[id] = name
		return id
	})
	if next != len(salts) {
		return nil, nil, fmt.Errorf("it has %d records and %d salts; %s", next, len(salts), notAsWritten)
	}
	return signed, names, nil
}
