package clientconfig

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/interlock-gate/interlock/internal/policy"
)

// Unwrap takes the proxy out of each entry. What the user has changed since stays.
func Unwrap(path string, text []byte) ([]byte, error) {
	d, err := parse(path, text)
	if err != nil {
		return nil, err
	}
	for _, e := range d.entries(path) {
		mark, isWrapped := markOf(e.node)
		undo := d.unwrapURL
		if mark.Get("was") == "command" {
			undo = d.unwrapCommand
		}
		if stray := strayOf(e.node, mark); isWrapped && stray != nil {
			return nil, fmt.Errorf("the entry %q has gained %q, which a server at a URL has no place for; take that out first",
				e.Name, stray.name)
		}
		if isWrapped && !undo(e.node, mark) {
			return nil, fmt.Errorf("the entry %q no longer says which server the proxy stands for", e.Name)
		}
	}
	return d.result(), nil
}

// strayOf returns what a user has added to the entry of a URL, and which must not become a header.
func strayOf(n *node, mark url.Values) *node {
	if mark.Get("was") == "command" {
		return nil
	}
	for _, v := range n.get("env").members() {
		if v.name != urlVariable && !strings.HasPrefix(v.name, headerPrefix) {
			return v
		}
	}
	if len(n.get("env").members()) > 1 {
		return n.first(headerKeys)
	}
	return nil
}

func (d *document) unwrapCommand(n *node, mark url.Values) bool {
	command, args := n.get("command"), n.get("args")
	words := args.children[markIndex(n):]
	for len(words) > 0 && words[0].text != "--" {
		words = words[1:]
	}
	if len(words) < 2 {
		return false
	}
	d.replace(command.at, d.at(words[1].at))
	switch first := args.children[0].at.start; {
	case len(words) > 2:
		d.replace(span{first, words[2].at.start}, "")
	case mark.Has("args"):
		d.remove(n, args)
	default:
		d.replace(span{first, words[1].at.end}, "")
	}
	return true
}

func (d *document) unwrapURL(n *node, mark url.Values) bool {
	command, env := n.get("command"), n.get("env")
	address := env.get(urlVariable)
	if address == nil {
		return false
	}
	d.rename(command, mark.Get("was"))
	d.replace(command.at, d.at(address.at))
	d.remove(n, n.get("args"))
	if kind := n.get("type"); kind != nil {
		d.replace(kind.at, quote(cmp.Or(mark.Get("type"), "http")))
	}
	if names := n.get("env_vars"); mark.Has("bearer") && len(names.members()) == 1 {
		d.rename(names, bearerKey)
		d.replace(names.at, d.at(names.children[0].at))
	}
	if len(env.children) == 1 {
		d.remove(n, env)
		return true
	}
	headers := "headers"
	if d.isTOML {
		headers = "http_headers"
	}
	d.rename(env, cmp.Or(mark.Get("headers"), headers))
	if next := env.after(address); next != nil {
		d.replace(span{address.key.start, next.key.start}, "")
	} else {
		d.remove(env, address)
	}
	for _, header := range env.children {
		if header != address {
			d.rename(header, strings.TrimPrefix(header.name, headerPrefix))
		}
	}
	return true
}

// remove takes a member out, with what parts it from the one before.
func (d *document) remove(from, member *node) {
	for _, before := range from.children {
		if from.after(before) == member && before.at.end > 0 {
			d.replace(span{before.at.end, member.at.end}, "")
			return
		}
	}
	end := member.at.end
	if next := from.after(member); next != nil && member.inline {
		end = next.path
	}
	d.replace(span{member.path, end}, "")
}

// Server returns the server that a wrapped entry has in its variables, or nil if it is a command. mark is the flag's value.
func Server(mark string) *policy.Server {
	was, _ := url.ParseQuery(mark)
	if mark == "" || was.Get("was") == "command" {
		return nil
	}
	s := &policy.Server{Name: remoteName, URL: "${" + urlVariable + "}", Headers: map[string]string{}}
	for _, entry := range os.Environ() {
		name, text, _ := strings.Cut(entry, "=")
		if header, isHeader := strings.CutPrefix(name, headerPrefix); isHeader {
			s.Headers[header] = text
		}
	}
	if was.Has("bearer") {
		s.Headers["Authorization"] = "Bearer ${" + was.Get("bearer") + "}"
	}
	return s
}
