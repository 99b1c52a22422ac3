package clientconfig

import (
	"errors"
	"net/url"
	"slices"
	"strings"
)

// A wrapped entry's arguments end with this flag, and then for a command with "--" and the command. The flag's value says
// what cannot be told from the rest: how the entry spelled its keys, and which it lacked.
const markFlag = "--wrapped="

// The variables in which a wrapped entry has its URL and its headers. Arguments would show them to every user of the machine.
const (
	urlVariable  = "INTERLOCK_SERVER_URL"
	headerPrefix = "INTERLOCK_HEADER_"
)

// markOf returns the flag's value, and reports whether the entry has one.
func markOf(n *node) (url.Values, bool) {
	i := markIndex(n)
	if i < 0 {
		return nil, false
	}
	mark, err := url.ParseQuery(strings.TrimPrefix(n.get("args").children[i].text, markFlag))
	return mark, err == nil
}

func markIndex(n *node) int {
	args := n.get("args").members()
	if n.get("command") == nil || len(args) == 0 || args[0].text != "proxy" {
		return -1
	}
	return slices.IndexFunc(args, func(arg *node) bool { return strings.HasPrefix(arg.text, markFlag) })
}

// Wrap puts the proxy in the place of the entries that have a command line in proxies, by their ID.
func Wrap(path string, text []byte, proxies map[string][]string) ([]byte, error) {
	d, err := parse(path, text)
	if err != nil {
		return nil, err
	}
	for _, e := range d.entries(path) {
		switch proxy := proxies[e.ID]; {
		case proxy == nil || e.Wrapped || e.Off:
		case e.Server.URL == "":
			d.wrapCommand(e.node, proxy)
		default:
			d.wrapURL(e.node, proxy)
		}
	}
	wrapped := d.result()
	// No file is written that could not be given back.
	undone, err := Unwrap(path, wrapped)
	if plain, _ := Unwrap(path, text); err != nil || !slices.Equal(undone, plain) {
		return nil, errors.New("it is laid out in a way that unwrap could not give back; write its entries as plain tables")
	}
	return wrapped, nil
}

func arguments(proxy []string, mark url.Values) string {
	var words []string
	for _, word := range proxy[1:] {
		words = append(words, quote(word))
	}
	return strings.Join(append(words, quote(markFlag+mark.Encode())), ", ")
}

func (d *document) wrapCommand(n *node, proxy []string) {
	command, args := n.get("command"), n.get("args")
	server := `, "--", ` + d.at(command.at)
	d.replace(command.at, quote(proxy[0]))
	switch mark := (url.Values{"was": {"command"}}); {
	case args == nil:
		mark.Set("args", "none")
		d.insert(command.at.end, d.between(command)+d.assign("args")+"["+arguments(proxy, mark)+server+"]")
	case args.children == nil:
		d.insert(args.at.start+1, arguments(proxy, mark)+server)
	default:
		d.insert(args.children[0].at.start, arguments(proxy, mark)+server+", ")
	}
}

func (d *document) wrapURL(n *node, proxy []string) {
	address, headers := n.first(urlKeys), n.first(headerKeys)
	mark := url.Values{"was": {address.name}}
	if kind := n.get("type"); kind != nil {
		mark.Set("type", kind.text)
		d.replace(kind.at, `"stdio"`)
	}
	if bearer := n.get(bearerKey); bearer != nil {
		mark.Set("bearer", bearer.text)
		d.rename(bearer, "env_vars")
		d.replace(bearer.at, "["+d.at(bearer.at)+"]")
	}
	variable := d.assign(urlVariable) + d.at(address.at)
	env := d.between(address) + d.assign("env") + "{" + variable + "}"
	if all := headers.members(); all != nil {
		env = ""
		mark.Set("headers", headers.name)
		d.rename(headers, "env")
		d.insert(all[0].key.start, variable+d.between(all[0]))
		for _, header := range all {
			d.rename(header, headerPrefix+header.name)
		}
	}
	d.rename(address, "command")
	d.replace(address.at, quote(proxy[0])+d.between(address)+d.assign("args")+"["+arguments(proxy, mark)+"]"+env)
}
