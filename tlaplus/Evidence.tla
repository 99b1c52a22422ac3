------------------------------ MODULE Evidence ------------------------------
(* Handles: how reads issue them, what voids them, and when they admit a     *)
(* call. `c` is the call being decided and `f` its facts.                    *)
EXTENDS Vocabulary

Absent(x) == x.version.value = ""

\* Digests from different tools prove nothing about each other.
Disagree(x, y) ==
  /\ x.record = y.record
  /\ x.version.value # y.version.value
  /\ x.version.source = y.version.source \/ Absent(x) \/ Absent(y)

Void(s, P(_)) ==
  [s EXCEPT !.handles = {IF h.status = "valid" /\ P(h.evidence.sighting)
                         THEN [h EXCEPT !.status = "stale"] ELSE h : h \in @}]

VoidRecords(s, records) == Void(s, LAMBDA x : x.record \in records)

\* A call that may still act rests on its basis. Once that is out of date, no repeat may go on it.
Outdate(s, P(_)) ==
  Update(s, LAMBDA w : IF Holding(w) /\ \E x \in Range(w.basis) : P(x)
                       THEN [w EXCEPT !.outdated = TRUE] ELSE w)

OutdateRecords(s, records) == Outdate(s, LAMBDA x : x.record \in records)

\* Write w lets go of its records: every other call that is out overlapped it.
Cross(s, w) ==
  Update(s, LAMBDA c : IF Live(c) /\ c.id # w.id
                       THEN [c EXCEPT !.crossed = @ \cup w.writes] ELSE c)

