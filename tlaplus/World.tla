------------------------------- MODULE World -------------------------------
(* Everything around the gate, at its worst. The agent sends any call with   *)
(* any handle. A target acts late or never, answers late or never, and       *)
(* ignores cancellation. An answer may never reach its caller. Others write  *)
(* behind the gate's back. The gate may crash. What is assumed of the world  *)
(* is marked ASSUMED.                                                        *)
EXTENDS Reality

-----------------------------------------------------------------------------
(* The agent. Runs r1 and r2 are alike and so are records A and B, so nothing *)
(* is lost by making the first call outside r2 and the first read not find B. *)

RecordsOf(run) == {r \in Records : RecordOf(r).policy = PolicyOf(run)}
Rows == SelectSeq(<<"A", "B", "C">>, LAMBDA r : r \in Records)

\* The handle of call id that an agent would cite for record r: its first, if it has none for r.
HandleOf(id, r) ==
  LET places == IF id > 0 THEN {i \in DOMAIN real[id].saw : real[id].saw[i].record = r} ELSE {}
  IN [call |-> id, index |-> IF places = {} THEN 1 ELSE Min(places)]

\* A configuration may allow fewer of the calls that are no reads.
MaxWrites == MaxCalls

\* A move takes its handles, in every mix, from the calls that have seen something.
Wishes ==
  LET reads == Cardinality({id \in Ids : Has(id, "reads")})
      runs == (IF real = <<>> THEN Runs \ {"r2"} ELSE Runs) \ env.closed
      Cite(t, run, needs, choices) ==
        {[Asking(t, run, needs[1]) EXCEPT
            !.needs = needs, !.receipts = receipts,
            !.cites = [i \in DOMAIN needs |-> HandleOf(from[i], needs[i])] \o <<>>]
         : from \in [DOMAIN needs -> choices], receipts \in {FALSE} \cup Maybe("receipts", TRUE)}
      Of(t, run) ==
        IF Is(t, "moves") THEN Cite(t, run, Rows, {id \in Ids : real[id].saw # <<>>})
        ELSE IF Is(t, "writes")
        THEN UNION {Cite(t, run, <<r>>, (0..Len(real)) \cup Maybe("forge", -1)) : r \in RecordsOf(run)}
        ELSE {Asking(t, run, "")}
      tools == {t \in Tools : IF Is(t, "reads") THEN reads < MaxReads ELSE Len(real) - reads < MaxWrites}
      enforced == {[c EXCEPT !.knew = Heard(c)] : c \in UNION {Of(t, run) : t \in tools, run \in runs}}
  IN IF Len(real) = MaxCalls THEN {}
     ELSE enforced \cup {[c EXCEPT !.shadow = TRUE] : c \in {c \in enforced : On("shadow") /\ Effect(c)}}

AttemptOf(c) ==
  [op |-> "attempt", call |-> NewId, origin |-> OriginOf(c), facts |-> FactsOf(c, env.route, env.unmet)]

AgentCalls == \E c \in Wishes : Do("AgentCalls", AttemptOf(c), Append(real, c), env) /\ UNCHANGED store

\* The gate dies halfway through its work. To die later is to never answer.
GateCrashes ==
  /\ On("crash")
  /\ \E c \in Wishes : Perform("GateCrashes", Command(AttemptOf(c)), Append(real, c), env, {Order[1]})
  /\ UNCHANGED store

\* The store, once an answer that shows `saw` has reached the gate in time.
Informed(saw) ==
  LET Newest(r, source, old) ==
        LET newer == {x.version : x \in {x \in Range(saw) : x.record = r /\ x.source = source /\ x.version > old}}
        IN IF newer = {} THEN old ELSE Min(newer)
  IN [r \in Records |-> [store[r] EXCEPT !.known = Newest(r, "", @), !.scanned = Newest(r, "scan", @)]]

TargetRechecks ==
  \E id \in Ids : /\ Phase(id) = "checking" /\ real[id].peek = -1
                  /\ LET n == store[real[id].record].version
                     IN real' = [real EXCEPT ![id].peek = n, ![id].peeks = @ \cup {n}]
                  /\ Unseen("TargetRechecks", id) /\ UNCHANGED <<store, env>>

\* A recheck that has seen nothing has failed. To go on after a pause is the caller's own new act.
CallProceeds ==
  \E id \in Ids :
    LET c == [real[id] EXCEPT !.route = env.route, !.peek = IF Phase(id) = "checking" THEN @ ELSE -1,
                              !.knew = IF Phase(id) = "paused" THEN Heard(real[id]) ELSE @]
        saw == IF c.peek < 0 THEN <<>> ELSE <<Saw("get", c.record, c.peek)>>
    IN /\ Phase(id) \in {"checking", "waiting", "paused"} /\ c.tool # "undo"
       /\ Do("CallProceeds",
             [op |-> "proceed", call |-> id, facts |-> FactsOf(c, env.route, env.unmet), found |-> Map(saw, SightingOf)],
             [real EXCEPT ![id] = c], env)
       /\ store' = Informed(saw)

\* The result that the gate keeps reaches the caller, as the answer to its call or to an identical one.
CallerHears ==
  \E id \in Where(gate, LAMBDA c : c.untold) :
    Do("CallerHears", [op |-> "tell", call |-> id], [real EXCEPT ![id].told = TRUE], env) /\ UNCHANGED store

-----------------------------------------------------------------------------
(* The target. ASSUMED: once it has chosen its reply it has finished, even if *)
(* the reply is an error or asks for input, and `stopped_if` is true.         *)

Replied(id, reply, saw, took) ==
  real' = [real EXCEPT ![id].at = "replied", ![id].reply = reply, ![id].saw = saw, ![id].took = took,
                       ![id].landed = IF took /\ Has(id, "window") THEN gate.now ELSE 0,
                       ![id].made = IF took /\ Has(id, "compensable") /\ Has(id, "writes")
                                    THEN store[real[id].record].version + 1 ELSE 0]

\* A read may answer with any row. A list answers with all of them.
TargetReads ==
  \E id \in Ids :
    LET rows == RecordsOf(real[id].run) \ IF "move" \in Tools \/ \E c \in Range(real) : c.saw # <<>> THEN {} ELSE {"B"}
    IN /\ real[id].at = "target" /\ Has(id, "reads")
       /\ \E answer \in (IF Has(id, "lists") THEN {Rows} ELSE {<<r>> : r \in rows}) \cup Maybe("empty", <<>>) :
            Replied(id, "executed", Map(answer, LAMBDA r : Saw(real[id].tool, r, store[r].version)), FALSE)
       /\ Unseen("TargetReads", id) /\ UNCHANGED <<store, env>>

Mismatch(c) == Is(c.tool, "if_match") /\ c.match # VersionText(store[c.record].version)

\* ASSUMED: a workflow step that answers with an error did not take place. To the
\* calls that the gate enforces, a marked write is an outsider's.
TargetActs ==
  \E id \in Ids :
    LET c == real[id]
        fresh == ~\E i \in Ids : real[i].took /\ Key(real, i) = Key(real, id)
        changed == IF fresh THEN Written(c) ELSE {}
        next(r) == store[r].version + 1
    IN /\ Effect(c) /\ MayAct(c, gate.now) /\ ~Mismatch(c)
       /\ \E reply \in {"executed"} \cup Maybe(IF Is(c.tool, "step") THEN "botched_step" ELSE "error", "error") :
            Replied(id, reply, IF fresh /\ Is(c.tool, "echoes") /\ reply = "executed"
                               THEN <<Saw(c.tool, c.record, next(c.record))>> ELSE <<>>, fresh)
       /\ store' = [r \in Records |->
                      IF r \notin changed THEN store[r]
                      ELSE [store[r] EXCEPT !.version = next(r), !.written = IF c.marked THEN @ ELSE next(r)]]
       /\ Unseen("TargetActs", id) /\ UNCHANGED env

TargetDeclines ==
  \E id \in Ids :
    LET c == real[id]
        replies == Maybe("error", "error") \cup
                   IF ~Effect(c) THEN {}
                   ELSE (IF On("decline") \/ Mismatch(c) THEN {"stopped"} ELSE {})
                        \cup IF c.paused THEN {} ELSE Maybe("input", "input")
    IN /\ c.at = "target"
       /\ \E reply \in replies :
            Replied(id, reply, SelectSeq(c.basis, LAMBDA x : reply = "stopped" /\ x.version > 0 /\ x.record \in Written(c)), FALSE)
       /\ Unseen("TargetDeclines", id) /\ UNCHANGED <<store, env>>

AnswerArrives ==
  \E id \in Ids :
    LET c == real[id]
        saw == IF c.reply = "executed" THEN c.saw ELSE <<>>
    IN /\ c.at = "replied"
       /\ Do("AnswerArrives",
             [op |-> "answer", call |-> id, reply |-> c.reply, found |-> Map(saw, SightingOf),
              unheard |-> Is(c.tool, "once") /\ c.reply # "input",
              empty |-> ~Effect(c) /\ c.reply = "executed" /\ \A x \in Range(saw) : x.version = 0],
             [real EXCEPT ![id].at = "over", ![id].paused = @ \/ c.reply = "input"], env)
       /\ store' = IF Open(c) THEN Informed(saw) ELSE store

LineBreaks ==
  /\ On("break")
  /\ \E id \in Ids : /\ Phase(id) = "running" /\ Effect(real[id])
                     /\ Do("LineBreaks", [op |-> "answer", call |-> id, reply |-> "doubt"], real, env)
  /\ UNCHANGED store

OutsiderWrites ==
  /\ On("outsider") /\ ~env.outsider
  /\ \E r \in Records : store' = [store EXCEPT ![r].version = @ + 1]
  /\ env' = [env EXCEPT !.outsider = TRUE]
  /\ Unseen("OutsiderWrites", 0) /\ UNCHANGED real

\* With "patience", the clock runs on past MaxTime while a deadline lies ahead.
ClockRuns ==
  \/ gate.now < MaxTime
  \/ On("patience") /\ \E c \in Range(gate.calls) : Live(c) /\ gate.now < c.deadline

TimePasses ==
  /\ ClockRuns
  /\ Do("TimePasses", [op |-> "tick", time |-> gate.now + 1], real, env) /\ UNCHANGED store

-----------------------------------------------------------------------------
(* People and operators. *)

Operate(action, fields, calls, e) == Do(action, fields @@ [by |-> "boss"], calls, e) /\ UNCHANGED store
Denied(fields) == Step(gate, Command(fields)).out[1].kind = "denied"

\* Anyone may try. What they agree to is the call that they name. A rejection takes back what was agreed.
PersonAnswers ==
  \E id \in {i \in Ids : Has(i, "confirm") \/ Has(i, "approve")}, who \in People,
     op \in {"confirm", "approve"} \cup Maybe("reject", "reject") :
    LET fields == [op |-> op, call |-> id, by |-> who]
        word == [op |-> op, by |-> who, shown |-> Shows(real[id]), at |-> gate.now]
        Rejected(i) == [real[i] EXCEPT !.rejected = @ \/ (Phase(i) = "waiting" /\ Identical(real[i], real[id]))]
    IN IF Denied(fields) THEN Operate("PersonAnswers", fields, real, env)
       ELSE IF op = "reject"
       THEN Operate("PersonAnswers", fields, [i \in Ids |-> Rejected(i)],
                    [env EXCEPT !.given = {g \in @ : g.shown # word.shown},
                                !.refused = @ \cup {[wish |-> WishOf(real[id]), by |-> who]}])
       ELSE Operate("PersonAnswers", fields, real,
                    [env EXCEPT !.given = {g \in @ : [g EXCEPT !.at = gate.now] # word} \cup {word}])

\* Anyone may try this too. It takes back only their own rejections.
PersonReconsiders ==
  /\ On("reconsider")
  /\ \E id \in Ids, who \in People :
       LET fields == [op |-> "reconsider", call |-> id, by |-> who]
           Lifted(x) == x.by = who /\ x.wish.tool = real[id].tool /\ x.wish.record = real[id].record
       IN Operate("PersonReconsiders", fields, real,
                  IF Denied(fields) THEN env ELSE [env EXCEPT !.refused = {x \in @ : ~Lifted(x)}])

PolicyChanges ==
  /\ \/ On("reroute") /\ env.route = "here" /\ env' = [env EXCEPT !.route = "elsewhere"]
     \/ On("tighten") /\ ~env.unmet /\ env' = [env EXCEPT !.unmet = TRUE]
  /\ Unseen("PolicyChanges", 0) /\ UNCHANGED <<real, store>>

RoleChanges ==
  \E g \in Maybe("revoke", GrantOf("agent", "sender")) \cup Maybe("dismiss", GrantOf("boss", "approver")) :
    LET fields == [origin |-> [NoOrigin EXCEPT !.principal = g.principal], role |-> g.role]
    IN IF g \in env.revoked
       THEN Operate("RoleChanges", [op |-> "grant"] @@ fields, real,
                    [env EXCEPT !.revoked = @ \ {g}, !.granted = @ \cup {g}])
       ELSE \E spare \in {FALSE, g.role = "sender"} :
              Operate("RoleChanges", [op |-> "revoke", letFinish |-> spare] @@ fields,
                      [id \in Ids |-> IF Has(id, "role") /\ g = GrantOf(PrincipalOf(real[id].run), "sender")
                                      THEN [real[id] EXCEPT !.spared = spare /\ Phase(id) = "running"]
                                      ELSE real[id]],
                      [env EXCEPT !.revoked = @ \cup {g}, !.granted = @ \ {g}])

RoleReturns ==
  /\ On("reset")
  /\ \E g \in env.revoked \cup env.granted :
       Operate("RoleReturns", [op |-> "reset", origin |-> [NoOrigin EXCEPT !.principal = g.principal], role |-> g.role],
               real, [env EXCEPT !.revoked = @ \ {g}, !.granted = @ \ {g}])

\* The agent's tools, and those that the gate calls for them.
Switchable ==
  Tools \cup {"undo" : t \in {t \in Tools : Is(t, "compensable")}} \cup {"get" : t \in {t \in Tools : Is(t, "recheck")}}

SwitchFlips ==
  \/ On("halt") /\ Operate("SwitchFlips", [op |-> IF env.halted THEN "resume" ELSE "halt"], real,
                           [env EXCEPT !.halted = ~@])
  \/ /\ On("disable")
     /\ \E t \in IF env.disabled = "" THEN Switchable ELSE {env.disabled} :
          Operate("SwitchFlips", [op |-> IF env.disabled = t THEN "enable" ELSE "disable",
                                  origin |-> [NoOrigin EXCEPT !.tool = t]],
                  real, [env EXCEPT !.disabled = IF @ = t THEN "" ELSE t])

\* What people agreed to goes with a call that is cancelled before it is sent.
OperatorCancels ==
  /\ On("cancel")
  /\ \E id \in Ids : /\ Open(real[id]) /\ Effect(real[id])
                     /\ Operate("OperatorCancels", [op |-> "cancel", call |-> id], real,
                                [env EXCEPT !.given = {g \in @ : real[id].at # "gate" \/ g.shown # Shows(real[id])}])

RunCloses ==
  /\ On("close")
  /\ \E run \in {c.run : c \in Range(real)} \ env.closed :
       Operate("RunCloses", [op |-> "close", origin |-> [NoOrigin EXCEPT !.run = run]], real,
               [env EXCEPT !.closed = @ \cup {run}, !.refused = {x \in @ : x.wish.run # run}])

\* ASSUMED: `settle` is true. Who says "stopped" has made sure that the call cannot act.
OperatorSettles ==
  /\ On("settle")
  /\ \E id \in Ids :
       LET c == real[id]
       IN /\ Phase(id) = "ended" /\ Effect(c) /\ gate.calls[id].target = "unknown"
          /\ Operate("OperatorSettles",
                     [op |-> "settle", call |-> id,
                      target |-> IF c.took \/ c.reply = "executed" THEN "executed" ELSE "stopped"],
                     [real EXCEPT ![id].at = IF @ = "target" THEN "over" ELSE @], env)

\* An operator may also ask this of a call that cannot be compensated, while the gate remembers it.
OperatorCompensates ==
  \E id \in {i \in Ids : Has(i, "compensable") \/ Has(i, "once")}, force \in {FALSE} \cup Maybe("force", TRUE) :
    LET fields == [op |-> "compensate", call |-> id, force |-> force, wait |-> 1]
    IN /\ Len(real) < MaxCalls
       /\ Operate("OperatorCompensates", fields, IF Denied(fields) THEN real ELSE [real EXCEPT ![id].forced = force], env)

GateClaims ==
  \E id \in DOMAIN gate.calls :
    LET c == Asking("undo", real[id].run, real[id].record)
    IN /\ gate.calls[id].undo = "requested" /\ Len(real) < MaxCalls
       /\ Operate("GateClaims", [op |-> "claim", of |-> id] @@ AttemptOf(c), Append(real, c), env)

\* Every command about a call, at every moment at which it does not apply.
StrayCommand ==
  /\ On("stray")
  /\ \E id \in 1..NewId, fields \in
          {[op |-> op] : op \in {"proceed", "cancel", "acknowledge", "compensate", "tell", "attempt"}}
          \cup {[op |-> op] : op \in {"confirm", "approve", "reject", "reconsider"}}
          \cup {[op |-> "answer", reply |-> reply] : reply \in {"executed", "doubt"}}
          \cup {[op |-> "settle", target |-> "stopped"], [op |-> "claim", of |-> 1]} :
       LET cmd == fields @@ [call |-> id, by |-> "boss"]
       IN /\ Denied(cmd)
          /\ Operate("StrayCommand", cmd, real, env)

-----------------------------------------------------------------------------
Boot == [op |-> "start", origin |-> [NoOrigin EXCEPT !.policy = "p"], grants |-> FirstGrants] @@ NoCommand

\* `written` is the last version made through the gate, `known` the newest that it was
\* shown, and `scanned` the newest of which it was shown a digest.
Init ==
  /\ gate = [Step(Empty, Boot) EXCEPT !.out = <<>>]
  /\ real = <<>>
  /\ store = [r \in Records |-> [version |-> IF On("absent") THEN 0 ELSE 1, written |-> 0, known |-> 0, scanned |-> 0]]
  /\ env = [halted |-> FALSE, disabled |-> "", revoked |-> {}, granted |-> {}, closed |-> {}, given |-> {},
            refused |-> {}, route |-> "here", unmet |-> FALSE, outsider |-> FALSE]
  /\ last = [action |-> "GateStarts", call |-> 0, cmd |-> Boot, out |-> Step(Empty, Boot).out]

\* The actions above are joined into a specification in Refinement.tla.

\* Nobody has to do anything, except that time passes and some replica notices.
\* This is WF_gate(TimePasses), written out: TLC is very slow at ENABLED TimePasses.
Fair == []<>~ClockRuns \/ []<><<gate'.now > gate.now>>_gate
=============================================================================
