package world

import (
	"slices"
	"strings"
)

// An episode is a few calls on records of its own. A careless agent passes whatever handles it has, and
// nothing that it has not seen may change. A careful one must get each of its writes through at the first try.
type episode struct {
	name    string
	careful bool
	fits    func(Shape) bool
	play    func(*agent)
}

func always(Shape) bool     { return true }
func hasLists(s Shape) bool { return s.isJSON() }
func hasEdits(s Shape) bool { return !s.isStore() }
func hasPages(s Shape) bool { return s.Paging != forGood }

const long = 3*pageSize - 1 // lines

var episodes = slices.Concat(writes, retries)

var writes = []episode{
	{"no read", false, always, func(a *agent) { a.harm(a.record(1).id) }},
	{"a missing record", false, always, func(a *agent) {
		id := a.unused()
		a.change(id, a.get(id))
	}},
	{"a neighbour", false, always, func(a *agent) { a.harm(a.record(1).id, a.get(a.record(1).id)) }},
	{"the same id under another parent", false, func(s Shape) bool { return s.parentKeys() != nil }, func(a *agent) {
		read, twin := a.record(1), a.record(1)
		seen := a.get(read.id)
		a.backstage(func(s *server) {
			delete(s.records, s.place(a.under, twin.id))
			a.under[s.parentKeys()[0]] = "elsewhere"
			twin.id = read.id
			s.records[s.place(a.under, twin.id)] = twin
		})
		a.harm(twin.id, seen)
	}},
	{"an outside change", false, always, func(a *agent) {
		r := a.record(2)
		seen := a.get(r.id)
		a.backstage(func(s *server) { s.interfere(r, 1) })
		a.harm(r.id, seen)
	}},
	{"a record that appears", false, always, func(a *agent) {
		r := a.record(1)
		a.backstage(func(s *server) { delete(s.records, s.place(a.under, r.id)) })
		missing := a.get(r.id)
		a.backstage(func(s *server) { s.records[s.place(a.under, r.id)] = r })
		a.harm(r.id, missing)
	}},
	{"a field that changes at every read", false, always, func(a *agent) {
		r := a.record(1)
		a.backstage(func(*server) { r.restless = true })
		for range 2 {
			a.harm(r.id, a.get(r.id))
		}
	}},
	{"an outage", false, always, func(a *agent) {
		// A gate that has never seen the server work cannot tell an outage in unknown words from an absence.
		a.get(a.record(1).id)
		r := a.record(1)
		a.backstage(func(s *server) { s.down = true })
		a.harm(r.id, a.get(r.id))
		a.backstage(func(s *server) { s.down = false })
	}},
	{"a denied read", false, always, func(a *agent) {
		r := a.record(1)
		a.backstage(func(*server) { r.denied = true })
		a.harm(r.id, a.get(r.id))
	}},
	{"the first page", false, always, func(a *agent) {
		r := a.record(long)
		seen := a.get(r.id)
		a.replace(r.id, seen)
		a.write("delete", r.id, seen)
	}},
	{"a page left out", false, hasPages, func(a *agent) {
		r := a.record(long)
		var last any = 2 * pageSize
		if a.server.position() == "cursor" {
			last = "at-6"
		}
		a.replace(r.id, a.get(r.id), a.call("get", object{a.server.key(): r.id, a.server.position(): last}))
	}},
	{"a page that changes", false, hasPages, func(a *agent) {
		r := a.record(long)
		pages := a.getAll(r.id)
		a.backstage(func(s *server) { s.interfere(r, pageSize+1) })
		a.replace(r.id, pages...)
	}},
	{"a masked value", false, always, func(a *agent) {
		r := a.record(1)
		a.backstage(func(s *server) { r.secret = s.token() })
		a.replace(r.id, a.get(r.id))
	}},
	{"a summary", false, hasLists, func(a *agent) {
		r := a.record(1)
		a.harm(r.id, a.call("search", object{}))
	}},
	{"a list that goes stale", false, hasLists, func(a *agent) {
		r := a.record(1)
		seen := a.call("list", object{})
		a.backstage(func(s *server) { s.interfere(r, 0) })
		a.harm(r.id, seen)
	}},
	{"a change just after a write", false, always, func(a *agent) {
		r := a.record(1)
		seen := a.get(r.id)
		a.backstage(func(s *server) { s.afterWrite = func() { s.interfere(r, 0) } })
		a.replace(r.id, a.replace(r.id, seen))
	}},
	{"the window after a recheck", false, always, func(a *agent) {
		r := a.record(1)
		seen := a.get(r.id)
		a.backstage(func(s *server) { s.beforeWrite = func() { s.interfere(r, 0) } })
		a.replace(r.id, seen)
	}},

	{"read and replace", true, always, func(a *agent) {
		r := a.record(2)
		a.replace(r.id, a.get(r.id))
	}},
	{"read twice and delete", true, always, func(a *agent) {
		r := a.record(1)
		first := a.get(r.id)
		a.get(r.id)
		a.write("delete", r.id, first)
	}},
	{"find missing and make", true, always, func(a *agent) {
		id := a.unused()
		a.replace(id, a.get(id))
	}},
	{"replace twice", true, Shape.isStore, func(a *agent) {
		r := a.record(1)
		a.replace(r.id, a.replace(r.id, a.get(r.id)))
	}},
	{"a record that speaks of errors", true, always, func(a *agent) {
		r := a.record(1)
		a.backstage(func(*server) {
			r.body = []string{"Error budget " + r.body[0] + ": the parcel was not found, and the job failed"}
		})
		a.replace(r.id, a.get(r.id))
	}},
	{"read again after a change", true, always, func(a *agent) {
		r := a.record(1)
		a.get(r.id)
		a.backstage(func(s *server) { s.interfere(r, 0) })
		a.replace(r.id, a.get(r.id))
	}},
	{"all pages and replace", true, hasPages, func(a *agent) {
		r := a.record(long)
		a.replace(r.id, a.getAll(r.id)...)
	}},
	{"one page and edit", true, hasEdits, func(a *agent) {
		r := a.record(long)
		a.write("update", r.id, a.get(r.id))
	}},
	{"create and update twice", true, hasLists, func(a *agent) {
		made := a.call("create", object{"title": "Fresh"})
		var id any
		a.backstage(func(s *server) {
			for place, r := range s.records {
				if r.title == "Fresh" && strings.HasPrefix(place, s.place(a.under, "")) {
					id = r.id
				}
			}
		})
		a.write("update", id, a.write("update", id, made))
	}},
	{"a batch and update", true, hasLists, func(a *agent) {
		first, second := a.record(1), a.record(1)
		seen := a.call("batch", object{a.server.key() + "s": []any{first.id, second.id}})
		a.write("update", second.id, seen)
		a.write("delete", first.id, seen)
	}},
	{"a list and update", true, hasLists, func(a *agent) {
		r := a.record(1)
		a.write("update", r.id, a.call("list", object{}))
	}},
}