Holders(s, c, record) ==
  Where(s, LAMBDA w : w.id # c.id /\ Holding(w) /\ record \in w.writes)

\* No write overlapped sighting x of call c, and no read disagreed with it.
Undisturbed(s, c, x) ==
  /\ Must(x.record \notin c.crossed)
  /\ Must(Holders(s, c, x.record) = {})
  /\ Must(~\E y \in c.seen : Disagree(x, y))

\* A write that can be compensated collects what is read of its records. If two
\* such sightings disagree, the record has changed since. Reader c may have
\* overlapped the write, and then its sighting of the write's basis is no news.
Notice(s, c, found) ==
  LET Overlapped(record) == record \in c.crossed \/ Holders(s, c, record) # {}
      Left(w) == w.left \cup {x \in Range(found) : /\ x.record \in w.writes
                                                  /\ ~(x \in Range(w.basis) /\ Overlapped(x.record))}
  IN Update(s, LAMBDA w : IF ~w.terms.compensable \/ w.rewritten THEN w
                          ELSE IF \E x, y \in Left(w) : Disagree(x, y)
                          THEN [w EXCEPT !.rewritten = TRUE, !.left = {}]
                          ELSE [w EXCEPT !.left = Left(w)])

\* What reader c found voids the handles and the bases that disagree. Every call
\* that is out, the reader too, takes note of it.
Observe(s, c, found) ==
  LET Refuted(x) == \E y \in Range(found) : Disagree(x, y)
  IN IF found = <<>> THEN s
     ELSE Update(Outdate(Void(Notice(s, c, found), Refuted), Refuted),
                 LAMBDA w : IF Live(w) THEN [w EXCEPT !.seen = @ \cup Range(found)] ELSE w)

\* What an answer attests: one handle for each record that it found.
Attested(c, found) ==
  SelectSeq([i \in 1..Len(found) |-> [handle |-> [call |-> c.id, index |-> i],
                                      sighting |-> found[i]]],
            LAMBDA e : ~Absent(e.sighting))

Issue(s, c, evidence, status, expires) ==
  [s EXCEPT !.handles = @ \cup
     {[evidence |-> e, run |-> c.origin.run, status |-> status,
       expires |-> expires, forget |-> s.now + 2 * c.terms.handleTTL,
       reported |-> c.terms.reported]
      : e \in Range(evidence)}]

-----------------------------------------------------------------------------
Offered(s, f) == {h \in s.handles : h.evidence.handle \in Range(f.offered)}
OfRun(h, c) == h.run = c.origin.run
OfRecord(h, need) == h.evidence.sighting.record = need.record

Candidates(s, c, f, need) ==
  {h \in IF f.receipts THEN s.handles ELSE Offered(s, f) : Must(OfRun(h, c)) /\ Must(OfRecord(h, need))}

\* A call that its target paused may go on with the handles that it spent.
Usable(s, c, h) ==
  /\ Must(s.now < h.expires)
  /\ \/ Must(h.status = "valid")
     \/ h.evidence \in Range(c.spent) /\ Must(Undisturbed(s, c, h.evidence.sighting))

\* What a caller reported is no evidence for a call that the gate sends.
OnlyReported(f, h) == h.reported /\ ~f.terms.reported

\* The handle that the facts were evaluated on, if it still admits the call.
Basis(s, c, f, need) ==
  {h \in Candidates(s, c, f, need) : h.evidence.handle = need.from /\ Usable(s, c, h)
                                     /\ Must(~OnlyReported(f, h))}

Matched(s, c, f, needs) ==
  Map(SelectSeq(needs, LAMBDA n : Basis(s, c, f, n) # {}),
      LAMBDA n : (CHOOSE h \in Basis(s, c, f, n) : TRUE).evidence)

\* Why a need has no basis.
Lack(s, c, f, need) ==
  LET mine == Candidates(s, c, f, need)
      offered == Offered(s, f)
  IN IF \E h \in mine : OnlyReported(f, h) THEN "reported"
     ELSE IF \E h \in mine : h.status = "spent" THEN "spent"
     ELSE IF \E h \in mine : h.status = "stale" \/ s.now < h.expires THEN "stale"
     ELSE IF mine # {} THEN "expired"
     ELSE IF f.receipts THEN "missing_evidence"
     ELSE IF f.forged THEN "unknown_handle"
     ELSE IF \E h \in offered : ~OfRun(h, c) THEN "other_run"
     ELSE IF Range(f.offered) # {h.evidence.handle : h \in offered}
     THEN IF f.unexpired THEN "run_closed" ELSE "expired"
     ELSE IF offered # {} THEN "wrong_record"
     ELSE "missing_evidence"

HeldBy(s, holders) == IF Live(s.calls[Min(holders)]) THEN "record_busy" ELSE "record_in_doubt"

\* One write at a time on a record, and none while one is in doubt.
CheckFree(s, c, record) ==
  LET holders == Holders(s, c, record)
  IN About(record, Blaming(holders, Unless(holders # {}, HeldBy(s, holders))))

Rechecked(c) == c.phase = "checking"

\* `found` is what the recheck saw. A recheck that failed saw nothing.
CheckNeed(s, c, f, found, need) ==
  LET basis == Basis(s, c, f, need)
      based == Unless(basis = {}, Lack(s, c, f, need))
      saw == SelectSeq(found, LAMBDA x : x.record = need.record)
      creates == need.mayCreate /\ Absent(saw[1])
  IN About(need.record,
           IF ~need.recheck THEN based
           ELSE IF ~Rechecked(c) THEN IF need.mayCreate THEN Pass ELSE based
           ELSE IF saw = <<>> THEN Unless(TRUE, "recheck_failed")
           ELSE    (IF creates THEN Pass ELSE based)
                ++ Unless(~creates /\ \E h \in basis : h.evidence.sighting # saw[1], "recheck_failed")
                ++ Unless(~Undisturbed(s, c, saw[1]), "recheck_failed"))

\* "recheck" is no refusal: the gate reads again, then runs every check anew.
\* A need that may be created has to be looked up before anything is said of it.
CheckEvidence(s, c, f, found) ==
     FirstOf(f.needs, LAMBDA n : CheckFree(s, c, n.record))
  ++ FirstOf(f.needs, LAMBDA n : CheckNeed(s, c, f, found, n))
  ++ Unless(~Rechecked(c) /\ \E n \in Range(f.needs) : Basis(s, c, f, n) = {}, "recheck")

\* A dispatch spends the handles that it cites and voids the records' others.
Spend(s, spent, records) ==
  VoidRecords([s EXCEPT !.handles = {IF h.evidence \in Range(spent)
                                     THEN [h EXCEPT !.status = "spent"] ELSE h : h \in @}],
              records)
=============================================================================
