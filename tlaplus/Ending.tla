------------------------------- MODULE Ending -------------------------------
(* A call's end: its outcome, what is known of its target, late answers and  *)
(* settlement.                                                               *)
EXTENDS Consent

TargetOf(reply) == IF reply \in {"executed", "stopped"} THEN reply ELSE "unknown"

\* An ended call is remembered while it can still be answered, settled or compensated,
\* and until its caller has been told how it ended.
Matters(c) ==
  \/ ~c.answered \/ c.contradicted \/ c.untold
  \/ c.terms.effect /\ c.target = "unknown"
  \/ c.terms.compensable /\ c.target = "executed"

Keep(s, c) ==
  IF Matters(c) THEN Put(s, [c EXCEPT !.deadline = s.now + c.terms.keep]) ELSE Drop(s, {c.id})

ResultOf(c) ==
  IF c.target = "executed" THEN "acknowledged"
  ELSE IF c.answered \/ c.target = "stopped" THEN "refused" ELSE "unanswered"

\* News of compensation c goes to the call that it compensates. That call can be
\* compensated again only if c is known to have stopped. Once it is undone, its
\* result is no answer to an identical call.
Report(s, c) ==
  LET first == s.calls[c.compensates]
      undo == IF c.target = "executed" THEN "acknowledged"
              ELSE IF c.target = "stopped" /\ first.undo = "sent" /\ first.undoCall = c.id THEN ""
              ELSE first.undo
      reported == [first EXCEPT !.undo = undo, !.untold = @ /\ c.target # "executed"]
  IN IF c.compensates = 0 THEN s
     ELSE EmitFor(IF c.compensates \in DOMAIN s.calls THEN Put(s, reported) ELSE s,
                  c, [kind |-> "compensation", related |-> c.compensates,
                      result |-> ResultOf(c), target |-> c.target])

\* A call and its continuations have one effect between them. So only the first
\* of them that is known to have executed can be compensated.
Repeated(c) == c.continued \/ c.continues # 0
Disown(s, c) ==
  Update(s, LAMBDA w : IF /\ Repeated(w) /\ w.target # "executed"
                          /\ w.origin.principal = c.origin.principal
                          /\ w.terms.fingerprint = c.terms.fingerprint
                       THEN [w EXCEPT !.terms.compensable = FALSE] ELSE w)

\* Replaces call `old` by its ended form `new`, and draws the consequences.
Conclude(s, old, new, event) ==
  LET freed == IF Holding(old) /\ ~Holding(new) THEN Cross(s, old) ELSE s
      kept == Keep(freed, new)
      owned == IF Repeated(new) /\ new.target = "executed" THEN Disown(kept, new) ELSE kept
      counted == ReviewPrecedent(StartWindows(Recount(owned, new), new), new)
  IN Report(EmitFor(counted, new, event @@ [target |-> new.target]), new)

Lift(s, id) ==
  LET c == s.calls[id]
  IN IF id \in DOMAIN s.calls /\ Blocks(c) /\ c.lifts # 0 /\ s.now >= c.lifts
     THEN EmitFor(StartWindows(Keep(Cross(s, c), [c EXCEPT !.lifted = TRUE]), c), c, [kind |-> "lifted"])
     ELSE s

End(s, c, outcome, target, answered, event) ==
  Lift(Conclude(s, c, [c EXCEPT !.phase = "ended", !.outcome = outcome, !.target = target,
                                !.answered = answered, !.crossed = {}, !.seen = {}],
                event @@ [kind |-> "ended", outcome |-> outcome]), c.id)

\* Ends a call that the target has not concluded. If it was never sent that is
\* a refusal. If it is paused its target has answered, so it is not in doubt.
Stop(s, c, outcome, why) ==
  IF c.sent THEN End(s, c, outcome, "unknown", c.phase # "running", why)
  ELSE EmitFor(Drop(s, {c.id}), c,
               why @@ [kind |-> "refused", outcome |-> "refused", target |-> "not_sent"])

Learn(s, old, new, event) ==
  LET t == Conclude(s, old, new, event @@ [kind |-> "settled"])
  IN IF new.terms.effect /\ new.target = "executed" /\ old.target # "executed"
     THEN TakeStep(t, new) ELSE t

\* The same principal's identical calls that are in doubt.
SameInDoubt(s, c, fingerprint) ==
  Where(s, LAMBDA w : /\ Blocks(w) /\ w.origin.principal = c.origin.principal
                      /\ w.terms.fingerprint = fingerprint)

\* The target drops duplicates, so a continuation that executed settles its originals.
SettleOriginals(s, c) ==
  ForEach(s, IF c.continues = 0 THEN {} ELSE SameInDoubt(s, c, c.terms.fingerprint),
          LAMBDA t, id : Learn(t, t.calls[id],
                               [t.calls[id] EXCEPT !.target = "executed", !.answered = TRUE,
                                                   !.terms.compensable = FALSE],
                               [related |-> c.id]))

\* What an answer shows. A declined write left its records as it cited them. Any
\* other error can show only that a record is absent.
Shown(c, cmd) ==
  IF cmd.reply = "executed" THEN cmd.found
  ELSE IF cmd.reply = "stopped" /\ c.terms.effect THEN Map(c.spent, LAMBDA e : e.sighting)
  ELSE SelectSeq(cmd.found, Absent)

\* The handles that a declined write gives back expire with the reads behind them.
Expiry(s, c, cmd) ==
  IF cmd.reply = "stopped" /\ c.terms.effect /\ c.fresh # 0 THEN c.fresh ELSE s.now + c.terms.handleTTL

\* `unheard` says that the answer has yet to reach the caller. If nothing happened,
\* or the call is in doubt, there is no result to keep for an identical call.
Finish(s, id, cmd) ==
  LET shown == Shown(s.calls[id], cmd)
      seen == Observe(s, s.calls[id], shown)
      c == [seen.calls[id] EXCEPT
              !.untold = s.calls[id].terms.once /\ cmd.unheard /\ cmd.reply \notin {"stopped", "doubt"}]
      expires == Expiry(s, c, cmd)
      good == SelectSeq(Attested(c, shown), LAMBDA e : Undisturbed(seen, c, e.sighting))
      void == SelectSeq(Attested(c, shown), LAMBDA e : ~Undisturbed(seen, c, e.sighting))
      executed == cmd.reply = "executed"
      ended == End(Issue(Issue(seen, c, good, "valid", expires), c, void, "stale", expires), c,
                   IF executed THEN "executed" ELSE "failed", TargetOf(cmd.reply),
                   cmd.reply # "doubt", [evidence |-> good, withheld |-> void])
      stepped == IF executed /\ (c.terms.effect \/ ~cmd.empty) THEN TakeStep(ended, c) ELSE ended
  IN Tally(IF executed THEN SettleOriginals(stepped, c) ELSE stepped, c, cmd)

\* The target asked for input. It has answered, so the call holds no record.
Pause(s, c) ==
  LET deadline == s.now + c.terms.handleTTL
  IN EmitFor(Put(Cross(s, c), [c EXCEPT !.phase = "paused", !.deadline = deadline]), c,
             [kind |-> "paused", deadline |-> deadline])

\* A late answer settles the target and leaves the outcome alone. If an operator
\* had said something else, what was read since cannot be trusted.
Late(s, c, cmd) ==
  LET said == TargetOf(cmd.reply)
      differs == c.target # "unknown" /\ said # c.target
      contradicts == differs /\ said # "unknown"
      target == IF said = "unknown" THEN c.target ELSE said
      knows == c.target = "executed" /\ ~c.untold  \* the caller has been told of the settlement
  IN Learn(IF differs THEN Cross(OutdateRecords(VoidRecords(s, c.writes), c.writes), c) ELSE s, c,
           [c EXCEPT !.answered = TRUE, !.contradicted = contradicts, !.target = target,
                     !.untold = c.terms.once /\ cmd.unheard /\ target # "stopped" /\ ~knows],
           [contradicts |-> contradicts])

Answer(s, c, cmd) ==
  IF c.phase = "running"
  THEN IF cmd.reply = "input" THEN Pause(s, c) ELSE Finish(s, c.id, cmd)
  ELSE IF c.phase = "ended" /\ ~c.answered /\ cmd.reply # "doubt" THEN Late(s, c, cmd)
  ELSE Deny(s, cmd, "wrong_phase")

Settle(s, c, cmd) ==
  IF cmd.target \notin {"executed", "stopped"} THEN Deny(s, cmd, "bad_arguments")
  ELSE IF c.target # "unknown" THEN Deny(s, cmd, "wrong_phase")
  ELSE Learn(s, c, [c EXCEPT !.target = cmd.target, !.untold = c.terms.once /\ cmd.target = "executed"],
             [by |-> cmd.by])

\* The call's result has reached its caller. An identical call is from now on a new one.
Tell(s, c, cmd) ==
  IF ~c.untold THEN Deny(s, cmd, "wrong_phase")
  ELSE EmitFor(Keep(s, [c EXCEPT !.untold = FALSE]), c, [kind |-> "told"])

\* A person has seen that a late answer contradicts a settlement. Only the mark goes.
Acknowledge(s, c, cmd) ==
  IF ~c.contradicted THEN Deny(s, cmd, "wrong_phase")
  ELSE EmitFor(Put(s, [c EXCEPT !.contradicted = FALSE]), c, [kind |-> "acknowledged", by |-> cmd.by])
=============================================================================
