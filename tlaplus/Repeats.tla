------------------------------ MODULE Repeats ------------------------------
(* Identical calls. One that comes while the first runs, or before its caller *)
(* has heard how it ended, is a duplicate. One that comes while the first is  *)
(* in doubt is refused, or continues it if the target drops duplicates.       *)
EXTENDS Ending

\* The other calls of the same principal, for the same person, with the same tool and arguments.
Twins(s, c) ==
  Where(s, LAMBDA w : /\ w.id # c.id /\ w.terms.fingerprint = c.terms.fingerprint
                      /\ w.origin.principal = c.origin.principal /\ w.origin.person = c.origin.person)

\* The runtime answers a duplicate with the result of the related call.
CheckDuplicate(s, c, f) ==
  LET running == {id \in Twins(s, c) : s.calls[id].phase = "running"}
      untold == {id \in Twins(s, c) : s.calls[id].untold}
  IN IF ~f.terms.once THEN Pass
     ELSE    Blaming({c.twin}, Unless(c.twin # 0, "duplicate"))
          ++ Blaming(running, Unless(running # {}, "duplicate"))
          ++ Blaming(untold, Unless(untold # {}, "duplicate"))

\* The twins that wait or recheck when c is sent were made before its answer, however late they go on.
Overtake(s, c) ==
  LET twins == Twins(s, c)
  IN IF ~c.terms.once THEN s
     ELSE Update(s, LAMBDA w : IF w.id \in twins /\ w.phase \in {"waiting", "checking"} /\ w.twin = 0
                               THEN [w EXCEPT !.twin = c.id] ELSE w)

CheckRepeat(s, c, f) ==
  LET originals == SameInDoubt(s, c, f.terms.fingerprint)
  IN Blaming(originals, Unless(originals # {}, "record_in_doubt"))

\* The call in doubt that c continues; 0 if none. It needs a target that drops
\* duplicates, consent that still stands, and the same run if it has a step.
Continued(s, c, f) ==
  LET originals == SameInDoubt(s, c, f.terms.fingerprint)
      w == s.calls[Min(originals)]
  IN IF /\ Must(f.idempotent) /\ f.terms.effect /\ originals # {}
        /\ Must(w.origin.person = c.origin.person) /\ Must(Wanting(s, c, f, w.consent) = Pass)
        /\ Must(w.terms.steps = <<>> \/ w.origin.run = c.origin.run)
     THEN w.id ELSE 0

\* A continuation goes on the reads of call w, for as long as those hold. The
\* gate cannot tell w's own change from an outsider's, so after either the
\* continuation waits for a settlement.
CheckBasis(s, c, f, found, w) ==
  LET busy == Where(s, LAMBDA x : x.phase = "running" /\ x.writes \cap w.writes # {})
      Saw(need) == SelectSeq(found, LAMBDA x : x.record = need.record)
      Held(need) ==
        IF ~need.recheck \/ ~Rechecked(c) THEN Pass
        ELSE About(need.record, Unless(Saw(need) = <<>> \/ Saw(need)[1] \notin Range(w.basis), "recheck_failed"))
  IN    Blaming(busy, Unless(busy # {}, "record_busy"))
     ++ Blaming({w.id},    Unless(w.outdated, "record_in_doubt")
                        ++ Unless(w.fresh # 0 /\ s.now >= w.fresh, "record_in_doubt")
                        ++ Unless(\E n \in Range(f.needs) : \A x \in Range(w.basis) : x.record # n.record,
                                  "record_in_doubt"))
     ++ FirstOf(f.needs, Held)
=============================================================================
