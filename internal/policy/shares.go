package policy

import (
	"maps"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// A Resource is something of which a ledger holds only so much.
type Resource string

// The resources, by their keys under "shares".
const (
	Calls    Resource = "calls"
	Doubts   Resource = "doubts"
	Handles  Resource = "handles"
	Requests Resource = "requests"
	Kept     Resource = "kept"
	Charges  Resource = "charges"
	// Stored is in MiB. Its oldest part gives way, so it never runs short.
	Stored Resource = "stored_mib"
)

// Resources lists those that can run short.
var Resources = []Resource{Calls, Doubts, Handles, Requests, Kept, Charges}

var sizes = map[Resource]struct{ share, capacity int }{
	Calls: {1024, 4096}, Doubts: {256, 4096}, Handles: {100_000, 500_000}, Requests: {1000, 10_000},
	Kept: {100_000, 200_000}, Charges: {250_000, 500_000}, Stored: {256, 65_536},
}

// Capacity is how much of the resource a ledger holds before it is full.
func (r Resource) Capacity() int { return sizes[r].capacity }

// StoredBytes is how much of the records that it has read one principal may have stored.
func (p *Policy) StoredBytes() int64 { return int64(p.Shares[Stored]) << 20 }

// shares reads how much of each resource one principal may hold.
func (l *loader) shares(n *yaml.Node) map[Resource]int {
	var given fields
	if n != nil {
		given = l.fields(n, "shares")
	}
	shares := map[Resource]int{}
	for _, r := range slices.Sorted(maps.Keys(sizes)) {
		shares[r] = l.number(given[string(r)], sizes[r].share, 1, r.Capacity())
	}
	return shares
}

func (l *loader) number(n *yaml.Node, absent, least, most int) int {
	if n == nil {
		return absent
	}
	number, err := strconv.Atoi(l.text(n))
	if err != nil || number < least || number > most {
		l.fault(placeOf(n), "this must be a whole number from %d to %d, in digits alone", least, most)
	}
	return number
}
