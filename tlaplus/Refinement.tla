----------------------------- MODULE Refinement -----------------------------
(* Reads each state of World as a state of Protocol. TLC checks that each    *)
(* step of World is then a step of Protocol, or leaves it as it was. Unlike  *)
(* the proof, this holds only within the bounds of each configuration.       *)
EXTENDS Witnesses

\* Protocol's state. It is a function of World's, kept so that TLC computes it once.
VARIABLE abstract

Calls ==
  [id : Nat, run : Runs, needs : SUBSET Records, writes : SUBSET Records, creates : SUBSET Records,
   grants : SUBSET [principal : STRING, role : STRING], key : [owner : STRING, id : Nat],
   effect : BOOLEAN, limited : BOOLEAN, shadow : BOOLEAN, once : BOOLEAN, wish : STRING]

CallOf(id) ==
  LET c == real[id]
  IN [id |-> id, run |-> c.run, needs |-> Range(c.needs), writes |-> Written(c),
      creates |-> IF Is(c.tool, "may_create") THEN {c.record} ELSE {},
      grants |-> IF Is(c.tool, "role") THEN {GrantOf(PrincipalOf(c.run), "sender")} ELSE {},
      key |-> [owner |-> OwnerOf(c.run), id |-> Key(real, id)],
      effect |-> Effect(c), limited |-> Is(c.tool, "limit"), shadow |-> c.shadow,
      once |-> Is(c.tool, "once") /\ ~Is(c.tool, "idempotent"),  \* there the target drops the repeat
      wish |-> OwnerOf(c.run) \o c.tool \o c.record]

InAllowance(keys) == \A k \in keys : Cardinality({l \in keys : l.owner = k.owner}) <= Allowance

\* Protocol knows one kind of version. Where there are two, it is told of no version that the gate has seen.
Comparable == "scan" \notin Tools

