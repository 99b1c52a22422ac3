------------------------------- MODULE Commit -------------------------------
(* How a decision becomes a call at a target. The rules take one atomic step; *)
(* the runtime around them takes several, in two replicas that share a ledger *)
(* and may crash at any moment. The rules are reduced to what matters here: a *)
(* call is dispatched unless the ledger says "halted".                        *)
(*                                                                            *)
(*   Derive    engine/decide.go   facts are derived outside the ledger's lock *)
(*   Begin     trace/commit.go    the lock is taken; waiting halts go first   *)
(*   Decide    engine/decide.go   the facts must still hold, or start again   *)
(*   End       trace/commit.go    the commit, which is not yet on disk        *)
(*   Sync      engine/call.go     it is on disk                               *)
(*   LastLook  engine/call.go     no halt is recorded or waiting              *)
(*   Send      engine/call.go                                                 *)
(*   Halt      trace/halt.go      a request that needs no lock                *)
EXTENDS Naturals, Sequences

CONSTANT Without  \* the step that a wrong design leaves out, or ""

Replicas == {"a", "b"}  \* each carries one write

VARIABLES
  log,      \* the committed events, each [kind, of]
  durable,  \* how many of them would survive a power cut
  lock,     \* the replica that holds the write lock, or ""
  request,  \* whether a request to halt waits to be recorded
  at,       \* each replica's next step
  draft,    \* the events of its open transaction
  basis,    \* the number of dispatches that its facts were derived on
  halt,     \* the operator's command: "idle", "asked" or "returned"
  sent,     \* the writes that have reached a target
  late,     \* those that passed their last look after the halt was asked for
  stale     \* those that were decided on facts that no longer held

vars == <<log, durable, lock, request, at, draft, basis, halt, sent, late, stale>>

Event(kind, of) == [kind |-> kind, of |-> of]
Has(events, kind, of) == \E i \in DOMAIN events : events[i] = Event(kind, of)
Halted(events) == Has(events, "halted", "")
Dispatches(events) == Len(SelectSeq(events, LAMBDA e : e.kind = "dispatched"))

Go(r, step) == at' = [at EXCEPT ![r] = step]

Derive(r) ==
  /\ at[r] = "derive" /\ Go(r, "begin")
  /\ basis' = [basis EXCEPT ![r] = Dispatches(log)]
  /\ UNCHANGED <<log, durable, lock, request, draft, halt, sent, late, stale>>

Begin(r) ==
  /\ at[r] = "begin" /\ lock = "" /\ lock' = r /\ Go(r, "decide")
  /\ draft' = [draft EXCEPT ![r] = IF request THEN <<Event("halted", "")>> ELSE <<>>]
  /\ UNCHANGED <<log, durable, request, basis, halt, sent, late, stale>>

Decide(r) ==
  LET holds == basis[r] = Dispatches(log)
      decision == IF ~holds /\ Without # "compare" THEN <<>>
                  ELSE <<Event(IF Halted(log \o draft[r]) THEN "refused" ELSE "dispatched", r)>>
      admits == Has(decision, "dispatched", r)
  IN /\ at[r] = "decide" /\ Go(r, IF admits /\ Without = "commit" THEN "send" ELSE "end")
     /\ draft' = [draft EXCEPT ![r] = @ \o decision]
     /\ stale' = IF admits /\ ~holds THEN stale \cup {r} ELSE stale
     /\ UNCHANGED <<log, durable, lock, request, basis, halt, sent, late>>

\* The request is cleared in the transaction that records it.
End(r) ==
  /\ at[r] = "end" /\ lock' = ""
  /\ log' = IF Without = "record requests" THEN log \o SelectSeq(draft[r], LAMBDA e : e.of = r) ELSE log \o draft[r]
  /\ request' = (request /\ ~Halted(draft[r]))
  /\ Go(r, CASE Has(draft[r], "dispatched", r) -> "sync" [] Has(draft[r], "refused", r) -> "over" [] OTHER -> "derive")
  /\ draft' = [draft EXCEPT ![r] = <<>>]
  /\ UNCHANGED <<durable, basis, halt, sent, late, stale>>

Sync(r) ==
  /\ at[r] = "sync" /\ Go(r, "look")
  /\ durable' = IF Without = "sync" THEN durable ELSE Len(log)
  /\ UNCHANGED <<log, lock, request, draft, basis, halt, sent, late, stale>>

LastLook(r) ==
  LET stopped == Without # "last look" /\ (Halted(log) \/ (request /\ Without # "look at requests"))
  IN /\ at[r] = "look" /\ Go(r, IF stopped THEN "over" ELSE "send")
     /\ late' = IF ~stopped /\ halt # "idle" THEN late \cup {r} ELSE late
     /\ UNCHANGED <<log, durable, lock, request, draft, basis, halt, sent, stale>>

Send(r) ==
  /\ at[r] = "send" /\ Go(r, "over") /\ sent' = sent \cup {r}
  /\ UNCHANGED <<log, durable, lock, request, draft, basis, halt, late, stale>>

\* A replica that dies loses its open transaction and its lock. Its successor knows nothing of its call.
Crash(r) ==
  /\ at[r] # "over" /\ Go(r, "over")
  /\ lock' = (IF lock = r THEN "" ELSE lock) /\ draft' = [draft EXCEPT ![r] = <<>>]
  /\ UNCHANGED <<log, durable, request, basis, halt, sent, late, stale>>

\* The machine loses what was not synced. A request is on disk once it is stored, and stays there
\* until the commit that cleared it is: see trace/internal/store/sqlite_halts.go.
PowerCut ==
  /\ log' = SubSeq(log, 1, durable)
  /\ request' = (request \/ (Halted(log) /\ ~Halted(log')))
  /\ at' = [r \in Replicas |-> "over"] /\ lock' = "" /\ draft' = [r \in Replicas |-> <<>>]
  /\ UNCHANGED <<durable, basis, halt, sent, late, stale>>

