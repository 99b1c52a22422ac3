package draft

import "slices"

// narrow applies preferences in order. Each keeps the candidates that meet it, unless none does.
func narrow[T any](candidates []T, preferences ...func(T) bool) []T {
	for _, preferred := range preferences {
		if slices.ContainsFunc(candidates, preferred) {
			candidates = where(candidates, preferred)
		}
	}
	return candidates
}

// where returns the items for which a condition holds.
func where[T any](items []T, holds func(T) bool) (kept []T) {
	for _, item := range items {
		if holds(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// first returns the first item, or the zero value.
func first[T any](items []T) (item T) {
	if len(items) > 0 {
		item = items[0]
	}
	return item
}

func every[T any](items []T, holds func(T) bool) bool { return len(where(items, holds)) == len(items) }
