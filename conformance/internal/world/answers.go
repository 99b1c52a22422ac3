package world

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// pageSize is how many lines of a record one answer shows.
const pageSize = 3

func encode(v any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // only JSON's own types get here
	return strings.TrimSpace(out.String())
}

func text(words string, flagged bool) object {
	return object{"content": []object{{"type": "text", "text": words}}, "isError": flagged}
}

func (s *server) random() string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, s.next())))
}

// stamps returns the members that differ in every answer.
func (s *server) stamps() object {
	all := object{}
	if s.Volatile&requestID != 0 {
		all[s.spell("request", "id")] = s.random()
	}
	if s.Volatile&timing != 0 {
		all[s.spell("took", "ms")] = 1 + s.next()%97
	}
	if s.Volatile&foreignID != 0 && (s.Envelope == wrapped || strings.HasPrefix(absences[s.Absence], "{\"")) {
		all["tapahtuma"] = s.random() // only its place, or a made-up id's answer, shows that it is no part of the record
	}
	return all
}

// footer is the same for prose.
func (s *server) footer() (line string) {
	if s.isStore() {
		return ""
	}
	if s.Volatile&requestID != 0 {
		line += "\nRequest ID: " + s.random() + "1"
	}
	if s.Volatile&timing != 0 {
		line += fmt.Sprintf("\n(answered in %d ms)", 1+s.next()%97)
	}
	return line
}

// remark answers with no record.
func (s *server) remark(wording string, id any, flagged bool) object {
	wording = strings.ReplaceAll(wording, "{id}", fmt.Sprint(id))
	var members object
	switch {
	case json.Unmarshal([]byte(wording), &members) != nil:
		return text(wording+s.footer(), flagged)
	case members == nil:
		return text(wording, flagged)
	}
	maps.Copy(members, s.stamps())
	return text(encode(members), flagged)
}

// position is the argument that asks for a later page.
func (s Shape) position() string {
	if s.Paging == byCursor && s.isJSON() {
		return "cursor"
	}
	return "offset"
}

// page returns some lines of a record, and where the next page starts if there is one.
func page(r *record, position any) (lines []string, next int) {
	start, _ := strconv.Atoi(strings.TrimPrefix(fmt.Sprint(position), "at-"))
	start = min(start, len(r.body))
	end := min(start+pageSize, len(r.body))
	lines = slices.Clone(r.body[start:end])
	if r.secret != "" {
		lines = append(lines, "password: ********")
	}
	if end < len(r.body) {
		next = end
	}
	return lines, next
}

func (s *server) note(next int) string {
	switch {
	case next == 0:
		return ""
	case s.Paging == forGood:
		return "\n[Ausgabe gekürzt]"
	}
	return fmt.Sprintf("\n[Truncated. Call again with offset=%d for more.]", next)
}

// members returns the fields of a record, as one page of it shows them.
func (s *server) members(r *record, position any) object {
	lines, next := page(r, position)
	all := object{"id": r.id, "title": r.title, "status": r.status, "content": strings.Join(lines, "\n")}
	if s.Volatile&signedLink != 0 {
		all["download"] = fmt.Sprintf("https://files.example/%v?Expires=%d&Signature=%s", r.id, 1800000000+s.next(), s.random())
	}
	switch {
	case s.Paging == byNote:
		all["content"] = strings.Join(lines, "\n") + s.note(next)
	case next == 0:
	case s.Paging == byCursor:
		all[s.spell("next", "cursor")] = fmt.Sprint("at-", next)
	case s.Paging == byOffset:
		all[s.spell("has", "more")], all[s.spell("next", "offset")] = true, next
	default:
		all["truncated"] = true
	}
	return all
}

// one answers with a record.
func (s *server) one(r *record, position any) object {
	lines, next := page(r, position)
	body := strings.Join(lines, "\n") + s.note(next)
	switch {
	case s.isStore():
		return text(strings.TrimSpace(r.title+" "+body), false)
	case s.Envelope == prose:
		return text(fmt.Sprintf("About %v: %s, which is %s%s\n%s", r.id, r.title, r.status, s.footer(), body), false)
	}
	return s.envelop(s.members(r, position))
}

// many answers with several. A search shows only their titles.
func (s *server) many(verb string, args object) object {
	wanted, _ := args[s.key()+"s"].([]any)
	items := []object{}
	for _, place := range slices.Sorted(maps.Keys(s.records)) {
		r := s.records[place]
		asked := slices.ContainsFunc(wanted, func(id any) bool { return fmt.Sprint(id) == fmt.Sprint(r.id) })
		switch {
		case place != s.place(args, r.id) || r.denied || verb == "batch" && !asked:
		case verb == "search":
			items = append(items, object{"id": r.id, "title": r.title, "score": 1})
		default:
			items = append(items, s.members(r, nil))
		}
	}
	return s.envelop(object{"items": items})
}

// envelop wraps members in the server's envelope.
func (s *server) envelop(members object) object {
	if s.Envelope == wrapped {
		members = object{"ok": true, "data": members}
	}
	maps.Copy(members, s.stamps())
	result := text(encode(members), false)
	switch s.Envelope {
	case structured:
		result["structuredContent"] = members
	case introduced:
		result = text("Here you are:\n"+encode(members), false)
	}
	return result
}
