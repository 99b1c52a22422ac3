--------------------------- MODULE Compensation ---------------------------
(* An operator asks for a call to be made up for. A gate then claims that, and *)
(* Admission decides it like any other call.                                  *)
EXTENDS Repeats

\* Why c's records cannot take its compensation now; "" if they can.
Obstacle(s, c, force) ==
  LET holders == Where(s, LAMBDA w : Holding(w) /\ w.writes \cap c.writes # {})
  IN (Unless(holders # {}, HeldBy(s, holders)) ++ Unless(c.rewritten /\ ~force, "rewritten")).reason

Compensate(s, c, cmd) ==
  LET why ==    Unless(~c.terms.compensable, "not_compensable")
             ++ Unless(c.target # "executed", "not_compensable")
             ++ Unless(c.undo # "", "compensated")
             ++ Fail(Obstacle(s, c, cmd.force))
  IN IF why # Pass THEN Deny(s, cmd, why.reason)
     ELSE EmitFor(Put(s, [c EXCEPT !.undo = "requested", !.undoBy = cmd.by, !.forced = cmd.force,
                                   !.patience = s.now + cmd.wait]),
                  c, [kind |-> "compensation", related |-> c.id, result |-> "requested", by |-> cmd.by])

\* Time has passed since the request, so its conditions are checked again.
CheckCompensation(s, c, f) ==
  LET first == s.calls[c.compensates]
  IN    CheckFault(f)
     ++ Fail(Obstacle(s, first, first.forced))
     ++ Unless(first.target # "executed", "not_compensable")

Unsent(s, c, reason) ==
  EmitFor(Keep(s, [c EXCEPT !.undo = ""]), c,
          [kind |-> "compensation", related |-> c.id, result |-> "unsent", reason |-> reason])
=============================================================================