\* The operator stores a request, whoever holds the lock, and records it if the lock comes free in time.
AskHalt ==
  /\ halt = "idle" /\ halt' = "asked" /\ request' = TRUE
  /\ UNCHANGED <<log, durable, lock, at, draft, basis, sent, late, stale>>

RecordHalt ==
  /\ request /\ lock = "" /\ log' = Append(log, Event("halted", "")) /\ request' = FALSE
  /\ UNCHANGED <<durable, lock, at, draft, basis, halt, sent, late, stale>>

HaltReturns ==
  /\ halt = "asked" /\ halt' = "returned"
  /\ UNCHANGED <<log, durable, lock, request, at, draft, basis, sent, late, stale>>

Init ==
  /\ log = <<>> /\ durable = 0 /\ lock = "" /\ request = FALSE /\ halt = "idle"
  /\ at = [r \in Replicas |-> "derive"] /\ draft = [r \in Replicas |-> <<>>] /\ basis = [r \in Replicas |-> 0]
  /\ sent = {} /\ late = {} /\ stale = {}

Next ==
  \/ \E r \in Replicas : Derive(r) \/ Begin(r) \/ Decide(r) \/ End(r) \/ Sync(r) \/ LastLook(r) \/ Send(r) \/ Crash(r)
  \/ PowerCut \/ AskHalt \/ RecordHalt \/ HaltReturns

Spec == Init /\ [][Next]_vars

-----------------------------------------------------------------------------
RecordedBeforeSent == \A r \in sent : Has(log, "dispatched", r)

DurableBeforeSent == \A r \in sent : Has(SubSeq(log, 1, durable), "dispatched", r)

DecidedOnPresentFacts == sent \cap stale = {}

\* Once a halt is asked for, and so once it has returned, no write is cleared to leave.
NoneClearedAfterHalt == late = {}

\* A write that was cleared just before may still be on its way, since no replica can look and send in one
\* step. Its dispatch comes before the halt in the ledger, so the halt ends it and lists it as unknown.
HaltKnowsOfAll ==
  \A i, j \in DOMAIN log : log[i].kind = "halted" /\ log[j].kind = "dispatched" => j < i

\* Not a promise. TLC must find that it fails.
NothingIsSent == sent # Replicas
=============================================================================
