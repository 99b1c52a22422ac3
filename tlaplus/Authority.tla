----------------------------- MODULE Authority -----------------------------
(* Who may call what, how much, and in which order: roles, masks, limits and *)
(* the workflow.                                                             *)
EXTENDS Vocabulary

GrantOf(principal, role) == [principal |-> principal, role |-> role]
Revoked(s, principal, role) ==
  [grant |-> GrantOf(principal, role), held |-> FALSE] \in s.overrides

Holds(s, policy, principal, role) ==
  \/ [grant |-> GrantOf(principal, role), held |-> TRUE] \in s.overrides
  \/ /\ [policy |-> policy, grant |-> GrantOf(principal, role)] \in s.seeds
     /\ ~Revoked(s, principal, role)

\* Gates that share a policy's name may differ in its first grants. An edition names one set.
Grantor(origin, edition) == IF edition = "" THEN origin.policy ELSE edition

\* A caller needs one of the tool's roles, and one of its case's.
MissingRoles(s, origin, terms) ==
  UNION {roles \in {Range(terms.roles), Range(terms.caseRoles)} :
           ~\E r \in roles : Holds(s, Grantor(origin, terms.edition), origin.principal, r)}

\* The names by which an operator can disable a call.
ToolNames(origin) ==
  {origin.tool} \cup IF origin.case = "" THEN {} ELSE {origin.tool \o "." \o origin.case}

Streak(s, origin) == {k \in s.streaks : k.run = origin.run /\ k.tool = origin.tool}
Masked(s, origin) == \E k \in Streak(s, origin) : k.masked

