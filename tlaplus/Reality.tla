------------------------------ MODULE Reality ------------------------------
(* What really happened, and the runtime that connects the gate to it.       *)
(* `real`, `store` and `env` hold the truth, which the gate never sees. What *)
(* is assumed of the world is marked ASSUMED.                                *)
EXTENDS Gate, Policy

CONSTANTS Runs, Records, Tools,
          MaxCalls,  \* calls that get past entry; refusals are not counted
          MaxReads,  \* how many of them may be reads
          MaxTime,
          Hazards    \* which of the optional actions below take part

VARIABLES gate,   \* the gate's state
          real,   \* for each call, what it is and what became of it
          store,  \* for each record, its versions
          env,    \* what operators have done and people have agreed to
          last    \* the latest step: action, command and events

vars == <<gate, real, store, env, last>>
\* No action reads `last`, so it does not tell states apart.
Situation == <<gate, real, store, env>>

On(hazard) == hazard \in Hazards
Maybe(hazard, x) == IF On(hazard) THEN {x} ELSE {}

\* A tool saw a record at a version, at a time. Version 0 is a record that does not exist.
Saw(tool, record, version) == [record |-> record, version |-> version, source |-> SourceOf(tool), at |-> gate.now]
Absence(record) == [record |-> record, version |-> 0, source |-> "", at |-> 0]
Nothing == Absence("")

Asking(tool, run, record) ==
  [tool |-> tool, run |-> run, record |-> record, route |-> env.route,
   needs |-> <<>>,    \* the records that it rests on
   cites |-> <<>>,    \* a handle for each
   receipts |-> FALSE, shadow |-> FALSE,
   log |-> {},        \* what the ledger says of it
   at |-> "gate",     \* then "target", where it may act; "replied"; "over"
   due |-> 0,         \* its ceiling
   until |-> 0,       \* the end of `acts_within`
   reply |-> "",      \* what the target answers
   took |-> FALSE,    \* it had its effect
   saw |-> <<>>,      \* the records and versions that its answer shows
   peek |-> -1,       \* the version that its latest recheck saw
   peeks |-> {},      \* and those of all its rechecks
   basis |-> <<>>,    \* for each need, what the read behind it saw
   used |-> {},       \* all the evidence of its own that it was ever sent on
   match |-> "",      \* the version that the gate passed for `if_match`
   first |-> 0,       \* the call that it continues or compensates
   marked |-> FALSE,  \* it was made in shadow mode, and only that let it through
   went |-> "",       \* where it, or the call that it continues, was first sent
   approvers |-> {},  \* who had approved it then
   landed |-> 0,      \* when it had its effect, if a window counts that
   made |-> 0,        \* the version that it made, if it can be compensated
   told |-> FALSE,    \* its caller has heard how it ended
   knew |-> {},       \* the calls whose ends had been heard when it was made
   forced |-> FALSE,  \* an operator forced its compensation
   paused |-> FALSE, spared |-> FALSE, rejected |-> FALSE]

Ids == DOMAIN real
NewId == Len(real) + 1
Has(id, trait) == Is(real[id].tool, trait)
Effect(c) == ~Is(c.tool, "reads")
Open(c) == "attempted" \in c.log /\ c.log \cap {"ended", "refused"} = {}
Phase(id) == IF id \in DOMAIN gate.calls THEN gate.calls[id].phase ELSE ""

\* ASSUMED: `acts_within` is true.
MayAct(c, now) == c.at = "target" /\ (c.until = 0 \/ now < c.until)

Identical(c, d) == c.tool = d.tool /\ c.record = d.record /\ OwnerOf(c.run) = OwnerOf(d.run)
Heard(c) == {id \in Ids : real[id].told /\ Identical(c, real[id])}

\* ASSUMED: `idempotent` is true. Calls with one key are one to the target.
Key(calls, id) ==
  IF Is(calls[id].tool, "idempotent") THEN Min({i \in DOMAIN calls : Identical(calls[i], calls[id])}) ELSE id

\* What the read behind a handle really saw.
Behind(h) == IF h.call > 0 /\ h.index \in DOMAIN real[h.call].saw THEN real[h.call].saw[h.index] ELSE Nothing

