package history

import (
	"context"
	"errors"
	"slices"

	"github.com/interlock-gate/interlock/core"
)

// Context is the other calls and the acts that account for what became of a call.
type Context struct {
	// Causes are the calls that stood in its way, or the read that it rested on and the calls that outdated that.
	Causes []*Call `json:"causes,omitempty"`
	// Grounds are the acts that refused it, or on whose consent it was sent.
	Grounds []Deed `json:"grounds,omitempty"`
	// Repeats are the latest identical calls while its request could be open.
	Repeats []*Call `json:"repeats,omitempty"`
}

// day is how far back the causes of a refusal are looked for.
const day core.Time = 24 * 60 * 60 * 1000

func contextOf(ctx context.Context, reader Source, c *Call) (x Context, err error) {
	var causes, grounds, repeats error
	x.Causes, causes = causesOf(ctx, reader, c)
	x.Grounds, grounds = groundsOf(ctx, reader, c)
	if c.WaitedOn == c.ID {
		x.Repeats, repeats = repeatsOf(ctx, reader, c)
	}
	return x, errors.Join(causes, grounds, repeats)
}

var outdatings = []core.Reason{core.ReasonStale, core.ReasonSpent, core.ReasonExpired, core.ReasonRecheckFailed}

func causesOf(ctx context.Context, reader Source, c *Call) ([]*Call, error) {
	if c.verdict.Kind == core.Refused && c.verdict.Related != 0 && c.verdict.Related != c.ID {
		cause, err := find(ctx, reader, Query{}, c.verdict.Related)
		if cause == nil {
			return nil, err
		}
		return []*Call{cause}, err
	}
	if !slices.Contains(outdatings, c.verdict.Reason) || c.Fault.ID == "" {
		return nil, nil
	}
	search, err := NewSearch(ctx, reader, Query{Since: c.Time - day, Record: string(c.Fault.Kind) + ":" + string(c.Fault.ID)})
	if err != nil {
		return nil, err
	}
	const lookedAt = 200
	earlier, err := search.Last(ctx, lookedAt, core.CallID(c.decided))
	return outdating(c, earlier), err
}

// outdating picks, from the calls on a record, the run's last read of it and the first calls that outdated that.
func outdating(c *Call, calls []*Call) (causes []*Call) {
	const most = 5
	var seen core.Version
	for _, other := range calls {
		i := slices.IndexFunc(other.Read, func(x core.Evidence) bool { return x.Sighting.Record == c.Fault })
		switch {
		case other.ID == c.ID:
		case i >= 0 && other.Run == c.Run && other.ID < c.ID && !other.isEffect:
			causes, seen = []*Call{other}, other.Read[i].Sighting.Version
		case causes == nil || len(causes) == most:
		case i >= 0 && other.Read[i].Sighting.Version != seen, slices.Contains(other.Writes, c.Fault) && other.Target != core.TargetNotSent:
			causes = append(causes, other)
		}
	}
	return causes
}

func groundsOf(ctx context.Context, reader Source, c *Call) (grounds []Deed, err error) {
	last := func(kinds []core.Kind, since core.Time, matches func(Deed) bool) {
		q := DeedQuery{Since: since, Before: c.decided, matches: func(d Deed) bool { return slices.Contains(kinds, d.Kind) && matches(d) }}
		page, failure := q.find(ctx, reader, 1)
		grounds, err = append(grounds, page.Acts...), errors.Join(err, failure)
	}
	isItsRequest := func(d Deed) bool {
		if d.Principal != c.Principal || d.Tool != c.Tool {
			return false
		}
		request, failure := find(ctx, reader, Query{}, d.Call)
		err = errors.Join(err, failure)
		return request != nil && request.isLike(c)
	}
	switch c.verdict.Reason {
	case core.ReasonHalted:
		last([]core.Kind{core.Halted}, 0, func(Deed) bool { return true })
	case core.ReasonToolDisabled:
		last([]core.Kind{core.Disabled}, 0, func(d Deed) bool { return Query{Tool: string(d.Tool)}.From(c.Origin()) })
	case core.ReasonRoleMissing:
		roles := slices.Concat(c.Facts.Terms.Roles, c.Facts.Terms.CaseRoles)
		last([]core.Kind{core.Revoked, core.Reset}, 0, func(d Deed) bool {
			return d.Principal == c.Principal && slices.Contains(roles, d.Role)
		})
	}
	asked := c.Time - core.Time(c.Facts.ApprovalTTL)
	if c.Confirmer != "" && c.WaitedOn != c.ID {
		last([]core.Kind{core.Confirmed}, asked, isItsRequest)
	}
	if c.Approver != "" && c.WaitedOn != c.ID {
		last([]core.Kind{core.Approved}, asked, isItsRequest)
	}
	return grounds, err
}

// isLike reports whether two calls would share a request.
func (c *Call) isLike(other *Call) bool {
	return c.Principal == other.Principal && c.Person == other.Person && c.Facts.Terms.Fingerprint == other.Facts.Terms.Fingerprint
}

func repeatsOf(ctx context.Context, reader Source, c *Call) (repeats []*Call, err error) {
	const most = 10
	q := Query{Since: c.Time, Until: c.Time + core.Time(c.Facts.ApprovalTTL), Principal: string(c.Principal), Tool: string(c.Tool)}
	search, err := NewSearch(ctx, reader, q)
	if err != nil || c.wasSent {
		return nil, err
	}
	err = search.Each(ctx, func(other *Call) error {
		if other.ID <= c.ID || !other.isLike(c) {
			return nil
		}
		repeats = append(repeats[max(0, len(repeats)+1-most):], other)
		if other.wasSent || other.WaitedOn == other.ID { // that is the end of the request
			return errFarEnough
		}
		return nil
	})
	if errors.Is(err, errFarEnough) {
		return repeats, nil
	}
	return repeats, err
}
