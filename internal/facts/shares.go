package facts

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/interlock-gate/interlock/core"
	"github.com/interlock-gate/interlock/internal/policy"
	"github.com/interlock-gate/interlock/internal/value"
)

// Each principal has a share of each resource, under each policy. A ledger that
// is full still takes calls from those who hold no more than a reserve, until
// it holds twice its capacity.
const reservesInCapacity = 64

// Owner returns how the ids of a principal's runs begin.
func Owner(p core.PolicyName, who core.Principal) string {
	return url.PathEscape(string(p)) + "/" + url.PathEscape(string(who)) + "/"
}

// OwnerOf undoes Owner, for a run's id or its beginning.
func OwnerOf(run string) (core.PolicyName, core.Principal) {
	name, rest, _ := strings.Cut(run, "/")
	who, _, _ := strings.Cut(rest, "/")
	name, _ = url.PathUnescape(name) // Owner escaped both
	who, _ = url.PathUnescape(who)
	return core.PolicyName(name), core.Principal(who)
}

// A Shortage is a limit that has been reached. The zero Shortage is none.
type Shortage struct {
	Resource policy.Resource
	// Ledger says that it is the ledger's capacity, and not the principal's share.
	Ledger bool
}

// holding is how much of one resource a principal has.
type holding struct {
	used int
	// kept also counts what an operator has dealt with, but the state must still remember.
	kept int
}

// holdings returns the use of a resource by each of a policy's principals, and by the whole ledger.
func holdings(state State, p core.PolicyName, r policy.Resource) (by map[core.Principal]holding, total int) {
	by = map[core.Principal]holding{}
	add := func(o core.Origin, used, kept int) {
		total += kept
		if o.Policy == p {
			by[o.Principal] = holding{by[o.Principal].used + used, by[o.Principal].kept + kept}
		}
	}
	addOwners := func(counts iter.Seq2[string, int]) {
		for owner, n := range counts {
			name, who := OwnerOf(owner)
			add(core.Origin{Policy: name, Principal: who}, n, n)
		}
	}
	switch r {
	case policy.Handles:
		addOwners(state.Owners())
	case policy.Kept:
		addOwners(state.Kept())
	case policy.Charges:
		for key, n := range state.Charged() {
			add(ownerOfLimit(key), n, n)
		}
	case policy.Requests:
		for _, request := range state.Requests() {
			if request.Rejected {
				add(request.Origin, 0, 1)
			} else {
				add(request.Origin, 1, 1)
			}
		}
	default:
		state.Open(func(c *core.Call) bool {
			if r == policy.Calls && c.Live() || r == policy.Doubts && c.Blocks() {
				add(c.Origin, 1, 1)
			}
			return false
		})
	}
	return by, total
}

// atMost bounds the whole ledger's use of a resource, without counting.
func atMost(state State, r policy.Resource) int {
	calls, handles, requests := state.Load()
	remembered, charges := state.Piles()
	switch r {
	case policy.Kept:
		return remembered
	case policy.Charges:
		return charges
	case policy.Handles:
		return handles
	case policy.Requests:
		return requests
	default:
		return calls
	}
}

// shortage says why the call's principal may have no more of a resource.
func (c *Call) shortage(state State, r policy.Resource) Shortage {
	if atMost(state, r) < c.Policy.Shares[r] {
		return Shortage{}
	}
	by, total := holdings(state, c.Policy.Name, r)
	switch own, capacity := by[c.Origin.Principal], r.Capacity(); {
	case own.used >= c.Policy.Shares[r]:
		return Shortage{Resource: r}
	case total >= capacity && own.kept >= capacity/reservesInCapacity, total >= 2*capacity:
		return Shortage{Resource: r, Ledger: true}
	}
	return Shortage{}
}

// explain says which limit a call has met, and what an operator can do.
func (s Shortage) explain(c *Call) string {
	things := "calls under way"
	remedy := "end them with `interlock cancel%s`"
	switch s.Resource {
	case policy.Doubts:
		things = "writes whose result is unknown"
		remedy = "check them at their target, and record what is found with `interlock settle%s --target executed|stopped --note TEXT`"
	case policy.Handles:
		things = "handles"
		remedy = "close the runs that hold them with `interlock close%s`"
	case policy.Kept:
		things = "calls that are remembered for a compensation, a settlement or a retry"
		remedy = "wait until some are forgotten, settle those listed by `interlock calls --unknown%s`"
	case policy.Charges:
		things = "charges against limits"
		remedy = "wait until some have passed their `window`, end runs with `interlock close%s`"
	case policy.Requests:
		things = "requests that wait for a person"
		remedy = "approve them, or refuse them with `interlock reject%s`"
	}
	if s.Ledger {
		return fmt.Sprintf("The ledger is full of %s, at %d. An operator must "+remedy+".", things, s.Resource.Capacity(), "")
	}
	who := value.Word(c.Origin.Principal)
	return fmt.Sprintf("%s has its whole share of %s, which is %d. An operator must "+remedy+", or raise `shares.%s` in the policy.",
		who, things, c.Policy.Shares[s.Resource], " --principal "+who, s.Resource)
}

// Pressure is a limit that is near.
type Pressure struct {
	Resource policy.Resource `json:"resource"`
	// Principal is empty for the capacity of the whole ledger.
	Principal core.Principal `json:"principal,omitzero"`
	Used      int            `json:"used"`
	Limit     int            `json:"limit"`
}

// Pressures lists the ledger's capacities and the policy's shares of which four fifths are used.
func Pressures(state State, p *policy.Policy) (near []Pressure) {
	for _, r := range policy.Resources {
		note := func(who core.Principal, used, limit int) {
			if 5*used >= 4*limit {
				near = append(near, Pressure{r, who, used, limit})
			}
		}
		if 5*atMost(state, r) < 4*p.Shares[r] {
			continue
		}
		by, total := holdings(state, p.Name, r)
		note("", total, r.Capacity())
		for _, who := range slices.SortedFunc(maps.Keys(by), cmp.Compare) {
			note(who, by[who].used, p.Shares[r])
		}
	}
	return near
}
