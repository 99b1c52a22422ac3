package demo

import (
	"context"
	"fmt"
	"sync"
)

// policyText is what the demo's gate enforces.
const policyText = `
version: 1
name: demo
roles: {support: [agent]}
tools:
  get_charge:
    reads: {record: charge, id: result.id, version: result.version}
  refund:
    roles: [support]
    writes:
      record: charge
      id: args.charge_id
      recheck: {tool: get_charge, args: {charge_id: args.charge_id}}
    require:
      - {rule: args.amount <= charge.amount - charge.refunded, else: That is more than is left of the charge.}
  transfer:
    roles: [support]
    writes: []
    compensate: {tool: reverse_transfer, args: {amount: args.amount}}
  reverse_transfer: {irreversible: true}
`

type charge struct {
	ID       string `json:"id,omitempty"`
	Version  int    `json:"version,omitempty"`
	Amount   int    `json:"amount"`
	Refunded int    `json:"refunded"`
}

type order struct {
	ChargeID string `json:"charge_id,omitempty"`
	Amount   int    `json:"amount,omitempty"`
}

// billing is a service that, like many, does as it is told.
type billing struct {
	mu      sync.Mutex
	charges map[string]*charge
	// paid is what agents have made it pay out.
	paid int
	// A transfer tells started that it has begun, and waits for finish.
	started, finish chan struct{}
}

func newBilling() *billing {
	b := &billing{charges: map[string]*charge{}, started: make(chan struct{}), finish: make(chan struct{})}
	for id, amount := range map[string]int{"C1": 50, "C2": 50, "C3": 80, "C4": 30} {
		b.charges[id] = &charge{ID: id, Version: 1, Amount: amount}
	}
	return b
}

func (b *billing) getCharge(_ context.Context, o order) (charge, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if c := b.charges[o.ChargeID]; c != nil {
		return *c, nil
	}
	return charge{}, nil
}

func (b *billing) refund(_ context.Context, o order) (string, error) {
	b.refundByHand(o)
	b.pay(o.Amount)
	return fmt.Sprintf("refunded $%d of %s", o.Amount, o.ChargeID), nil
}

// refundByHand changes a row behind the gate's back.
func (b *billing) refundByHand(o order) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if c := b.charges[o.ChargeID]; c != nil {
		c.Refunded += o.Amount
		c.Version++
	}
}

// transfer pays out slowly. It ignores its context, as a bank does.
func (b *billing) transfer(_ context.Context, o order) (string, error) {
	close(b.started)
	<-b.finish
	b.pay(o.Amount)
	return "sent", nil
}

func (b *billing) reverseTransfer(_ context.Context, o order) (string, error) {
	b.pay(-o.Amount)
	return "reversed", nil
}

// pay adds to what has been paid out, and returns the total.
func (b *billing) pay(amount int) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.paid += amount
	return b.paid
}
