package container

import (
	"iter"
	"slices"
)

// Journal notes values under keys, in order. Many readers can then ask what has been noted since each of them began,
// and none needs a copy of its own. The zero value is empty.
type Journal[Key, Value comparable] struct {
	notes map[Key][]Note[Key, Value]
	size  int
	// trimAt is the size at which it is worth looking for notes that no reader needs.
	trimAt int
}

// Note is one entry of a journal. At counts up, from 1.
type Note[Key, Value comparable] struct {
	Key   Key   `json:"key"`
	Value Value `json:"value"`
	At    int64 `json:"at"`
}

// Add appends a note. It takes the place of the key's last one if that has the same value.
func (j *Journal[Key, Value]) Add(n Note[Key, Value]) {
	if j.notes == nil {
		j.notes = map[Key][]Note[Key, Value]{}
	}
	notes := j.notes[n.Key]
	if last := len(notes) - 1; last >= 0 && notes[last].Value == n.Value {
		notes[last] = n
		return
	}
	j.notes[n.Key] = append(notes, n)
	j.size++
}

// Any reports whether match holds for a value that was noted under the key after since.
func (j *Journal[Key, Value]) Any(key Key, since int64, match func(Value) bool) bool {
	for _, n := range slices.Backward(j.notes[key]) {
		if n.At <= since {
			break
		}
		if match(n.Value) {
			return true
		}
	}
	return false
}

// Since yields the notes after since. Those of one key are in order.
func (j *Journal[Key, Value]) Since(since int64) iter.Seq[Note[Key, Value]] {
	return func(yield func(Note[Key, Value]) bool) {
		for _, notes := range j.notes {
			for _, n := range notes {
				if n.At > since && !yield(n) {
					return
				}
			}
		}
	}
}

// Trim drops the notes up to the place that oldest returns. It does so only once the journal has doubled, so that the
// cost for each note is constant.
func (j *Journal[Key, Value]) Trim(oldest func() int64) {
	if j.size <= j.trimAt {
		return
	}
	var kept Journal[Key, Value]
	for n := range j.Since(oldest()) {
		kept.Add(n)
	}
	*j = kept
	j.trimAt = 2*j.size + 16
}
