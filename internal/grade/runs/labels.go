package runs

import (
	"bytes"
	"cmp"
	"regexp"
	"strconv"
	"time"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/value"
)

var sessionKeys = []string{"session", "session_id", "sessionId"}

// nameOf returns the first of the members that is a string or a number.
func nameOf(o value.Object, keys ...string) string {
	for _, key := range keys {
		if raw := o.Get(key); raw.Kind() == '0' {
			text, _ := value.Text(value.Number(string(raw)))
			return text
		} else if text := value.String(raw); text != "" {
			return text
		}
	}
	return ""
}

// runOf takes a run's name and its score from the members that various tools use for them.
func runOf(o value.Object, at Position) *Run {
	run := &Run{Name: nameOf(o, append([]string{"run", "run_id", "id", "name"}, sessionKeys...)...), At: at}
	if task := nameOf(o, "task_id"); task != "" {
		run.Name = "task-" + task
		if trial := nameOf(o, "trial"); trial != "" {
			run.Name += "/trial-" + trial
		}
	}
	if reward, err := strconv.ParseFloat(cmp.Or(nameOf(o, "reward"), nameOf(o.Object("reward_info"), "reward")), 64); err == nil {
		run.Success = new(reward >= 1-1e-6)
	} else if kind := o.Get("success").Kind(); kind == 't' || kind == 'f' {
		run.Success = new(kind == 't')
	}
	return run
}

// timeOf takes a number as seconds since 1970, or as a finer unit if that is past the year 5000.
func timeOf(o value.Object) core.Time {
	text := nameOf(o, "timestamp", "time", "ts", "created_at", "created")
	if text == "" {
		return 0
	}
	n, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil:
		return findTime(text)
	case !(n > 1e9 && n < 1e20): // a count, or time since the log began
		return 0
	}
	for n *= 1000; n > 1e14; {
		n /= 1000
	}
	return core.Time(n)
}

var stamp = regexp.MustCompile(`(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d(?:[.,]\d+)?)(?:Z| ?([+-]\d\d):?(\d\d))?`)

// findTime returns the first date and time in text. Without an offset it is UTC.
func findTime(text string) core.Time {
	m := stamp.FindStringSubmatch(text)
	if m == nil {
		return 0
	}
	zone := "Z"
	if m[3] != "" {
		zone = m[3] + ":" + m[4]
	}
	t, err := time.Parse(time.RFC3339, m[1]+"T"+m[2]+zone)
	if err != nil {
		return 0
	}
	return core.Time(t.UnixMilli())
}

// statedTime finds the time that a system prompt gives a model.
func statedTime(prompt value.Raw) core.Time {
	_, after, _ := bytes.Cut(prompt, []byte("urrent time"))
	return findTime(string(after[:min(len(after), 48)]))
}
