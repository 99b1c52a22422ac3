package gate_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/interlock-gate/interlock/gate"
)

const examplePolicy = `
version: 1
name: billing
roles: {support: [agent], supervisor: [supervisor]}
wait: 0s
tools:
  get_charge:
    reads: {record: charge, id: result.id}
  refund:
    roles: [support]
    writes: {record: charge, id: args.charge_id}
    require:
      - {rule: args.amount <= charge.amount, else: That is more than was charged.}
    approve: {when: args.amount > 100, by: supervisor}
`

type Charge struct {
	ID     string  `json:"id"`
	Amount float64 `json:"amount"`
}

type Query struct {
	ChargeID string `json:"charge_id"`
}

type Refund struct {
	ChargeID string  `json:"charge_id"`
	Amount   float64 `json:"amount"`
}

func getCharge(_ context.Context, q Query) (Charge, error) { return Charge{q.ChargeID, 250}, nil }

func refund(_ context.Context, r Refund) (string, error) {
	return fmt.Sprintf("refunded %.2f of %s", r.Amount, r.ChargeID), nil
}

// openExample opens a gate on a ledger that lasts until done is called.
func openExample() (g *gate.Gate, done func()) {
	dir, err := os.MkdirTemp("", "interlock-example")
	if err != nil {
		log.Fatal(err)
	}
	g, err = gate.Open(gate.Config{Policy: []byte(examplePolicy), StateDir: dir})
	if err != nil {
		log.Fatal(err)
	}
	return g, func() {
		if err := errors.Join(g.Close(), os.RemoveAll(dir)); err != nil {
			log.Fatal(err)
		}
	}
}

func Example() {
	g, done := openExample()
	defer done()
	read := gate.Wrap(g, "get_charge", getCharge)
	write := gate.Wrap(g, "refund", refund)
	ctx, run := context.Background(), g.Run(gate.Caller{})

	_, seen, _ := read(ctx, run, Query{"C1"})

	_, report, _ := write(ctx, run, Refund{"C2", 20}, seen.Handles()...)
	fmt.Println(report.Outcome, report.Reason)

	result, report, _ := write(ctx, run, Refund{"C1", 20}, seen.Handles()...)
	fmt.Println(report.Outcome, result)
	// Output:
	// refused wrong_record
	// executed refunded 20.00 of C1
}

// A harness passes on a model's call as it is, and shows the model the error.
func ExampleRun_Call() {
	g, done := openExample()
	defer done()
	gate.Wrap(g, "refund", refund)

	_, _, err := g.Run(gate.Caller{}).Call(context.Background(), "refund", []byte(`{"charge_id": "C2", "amount": 5}`))
	fmt.Println(strings.ReplaceAll(err.Error(), ". ", ".\n"))
	// Output:
	// invalid_state: refund needs evidence for charge C2.
	// Call get_charge for C2 and pass its handle in "evidence".
	// If you have, and it answered with another id, use that id here.
	// If it found nothing, stop and tell the user.
}

func ExampleOperator_Approve() {
	g, done := openExample()
	defer done()
	read := gate.Wrap(g, "get_charge", getCharge)
	write := gate.Wrap(g, "refund", refund)
	ctx, run := context.Background(), g.Run(gate.Caller{})
	_, seen, _ := read(ctx, run, Query{"C1"})

	_, report, _ := write(ctx, run, Refund{"C1", 200}, seen.Handles()...)
	fmt.Println(report.Code)

	if err := g.Operator("supervisor").Approve(report.Call); err != nil {
		log.Print(err)
	}
	result, _, _ := write(ctx, run, Refund{"C1", 200}, seen.Handles()...)
	fmt.Println(result)
	// Output:
	// approval_pending
	// refunded 200.00 of C1
}
