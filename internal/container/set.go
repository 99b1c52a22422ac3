package container

// SetOf returns the set of a list's items.
func SetOf[Item comparable](items []Item) map[Item]bool {
	set := make(map[Item]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// Tally counts by key, and keeps no zero.
type Tally[Key comparable, Count ~int | ~int64] map[Key]Count

// Add changes a key's count.
func (t Tally[Key, Count]) Add(key Key, delta Count) {
	t[key] += delta
	if t[key] == 0 {
		delete(t, key)
	}
}
