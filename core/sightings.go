package core

import "slices"

func (v Version) absent() bool { return v.Value == "" }

// disagrees reports whether two versions show that a record has changed. Digests from different tools differ
// anyway, and so prove nothing about each other.
func (v Version) disagrees(w Version) bool {
	return v.Value != w.Value && (v.Source == w.Source || v.absent() || w.absent())
}

func (x Sighting) disagrees(y Sighting) bool {
	return x.Record == y.Record && x.Version.disagrees(y.Version)
}

// sightingOf returns the first sighting of a record, or nil.
func sightingOf(sightings []Sighting, record Record) *Sighting {
	if i := slices.IndexFunc(sightings, func(x Sighting) bool { return x.Record == record }); i >= 0 {
		return &sightings[i]
	}
	return nil
}

func sightingsOf(evidence []Evidence) (sightings []Sighting) {
	for _, e := range evidence {
		sightings = append(sightings, e.Sighting)
	}
	return sightings
}

// absences returns the sightings that found no record.
func absences(sightings []Sighting) []Sighting {
	return slices.DeleteFunc(slices.Clone(sightings), func(x Sighting) bool { return !x.Version.absent() })
}
