----------------------------- MODULE Vocabulary -----------------------------
(* The gate's state and events. Every rule in the modules that build on this *)
(* one is a function from a state `s` to a state, and appends its events to  *)
(* `s.out`. Records have the fields of the Go types in package core. The     *)
(* empty string and 0 mean "none".                                           *)
EXTENDS Integers, Sequences, FiniteSets, TLC

Range(f) == {f[i] : i \in DOMAIN f}
Min(S) == CHOOSE x \in S : \A y \in S : x <= y
Map(seq, F(_)) == [i \in 1..Len(seq) |-> F(seq[i])] \o <<>>

RECURSIVE Ascending(_)
Ascending(S) == IF S = {} THEN <<>> ELSE <<Min(S)>> \o Ascending(S \ {Min(S)})

\* Applies F(state, id) for each id, in ascending order.
ForEach(s, ids, F(_, _)) ==
  LET order == Ascending(ids)
      after[n \in 0..Len(order)] == IF n = 0 THEN s ELSE F(after[n - 1], order[n])
  IN after[Len(order)]

NoRecord == [policy |-> "", kind |-> "", id |-> ""]
NoHandle == [call |-> 0, index |-> 0]
NoConsent == [confirmed |-> FALSE, approver |-> ""]
NoOrigin == [policy |-> "", run |-> "", principal |-> "", person |-> "", tool |-> "",
             case |-> "", invocation |-> ""]

NoEvent ==
  [kind |-> "", call |-> 0, origin |-> NoOrigin, outcome |-> "", target |-> "",
   reason |-> "", record |-> NoRecord, related |-> 0, evidence |-> <<>>,
   withheld |-> <<>>, deadline |-> 0, by |-> "", role |-> "", calls |-> <<>>,
   result |-> "", contradicts |-> FALSE]

NewCall(id, origin, terms) ==
  [id |-> id, origin |-> origin, terms |-> terms, phase |-> "", deadline |-> 0,
   patience |-> 0, request |-> 0, awaits |-> "", consent |-> NoConsent,
   sent |-> FALSE, writes |-> {}, spent |-> <<>>, crossed |-> {}, seen |-> {},
   outcome |-> "", target |-> "", answered |-> FALSE, lifts |-> 0, lifted |-> FALSE,
   contradicted |-> FALSE, continues |-> 0, continued |-> FALSE, compensates |-> 0,
   basis |-> <<>>, fresh |-> 0, outdated |-> FALSE, root |-> 0, untold |-> FALSE, twin |-> 0,
   left |-> {}, rewritten |-> FALSE, undo |-> "", undoBy |-> "", undoCall |-> 0, forced |-> FALSE]

\* `calls` is a function from call ids; the other collections are sets.
Empty ==
  [now |-> 0, halted |-> FALSE, disabled |-> {}, seeds |-> {}, overrides |-> {},
   handles |-> {}, calls |-> <<>>, requests |-> {}, charges |-> {}, walks |-> {},
   rejections |-> {}, precedents |-> {}, streaks |-> {}, out |-> <<>>]

Emit(s, fields) == [s EXCEPT !.out = Append(@, fields @@ NoEvent)]
EmitFor(s, c, fields) == Emit(s, fields @@ [call |-> c.id, origin |-> c.origin])
Deny(s, cmd, reason) ==
  Emit(s, [kind |-> "denied", related |-> cmd.call, by |-> cmd.by, reason |-> reason])

Put(s, c) == [s EXCEPT !.calls = (c.id :> c) @@ @]
Drop(s, ids) == [s EXCEPT !.calls = [i \in DOMAIN @ \ ids |-> @[i]]]
Update(s, F(_)) == [s EXCEPT !.calls = [i \in DOMAIN @ |-> F(@[i])]]
Where(s, P(_)) == {i \in DOMAIN s.calls : P(s.calls[i])}

Live(c) == c.phase # "ended"
\* A write that ended with no word from its target or from an operator.
InDoubt(c) == c.phase = "ended" /\ c.terms.effect /\ ~c.answered /\ c.target = "unknown"
Blocks(c) == InDoubt(c) /\ ~c.lifted
\* A call holds its records for as long as its target may act on them.
Holding(c) == c.phase = "running" \/ Blocks(c)

\* The result of a check: a reason, the record at fault, a related call.
Pass == [reason |-> "", record |-> NoRecord, related |-> 0]
Fail(reason) == [Pass EXCEPT !.reason = reason]

\* Each guard of the rules is written with one of these two. `make verify` forces
\* the guards open one at a time, and an invariant must then fail.
Unless(bad, reason) == IF bad THEN Fail(reason) ELSE Pass
Must(condition) == condition

\* These add the record at fault, or the first of some related calls, to a failure.
About(record, check) == IF check.reason = "" THEN Pass ELSE [check EXCEPT !.record = record]
Blaming(ids, check) == IF check.reason = "" THEN Pass ELSE [check EXCEPT !.related = Min(ids)]

\* The first failure of two checks.
a ++ b == IF a.reason # "" THEN a ELSE b
\* The first failure of Check over a sequence.
FirstOf(seq, Check(_)) ==
  LET bad == {i \in DOMAIN seq : Check(seq[i]).reason # ""}
  IN IF bad = {} THEN Pass ELSE Check(seq[Min(bad)])
=============================================================================
