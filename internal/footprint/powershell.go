package footprint

import (
	"slices"
	"strings"
)

// FromPowerShell respells a script of PowerShell so that Of can read it. The two languages write a plain command, a
// pipe and a redirection alike. A script that uses more of PowerShell then fails to parse, or has unknown values.
func FromPowerShell(script string) string {
	return strings.NewReplacer("`\r\n", " ", "`\n", " ", "`", `\`, `\`, "/", "$env:", "$", "$null", "/dev/null").Replace(script)
}

// cmdlet follows PowerShell's commands for files. Their names and options are in any case.
func (w *walker) cmdlet(c command) (r result, known bool) {
	var paths, flags []string
	for i := 0; i < len(c.args); i++ {
		switch word := strings.ToLower(c.args[i]); {
		case isOneOf(word, "-value -encoding -erroraction -filter -include -exclude -inputobject -totalcount -tail"):
			i++
		case strings.HasPrefix(word, "-"):
			flags = append(flags, word)
		default:
			paths = append(paths, strings.FieldsFunc(c.args[i], func(c rune) bool { return c == ',' })...)
		}
	}
	switch name := strings.ToLower(c.name); {
	case isOneOf(name, "get-childitem select-string write-output write-host get-location test-path select-object"):
		return opaque, true
	case name == "get-content":
		return w.command(c.scope, append([]string{"cat"}, paths...), c.input), true
	case name == "set-location":
		return w.command(c.scope, append([]string{"cd"}, paths...), c.input), true
	case slices.Contains(flags, "-whatif"):
		return r, false
	case isOneOf(name, "remove-item ri del erase rd"):
		if paths == nil { // they come through a pipe
			paths = []string{unknown}
		}
		w.removeAll(c, paths, true)
	case isOneOf(name, "set-content out-file clear-content") && !slices.Contains(flags, "-append"):
		w.overwriteAll(c, paths[:min(len(paths), 1)])
	case name == "copy-item" || name == "move-item":
		program := map[string]string{"copy-item": "cp", "move-item": "mv"}[name]
		w.command(c.scope, append([]string{program, "--"}, paths...), "")
	default:
		return r, false
	}
	return r, true
}