\* An operator's switches stop whatever would reach a target: the call itself,
\* and the reads that the gate makes for it.
CheckSwitches(s, c, f) ==
     Unless(s.halted, "halted")
  ++ Unless(ToolNames(c.origin) \cap s.disabled # {}, "tool_disabled")
  ++ Unless(Range(f.terms.readers) \cap s.disabled # {}, "tool_disabled")

CheckAccess(s, c, f) ==
     Unless(f.unlisted, "tool_unlisted")
  ++ Unless(Masked(s, c.origin), "tool_masked")
  ++ Unless(f.irreversible, "irreversible")
  ++ Unless(MissingRoles(s, c.origin, f.terms) # {}, "role_missing")

CheckFault(f) == Unless(f.fault # "", f.fault)

\* What refuses a call in shadow mode too.
CheckOperators(s, c, f) ==
     CheckSwitches(s, c, f)
  ++ Unless(\E r \in MissingRoles(s, c.origin, f.terms) : Revoked(s, c.origin.principal, r),
            "role_missing")
  ++ CheckFault(f)

\* Counts an answer towards masking. A failure that is not empty counts for nothing.
Tally(s, c, cmd) ==
  LET old == Streak(s, c.origin)
      count == IF old = {} THEN 1 ELSE (CHOOSE k \in old : TRUE).count + 1
      new == [run |-> c.origin.run, tool |-> c.origin.tool, count |-> count,
              masked |-> count >= c.terms.maskAfter]
      counted == [s EXCEPT !.streaks = (@ \ old) \cup {new}]
  IN IF c.terms.maskAfter = 0 \/ Masked(s, c.origin) THEN s
     ELSE IF cmd.empty
     THEN IF new.masked THEN EmitFor(counted, c, [kind |-> "masked"]) ELSE counted
     ELSE IF cmd.reply = "executed" THEN [s EXCEPT !.streaks = @ \ old] ELSE s

-----------------------------------------------------------------------------
RECURSIVE Total(_)
Total(charges) ==
  IF charges = {} THEN 0
  ELSE LET x == CHOOSE x \in charges : TRUE IN x.amount + Total(charges \ {x})

Scope(c, limit) == IF limit.perRun THEN c.origin.run ELSE ""
\* A limit that the policy has changed goes on counting the charges under its former keys.
Used(s, c, limit) ==
  Total({x \in s.charges : x.key \in {limit.key} \cup Range(limit.former) /\ x.run = Scope(c, limit) /\ ~x.released})

\* A call that was sent before has been charged. The keys of f.limits differ, and so do those of one limit.
CheckLimits(s, c, f) ==
  IF c.sent THEN Pass
  ELSE FirstOf(f.limits, LAMBDA l : Unless(l.amount < 0, "bad_arguments")
                                 ++ Unless(l.amount > l.max - Used(s, c, l), "limit_reached"))

\* In shadow mode a call past a limit goes through, and is not counted.
Charge(s, c, f) ==
  IF c.sent \/ CheckLimits(s, c, f) # Pass THEN s
  ELSE [s EXCEPT !.charges = @ \cup
          {[call |-> c.id, key |-> l.key, run |-> Scope(c, l), amount |-> l.amount,
            window |-> l.window, expires |-> 0, released |-> FALSE]
           : l \in {l \in Range(f.limits) : l.amount > 0}}]

\* Brings a call's charges in line with what is known of its target. A call that
\* was continued stays charged: its continuation may have acted.
Recount(s, c) ==
  LET stopped == c.target = "stopped" /\ ~c.continued
      own == {x \in s.charges : x.call = c.id}
  IN [s EXCEPT !.charges = (@ \ own) \cup
        IF stopped /\ c.answered THEN {} ELSE {[x EXCEPT !.released = stopped] : x \in own}]

\* The call under which c's charges are filed: itself, or the first that it continues.
Payer(c) == IF c.root = 0 THEN c.id ELSE c.root

\* A charge counts while any call that it covers may still act, and for a window after that.
StartWindows(s, c) ==
  IF Where(s, LAMBDA w : Payer(w) = Payer(c) /\ (Live(w) \/ Blocks(w))) # {} THEN s
  ELSE [s EXCEPT !.charges = {IF x.call = Payer(c) /\ x.window # 0
                              THEN [x EXCEPT !.expires = s.now + x.window] ELSE x : x \in @}]

-----------------------------------------------------------------------------
Stage(s, run) ==
  IF \E w \in s.walks : w.run = run THEN (CHOOSE w \in s.walks : w.run = run).stage ELSE ""

Onward(s, run, steps) == SelectSeq(steps, LAMBDA e : e.from = Stage(s, run))

\* The writes whose step is pending. The passing of `acts_within` frees records
\* but not the workflow, since it does not tell which stage the run is in.
Stepping(s, run) ==
  Where(s, LAMBDA w : /\ w.origin.run = run /\ w.terms.effect /\ w.terms.steps # <<>>
                      /\ w.phase = "running" \/ InDoubt(w))

CheckWorkflow(s, c, f) ==
  LET pending == Stepping(s, c.origin.run)
  IN IF f.terms.steps = <<>> THEN Pass
     ELSE    Unless(Onward(s, c.origin.run, f.terms.steps) = <<>>, "workflow")
          ++ Blaming(pending, Unless(f.terms.effect /\ pending # {}, "workflow"))

TakeStep(s, c) ==
  LET run == c.origin.run
      edges == Onward(s, run, c.terms.steps)
  IN IF edges = <<>> \/ (~c.terms.effect /\ Stepping(s, run) # {}) THEN s
     ELSE [s EXCEPT !.walks = {w \in @ : w.run # run} \cup
                              IF edges[1].to = "" THEN {} ELSE {[run |-> run, stage |-> edges[1].to]}]

-----------------------------------------------------------------------------
(* A claim "never T after O". A call of O that fails, finds nothing or overlaps *)
(* another takes no step, and may have had its effect all the same. So it is a  *)
(* precedent from its dispatch on, unless it is known to have stopped.          *)

PrecedentOf(c, id) == [run |-> c.origin.run, tool |-> c.terms.precedent, call |-> id]

SetPrecedent(s, c) ==
  IF c.terms.precedent = "" THEN s ELSE [s EXCEPT !.precedents = @ \cup {PrecedentOf(c, c.id)}]

\* A precedent keeps its call's id only while a settlement may still lift it.
ReviewPrecedent(s, c) ==
  LET own == PrecedentOf(c, c.id)
      stays == c.target # "stopped" /\ (own \in s.precedents \/ c.contradicted)
      kept == IF c.terms.effect /\ c.target = "unknown" THEN own ELSE PrecedentOf(c, 0)
  IN IF c.terms.precedent = "" THEN s
     ELSE [s EXCEPT !.precedents = (@ \ {own}) \cup IF stays THEN {kept} ELSE {}]

\* A call that is sent `again` is not barred by its own first sending.
CheckClaims(s, c, f, again) ==
  LET barring == Range(f.notAfter) \ IF again THEN {f.terms.precedent} ELSE {}
  IN Unless(\E p \in s.precedents : p.run = c.origin.run /\ p.tool \in barring, "workflow")
=============================================================================