\* The evidence of its own on which call c was last sent. A call that creates its record cites itself.
UsesOf(id, c) ==
  {[for |-> c.needs[i], call |-> IF c.basis[i].version = 0 THEN id ELSE c.cites[i].call,
    record |-> c.basis[i].record, version |-> c.basis[i].version]
   : i \in {i \in DOMAIN c.basis : c.first = 0 /\ c.basis[i] # Nothing}}

\* What a rejection is about: a call, however often its run repeats it.
WishOf(c) == [tool |-> c.tool, record |-> c.record, run |-> c.run]

\* What a person is shown of a call.
Shows(c) == [tool |-> c.tool, record |-> c.record, route |-> c.route,
             owner |-> OwnerOf(c.run), read |-> Map(c.cites, LAMBDA h : [Behind(h) EXCEPT !.at = 0])]

-----------------------------------------------------------------------------
(* The runtime: it steps the gate, appends the events, and sends what they say. *)

Order == <<"append", "send">>

Command(fields) == fields @@ [time |-> gate.now] @@ NoCommand
Dispatches(out) == {e \in Range(out) : e.kind = "dispatched"}

Appended(c, id, out) ==
  LET mine == {e \in Range(out) : e.call = id}
      log == c.log \cup ({e.kind : e \in mine} \cap {"attempted", "dispatched", "ended", "refused", "masked"})
                   \cup {"stopped" : e \in {e \in mine : e.target \in {"stopped", "not_sent"}}}
                   \cup {"marked" : e \in {e \in Dispatches(out) \cap mine : e.reason # ""}}
                   \cup {"succeeded" : e \in {e \in mine : e.outcome = "executed"}}
  IN IF mine = {} THEN c ELSE [c EXCEPT !.log = log, !.due = IF "ended" \in log THEN 0 ELSE @]

\* The gate's word alone exempts no call: it must have been made in shadow mode.
\* A marked call rests only on what the gate accepted, whatever else it cited.
Sent(c, e) ==
  LET marked == c.marked \/ (c.shadow /\ e.reason # "")
      accepted(i) == \E x \in Range(e.evidence) : x.handle = c.cites[i] /\ x.sighting.record = RecordOf(c.needs[i])
      basis(i) == IF marked /\ ~accepted(i) THEN Nothing
                  ELSE IF e.related # 0 THEN real[e.related].basis[i]
                  ELSE IF Is(c.tool, "may_create") /\ c.peek = 0 THEN Absence(c.record)
                  ELSE Behind(c.cites[i])
      original == IF e.related # 0 /\ c.tool # "undo" THEN real[e.related] ELSE c
      approvals == {g \in env.given : g.op = "approve" /\ g.shown = Shows(c)}
      d == [c EXCEPT !.went = IF original.went = "" \/ marked THEN c.route ELSE original.went,
                     !.approvers = IF original.went = "" THEN {g.by : g \in approvals} ELSE original.approvers,
                     !.at = "target", !.reply = "", !.first = e.related, !.due = gate.now + Ceiling,
                     !.until = IF Is(c.tool, "acts_within") THEN gate.now + ActsWithin ELSE 0,
                     !.marked = marked,
                     !.basis = [i \in DOMAIN c.needs |-> basis(i)] \o <<>>,
                     !.match = IF ~Is(c.tool, "if_match") \/ e.evidence = <<>> THEN ""
                               ELSE e.evidence[1].sighting.version.value]
  IN [d EXCEPT !.used = @ \cup UsesOf(e.call, d)]

\* The calls after the runtime has done `parts` of its work on events `out`.
After(calls, out, parts) ==
  [id \in DOMAIN calls |->
     LET mine == {e \in Dispatches(out) : e.call = id}
         c == IF mine = {} THEN calls[id]
              ELSE [Sent(calls[id], CHOOSE e \in mine : TRUE) EXCEPT !.at = IF "send" \in parts THEN @ ELSE "gate"]
     IN IF "append" \in parts THEN Appended(c, id, out) ELSE c]

\* Steps the gate. `calls` is `real` as the action leaves it, with a new call at
\* its end if there is one. A new call that leaves no trace gives its id back.
Perform(action, cmd, calls, e, parts) ==
  \E s \in {Step(gate, cmd)} :
    LET stays == \E x \in Range(s.out) : x.call = NewId /\ x.kind \in {"dispatched", "held", "rechecking"}
        kept == IF stays THEN calls ELSE SubSeq(calls, 1, Len(real))
        used == {Shows(calls[x.call]) : x \in Dispatches(s.out)}
    IN /\ gate' = IF "append" \in parts THEN [s EXCEPT !.out = <<>>] ELSE gate
       /\ real' = After(kept, s.out, parts)
       /\ env' = [e EXCEPT !.given = {g \in @ : g.shown \notin used}]
       /\ last' = [action |-> action, call |-> cmd.call, cmd |-> cmd,
                   out |-> IF "append" \in parts THEN s.out ELSE <<>>]

Do(action, fields, calls, e) == Perform(action, Command(fields), calls, e, Range(Order))

\* A step that the gate does not see.
Unseen(action, id) ==
  last' = [action |-> action, call |-> id, cmd |-> NoCommand, out |-> <<>>] /\ UNCHANGED gate
=============================================================================