Abstraction ==
  LET call == [id \in Ids |-> CallOf(id)] \o <<>>
      Those(P(_)) == {call[id] : id \in {i \in Ids : P(real[i])}}
      Seen(id, r, n) == [call |-> call[id], record |-> r, version |-> n]
      \* A sighting as the gate holds it, in the world's terms.
      Held(id, x) == Seen(id, CHOOSE r \in Records : RecordOf(r) = x.record,
                          CHOOSE n \in 0..MaxCalls + 2 : VersionText(n) = x.version.value)
      Answered(id) == {Seen(id, x.record, x.version) : x \in IF real[id].reply = "executed" THEN Range(real[id].saw) ELSE {}}
      Peeked(id, versions) == {Seen(id, real[id].record, n) : n \in versions}
      \* What an open call may yet show: its answer, its recheck, or the evidence that it spent.
      Carries(c) == Answered(c.id)
                    \cup Peeked(c.id, IF c.phase = "checking" THEN {real[c.id].peek} \ {-1} ELSE {})
                    \cup IF real[c.id].took THEN {} ELSE {Held(c.id, e.sighting) : e \in Range(c.spent)}
      Quiet(c, x) == /\ RecordOf(x.record) \notin c.crossed
                     /\ Comparable => ~\E y \in c.seen : Disagree(SightingOf(Saw("get", x.record, x.version)), y)
  IN [version |-> [r \in Records |-> store[r].version],
      written |-> [r \in Records |-> store[r].written],
      known |-> [r \in Records |-> IF Comparable THEN store[r].known ELSE 0],
      found |-> UNION {Answered(id) \cup Peeked(id, real[id].peeks) : id \in Ids},
      acting |-> Those(LAMBDA c : MayAct(c, gate.now)),
      took |-> Those(LAMBDA c : c.took),
      told |-> Those(LAMBDA c : c.told),
      open |-> Those(Open),
      holding |-> {call[id] : id \in Where(gate, LAMBDA c : c.phase = "running" \/ Blocks(c))},
      pending |-> UNION {{x \in Carries(gate.calls[id]) : Quiet(gate.calls[id], x)} : id \in Where(gate, Live)},
      valid |-> {Held(h.evidence.handle.call, h.evidence.sighting) : h \in {h \in gate.handles : h.status = "valid"}},
      charged |-> {call[x.call].key : x \in {x \in gate.charges : ~x.released /\ call[x.call].limited}},
      owed |-> {c \in {call[id] : id \in Where(gate, LAMBDA c : Holding(c) \/ c.untold)} : c.once},
      revoked |-> env.revoked,
      spared |-> Those(LAMBDA c : c.spared /\ Open(c)),
      sent |-> Those(LAMBDA c : "dispatched" \in c.log),
      marked |-> Those(LAMBDA c : "marked" \in c.log),
      uses |-> UNION {{[u EXCEPT !.call = call[@]] @@ [by |-> call[id]] : u \in real[id].used} : id \in Ids},
      ended |-> Those(LAMBDA c : c.log \cap {"ended", "refused"} # {}),
      succeeded |-> Those(LAMBDA c : "succeeded" \in c.log),
      stopped |-> Those(LAMBDA c : "stopped" \in c.log)]

P == INSTANCE Protocol WITH
  Record <- Records, Call <- Calls, Fits <- InAllowance,
  version <- abstract.version, written <- abstract.written, known <- abstract.known,
  found <- abstract.found, acting <- abstract.acting, took <- abstract.took, open <- abstract.open,
  holding <- abstract.holding, pending <- abstract.pending, valid <- abstract.valid,
  charged <- abstract.charged, revoked <- abstract.revoked, spared <- abstract.spared,
  sent <- abstract.sent, marked <- abstract.marked, uses <- abstract.uses, ended <- abstract.ended,
  succeeded <- abstract.succeeded, stopped <- abstract.stopped, told <- abstract.told, owed <- abstract.owed

\* Each action stands alone, so that a simulation picks among actions and not among their results.
Mirror == abstract' = IF UNCHANGED Situation THEN abstract ELSE Abstraction'
Next ==
  \/ AgentCalls /\ Mirror
  \/ GateCrashes /\ Mirror
  \/ TargetRechecks /\ Mirror
  \/ CallProceeds /\ Mirror
  \/ CallerHears /\ Mirror
  \/ TargetReads /\ Mirror
  \/ TargetActs /\ Mirror
  \/ TargetDeclines /\ Mirror
  \/ AnswerArrives /\ Mirror
  \/ LineBreaks /\ Mirror
  \/ OutsiderWrites /\ Mirror
  \/ TimePasses /\ Mirror
  \/ PersonAnswers /\ Mirror
  \/ PolicyChanges /\ Mirror
  \/ PersonReconsiders /\ Mirror
  \/ RoleChanges /\ Mirror
  \/ RoleReturns /\ Mirror
  \/ SwitchFlips /\ Mirror
  \/ OperatorCancels /\ Mirror
  \/ RunCloses /\ Mirror
  \/ OperatorSettles /\ Mirror
  \/ OperatorCompensates /\ Mirror
  \/ GateClaims /\ Mirror
  \/ StrayCommand /\ Mirror

Spec == Init /\ abstract = Abstraction /\ [][Next]_<<vars, abstract>>
FairSpec == Spec /\ Fair

-----------------------------------------------------------------------------
(* Protocol's Next, with a witness for each of its choices, since TLC cannot  *)
(* try every call and every set of sightings.                                 *)

StepOf(id, c) ==
  LET X == {x \in abstract'.found : x.call = c} \ {x \in abstract.found : x \notin abstract'.pending \ abstract.pending}
      U == {u \in abstract'.uses : u.by = c /\ [for |-> u.for, call |-> u.call.id, record |-> u.record,
                                                version |-> u.version] \in UsesOf(id, real'[id])}
  IN /\ c \in Calls
     /\ IF last'.cmd.op = "" THEN X \subseteq P!Sighting /\ (P!Land(c, X) \/ P!Read(c, X))
        ELSE \/ U \subseteq P!Use /\ (P!Send(c, U) \/ P!Shadow(c, U))
             \/ \E w \in abstract.holding : w \in Calls /\ P!Continue(c, w)
             \/ P!Wait(c)

ProtocolStep ==
  \/ abstract' = abstract
  \/ \E c \in {CallOf(id)' : id \in {last'.call} \cap Ids'} : StepOf(c.id, c)
  \/ P!Conclude
  \/ \E r \in Records : P!Outsider(r)

BeginsAlike == P!Init
Refines == [][ProtocolStep]_abstract
=============================================================================
