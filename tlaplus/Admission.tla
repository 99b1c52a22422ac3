----------------------------- MODULE Admission -----------------------------
(* The one way to a target. A new call, one that has waited, one that its    *)
(* target paused, a continuation and a compensation all go through Decide,   *)
(* and so does each recheck. The checks run in the same step as the dispatch. *)
EXTENDS Compensation

CheckRequirements(f) == Unless(f.unmet, "requirement_failed")

AwaitRecheck(c, f) == Unless(~Rechecked(c) /\ \E n \in Range(f.needs) : n.recheck, "recheck")

\* A continuation has the step, the charges and the consent of call w.
CheckContinuation(s, c, f, found, w) ==
     CheckClaims(s, c, f, TRUE)
  ++ CheckBasis(s, c, f, found, w)
  ++ CheckRequirements(f)
  ++ Unless(w.terms.destination # f.terms.destination, "destination_changed")
  ++ AwaitRecheck(c, f)

CheckOwn(s, c, f, found) ==
     CheckWorkflow(s, c, f)
  ++ CheckClaims(s, c, f, c.sent)
  ++ CheckRepeat(s, c, f)
  ++ CheckEvidence(s, c, f, found)
  ++ CheckRequirements(f)
  ++ CheckLimits(s, c, f)
  ++ CheckDestination(s, c, f)
  ++ CheckConsent(s, c, f)
  ++ AwaitRecheck(c, f)

Verdict(s, c, f, found) ==
     CheckSwitches(s, c, f)
  ++ IF c.compensates # 0 THEN CheckCompensation(s, c, f)
     ELSE    CheckAccess(s, c, f)
          ++ CheckDuplicate(s, c, f)
          ++ CheckFault(f)
          ++ Unless(f.objection # "", f.objection)
          ++ IF Continued(s, c, f) = 0 THEN CheckOwn(s, c, f, found)
             ELSE CheckContinuation(s, c, f, found, s.calls[Continued(s, c, f)])

\* Sends call c, whose terms, writes, basis and spent handles are set. A call
\* that only shadow mode lets through rests on nothing, so none may continue it.
Send(s, c, f, event) ==
  LET deadline == s.now + c.terms.ceiling
      spent == Spend(IF c.continues = 0 THEN OutdateRecords(s, c.writes) ELSE s, c.spent, c.writes)
      marked == Update(spent, LAMBDA w :
                  IF /\ w.terms.compensable /\ w.writes \cap c.writes # {}
                     /\ w.id \notin {c.id, c.compensates}
                  THEN [w EXCEPT !.rewritten = TRUE] ELSE w)
      sent == [c EXCEPT !.phase = "running", !.sent = TRUE, !.deadline = deadline,
                        !.crossed = {}, !.seen = {}, !.left = {}, !.twin = 0, !.outdated = event.reason # "",
                        !.lifts = IF f.actsWithin = 0 THEN 0 ELSE s.now + f.actsWithin]
  IN EmitFor(Put(SetPrecedent(Overtake(marked, c), c), sent), c,
             event @@ [kind |-> "dispatched", deadline |-> deadline])

\* The terms of a call that is sent. One that Disown has reached stays so.
TermsOf(c, f) == [f.terms EXCEPT !.compensable = @ /\ (c.sent => c.terms.compensable)]

\* Its basis is the reads that it cites, and the absences that its recheck found.
SendOwn(s, c, f, found, verdict) ==
  LET writes == SelectSeq(f.needs, LAMBDA n : n.write)
      steps == IF f.terms.effect THEN Onward(s, c.origin.run, f.terms.steps) ELSE f.terms.steps
      expiries == {h.expires : h \in UNION {Basis(s, c, f, n) : n \in Range(f.needs)}}
  IN Send(CloseRequest(Charge(s, c, f), c, f),
          [c EXCEPT !.terms = [TermsOf(c, f) EXCEPT !.steps = steps], !.continues = 0,
                    !.writes = {n.record : n \in Range(writes)},
                    !.spent = Matched(s, c, f, writes), !.consent = ConsentOf(s, c, f),
                    !.basis = Versions(s, c, f) \o SelectSeq(found, Absent),
                    !.fresh = IF expiries = {} THEN 0 ELSE Min(expiries)],
          f, [related |-> 0, evidence |-> Matched(s, c, f, f.needs)] @@ verdict)

\* A call that was sent before has charges of its own.
SendContinuation(s, c, f, w, verdict) ==
  Send(Put(s, [w EXCEPT !.continued = TRUE]),
       [c EXCEPT !.terms = [TermsOf(c, f) EXCEPT !.steps = w.terms.steps, !.compensable = @ /\ w.terms.compensable],
                 !.continues = w.id, !.root = IF c.sent THEN @ ELSE Payer(w),
                 !.writes = w.writes, !.spent = <<>>, !.consent = w.consent,
                 !.basis = w.basis, !.fresh = w.fresh],
       f, [related |-> w.id] @@ verdict)

SendCompensation(s, c, f, first) ==
  Send(EmitFor(Keep(s, [first EXCEPT !.undo = "sent", !.undoCall = c.id]), c, [kind |-> "attempted"]),
       [c EXCEPT !.writes = first.writes], f, [related |-> first.id] @@ Pass)

\* `verdict` is Pass, or what shadow mode would have refused the call for.
Dispatch(s, c, f, found, verdict) ==
  IF c.compensates # 0 THEN SendCompensation(s, c, f, s.calls[c.compensates])
  ELSE IF Continued(s, c, f) # 0 THEN SendContinuation(s, c, f, s.calls[Continued(s, c, f)], verdict)
  ELSE SendOwn(s, c, f, found, verdict)

\* A call that was sent before keeps its terms and what it has seen.
Recheck(s, c, f) ==
  LET deadline == s.now + f.terms.ceiling
      d == IF c.sent THEN c ELSE [c EXCEPT !.terms = f.terms, !.crossed = {}, !.seen = {}]
  IN EmitFor(Put(s, [d EXCEPT !.phase = "checking", !.deadline = deadline]), c,
             [kind |-> "rechecking", deadline |-> deadline])

GiveUp(s, c) == Stop(s, c, "failed", [reason |-> c.awaits, related |-> c.request])

Hold(s, c, f, awaits) ==
  LET r == RequestFor(s, c, f)
      d == [c EXCEPT !.terms = f.terms, !.phase = "waiting", !.deadline = c.patience,
                     !.request = r.id, !.awaits = awaits]
      held == EmitFor(Put([CloseRequest(s, c, f) EXCEPT !.requests = @ \cup {r}], d), c,
                      [kind |-> "held", reason |-> awaits, related |-> r.id, role |-> f.approve,
                       deadline |-> c.patience, evidence |-> Matched(s, c, f, f.needs)])
  IN IF s.now < c.patience THEN held ELSE GiveUp(held, d)

\* A rejection or a changed destination closes the request, once it is told.
\* A duplicate shows that someone still waits for a result, which is then kept anew.
Refuse(s, c, f, verdict) ==
  IF c.compensates # 0 THEN Unsent(s, s.calls[c.compensates], verdict.reason)
  ELSE Stop(IF verdict.reason \in {"rejected", "destination_changed"} THEN CloseRequest(s, c, f)
            ELSE IF verdict.reason = "duplicate" /\ verdict.related \in Where(s, LAMBDA w : w.untold)
            THEN Keep(s, s.calls[verdict.related]) ELSE s,
            c, "failed", verdict)

Decide(s, c, f, found) ==
  LET verdict == Verdict(s, c, f, found)
  IN IF f.shadow /\ CheckOperators(s, c, f) # Pass THEN Refuse(s, c, f, CheckOperators(s, c, f))
     ELSE IF verdict.reason = "recheck" THEN Recheck(s, c, f)
     ELSE IF verdict = Pass \/ f.shadow THEN Dispatch(s, c, f, found, verdict)
     ELSE IF verdict.reason \in {"confirmation", "approval"} THEN Hold(s, c, f, verdict.reason)
     ELSE Refuse(s, c, f, verdict)

Attempt(s, cmd) ==
  LET c == [NewCall(cmd.call, cmd.origin, cmd.facts.terms) EXCEPT !.patience = s.now + cmd.facts.wait]
  IN Decide(EmitFor(s, c, [kind |-> "attempted"]), c, cmd.facts, <<>>)

\* One gate claims a requested compensation, as a new call. It has no shadow mode.
Claim(s, cmd) ==
  IF cmd.of \notin DOMAIN s.calls \/ s.calls[cmd.of].undo # "requested" THEN Deny(s, cmd, "no_request")
  ELSE Decide(s, [NewCall(cmd.call, cmd.origin, cmd.facts.terms) EXCEPT !.compensates = cmd.of],
              [cmd.facts EXCEPT !.shadow = FALSE], <<>>)

\* A call goes on after its recheck, after a person's answer, or, under a new
\* invocation, after its target asked for input. It stays the same call.
Proceed(s, c, cmd) ==
  LET seen == Observe(s, c, cmd.found)
      retry == [c EXCEPT !.origin.invocation = cmd.origin.invocation]
  IN IF c.phase \notin {"checking", "waiting", "paused"} THEN Deny(s, cmd, "wrong_phase")
     ELSE IF c.terms.fingerprint # cmd.facts.terms.fingerprint \/ c.compensates # 0
     THEN Deny(s, cmd, "bad_arguments")
     ELSE IF c.phase = "checking" THEN Decide(seen, seen.calls[c.id], cmd.facts, cmd.found)
     ELSE IF c.phase = "waiting" THEN Decide(s, c, cmd.facts, <<>>)
     ELSE Decide(EmitFor(Put(s, retry), retry, [kind |-> "attempted"]), retry, cmd.facts, <<>>)
=============================================================================
