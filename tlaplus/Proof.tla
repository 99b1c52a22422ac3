-------------------------------- MODULE Proof --------------------------------
(* The proof, for TLAPS, that Protocol keeps its promises. It assumes        *)
(* nothing about Record, Call or Fits. Each lemma shows that every step      *)
(* keeps one part of the inductive invariant Inv.                            *)
EXTENDS Protocol, TLAPS

Typed ==
  /\ version \in [Record -> Nat] /\ written \in [Record -> Nat] /\ known \in [Record -> Nat]
  /\ \A r \in Record : written[r] <= version[r] /\ known[r] <= version[r]
  /\ pending \subseteq Sighting /\ valid \subseteq Sighting /\ uses \subseteq Use

\* A write that can still change its records holds them.
Ordered ==
  /\ \A c \in open : c \notin ended
  /\ stopped \subseteq ended /\ LoggedBeforeSent /\ StoppedMeansStopped /\ LateIsNeverSuccess
  /\ \A c \in acting : ~Done(c) /\ c.writes # {} => c \in holding
  /\ holding \subseteq sent

Real(r, n) == \E x \in found : x.record = r /\ x.version = n
Grounded ==
  /\ \A x \in pending \cup valid : Real(x.record, x.version)
  /\ \A x \in valid : x.version > 0 /\ x.call \in ended
  /\ EvidenceBeforeWrite /\ RightRecord /\ SameRun

\* The call behind a spent handle has ended, so the handle cannot be issued again.
Spent ==
  /\ \A u \in uses : u.version > 0 /\ u.record \in u.by.writes => u.call \in ended /\ Cited(u) \notin valid
  /\ SingleUse

\* If a pending sighting is behind a write, that write still holds the record,
\* and its release will void the sighting.
Current(r, n) == n >= known[r] /\ n >= written[r]
Fresh ==
  /\ \A x \in valid : Current(x.record, x.version) /\ Free(x.record)
  /\ \A x \in pending : /\ x.version >= known[x.record]
                        /\ \/ x.version >= written[x.record]
                           \/ \E w \in holding : w # x.call /\ x.record \in w.writes

Exclusive == \A a, b \in holding \ marked : \A r \in a.writes : r \in b.writes => a.key = b.key

Backed ==
  \A c \in holding \ marked : \A r \in c.needs \cap c.writes :
    ~Done(c) => \E u \in uses : u.by.key = c.key /\ u.for = r /\ u.version >= written[r]

Counted == Within(charged) /\ \A c \in sent \ marked : c.limited /\ c \notin stopped => c.key \in charged

\* The gate remembers each call that has acted or may, until its caller has heard.
Remembered == AtMostOnce /\ \A c \in (took \cup acting) \ told : c.once => c \in owed

Inv ==
  /\ Typed /\ Ordered /\ Grounded /\ Spent /\ Fresh /\ Exclusive /\ Backed /\ Counted
  /\ Remembered /\ OnlyShadowMarks /\ RevokedRunsNothing

-----------------------------------------------------------------------------
(* Steps of three kinds, so that a lemma has few cases. *)

Outside ==
  \/ \E c \in Call, X \in SUBSET Sighting : Read(c, X) \/ Land(c, X)
  \/ \E r \in Record : Outsider(r)

Idles == UNCHANGED vars \/ \E c \in Call : Wait(c)

Sends(c, U) ==
  /\ Dispatch(c, U)
  /\ \/ marked' = marked /\ Supported(c, U) /\ \A r \in c.writes : Free(r)
     \/ marked' = marked /\ \E w \in holding \ marked : c.key = w.key /\ c.needs = w.needs /\ c.writes = w.writes
     \/ marked' = marked \cup {c}

Step == Outside \/ Idles \/ Conclude \/ \E c \in Call, U \in SUBSET Use : Sends(c, U)

LEMMA Steps == [Next]_vars => Step
  <1>1. {} \in SUBSET Use OBVIOUS
  <1> QED BY <1>1 DEF Next, Step, Outside, Idles, Sends, Send, Continue, Shadow

USE DEF vars, GateIsIdle, Read, Land, Outsider, Wait, Reveals, Leaves

LEMMA Sightings ==
  /\ \A x \in Sighting : x.record \in Record /\ x.version \in Nat
  /\ \A u \in Use : u.record \in Record /\ u.for \in Record /\ u.version \in Nat
  /\ \A u \in Use : Carried(u) \in Sighting
  /\ \A u \in Use : Carried(u).call = u.by /\ Carried(u).record = u.record /\ Carried(u).version = u.version
  /\ \A u \in Use : Cited(u).call = u.call /\ Cited(u).record = u.record /\ Cited(u).version = u.version
  BY DEF Sighting, Use, Carried, Cited, Seen

LEMMA KeepsTyped == ASSUME Typed, Step PROVE Typed'
  <1> USE DEF Typed, Hears
  <1>1. CASE Outside BY <1>1 DEF Outside
  <1>2. CASE Idles BY <1>2 DEF Idles
  <1>3. CASE Conclude BY <1>3 DEF Conclude, Releases, Issues, Issuable
  <1>4. ASSUME NEW c \in Call, NEW U \in SUBSET Use, Dispatch(c, U) PROVE Typed' BY <1>4, Sightings DEF Dispatch
  <1> QED BY <1>1, <1>2, <1>3, <1>4 DEF Step, Sends

LEMMA KeepsOrdered == ASSUME Ordered, Step PROVE Ordered'
  <1> USE DEF Ordered, LoggedBeforeSent, StoppedMeansStopped, LateIsNeverSuccess, Done, Hears
  <1>1. CASE Outside BY <1>1 DEF Outside
  <1>2. CASE Idles BY <1>2 DEF Idles
  <1>3. CASE Conclude
    BY <1>3 DEF Conclude, Releases, Releasable, Ends, Stoppable, Succeeds, ToldFinished, ToldStopped, ToldExecuted
  <1>4. ASSUME NEW c \in Call, NEW U \in SUBSET Use, Dispatch(c, U) PROVE Ordered' BY <1>4 DEF Dispatch
  <1> QED BY <1>1, <1>2, <1>3, <1>4 DEF Step, Sends

\* What is known of the evidence that a dispatch admits.
LEMMA Admitted ==
  ASSUME Grounded, NEW u \in Use, Admits(u)
  PROVE  /\ u.record = u.for /\ u.call.run = u.by.run /\ Real(u.record, u.version)
         /\ u.version > 0 \/ (u.call = u.by /\ u.for \in u.by.creates)
  BY Sightings DEF Grounded, EvidenceBeforeWrite, RightRecord, SameRun, Real, Admits, Usable, Undisturbed, OfRun, OfRecord

LEMMA KeepsGrounded == ASSUME Ordered, Grounded, Step PROVE Grounded'
  <1> USE DEF Grounded, EvidenceBeforeWrite, RightRecord, SameRun, Real, Hears
  <1>1. CASE Outside BY <1>1 DEF Outside
  <1>2. CASE Idles BY <1>2 DEF Idles
  <1>3. CASE Conclude BY <1>3 DEF Conclude, Releases, Issues, Issuable, Ends
  <1>4. ASSUME NEW c \in Call, NEW U \in SUBSET Use, Sends(c, U) PROVE Grounded'
    <2>1. \A u \in U : /\ u.by = c /\ u.record = u.for /\ u.call.run = u.by.run /\ Real(u.record, u.version)
                       /\ u.version > 0 \/ (u.call = u.by /\ u.for \in u.by.creates)
      BY <1>4, Admitted DEF Sends, Dispatch
    <2>2. \A x \in pending' \cup valid' : Real(x.record, x.version)' BY <1>4, <2>1, Sightings DEF Sends, Dispatch
    <2>3. \A d \in sent' \ marked' : \A r \in d.needs : \E u \in uses' : u.by.key = d.key /\ u.for = r
      <3> HIDE DEF Grounded
      <3>1. /\ holding \subseteq sent
            /\ \A d \in sent \ marked : \A r \in d.needs : \E u \in uses : u.by.key = d.key /\ u.for = r
        BY DEF Ordered, Grounded
      <3>2. sent' = sent \cup {c} /\ uses' = uses \cup U /\ \A u \in U : u.by = c BY <1>4 DEF Sends, Dispatch
      <3> QED BY <1>4, <3>1, <3>2 DEF Sends, Supported
    <2> QED BY <1>4, <2>1, <2>2, <2>3 DEF Sends, Dispatch
  <1> QED BY <1>1, <1>2, <1>3, <1>4 DEF Step

LEMMA KeepsSpent == ASSUME Typed, Ordered, Grounded, Spent, Step PROVE Spent'
  <1> USE DEF Spent, SingleUse
  <1>1. CASE Outside BY <1>1 DEF Outside
  <1>2. CASE Idles BY <1>2 DEF Idles
  <1>3. CASE Conclude
    <2>1. \A u \in uses : Cited(u).call = u.call BY Sightings DEF Typed
    <2> QED BY <1>3, <2>1 DEF Conclude, Issues, Ends, Ordered
  <1>4. ASSUME NEW c \in Call, NEW U \in SUBSET Use, Dispatch(c, U) PROVE Spent'
    <2>1. \A u \in U : u.by = c /\ (u.version > 0 => u \in uses \/ Cited(u) \in valid)
      BY <1>4 DEF Dispatch, Admits, Usable
    <2>2. \A u \in U : Cited(u).record = u.record /\ (Cited(u) \in valid => u.call \in ended)
      BY Sightings DEF Grounded
    <2>3. \A u, v \in uses \cup U : Cited(u) = Cited(v) => u.version = v.version BY Sightings DEF Typed
    <2>4. uses' = uses \cup U /\ ended' = ended /\ valid' \subseteq valid /\ Spends(c) BY <1>4 DEF Dispatch
    <2>5. \A u \in uses' : u.version > 0 /\ u.record \in u.by.writes => u.call \in ended' /\ Cited(u) \notin valid'
      BY <2>1, <2>2, <2>4 DEF Spends
    <2>6. ASSUME NEW u \in uses \cup U, NEW v \in uses \cup U, Cited(u) = Cited(v), u.version > 0,
                 u.record \in u.by.writes, v.record \in v.by.writes
          PROVE  u.by = v.by
      <3>1. v.version > 0 BY <2>3, <2>6
      <3>2. u \in uses \/ v \in uses => Cited(u) \notin valid BY <2>6, <3>1
      <3>3. (u \in uses /\ v \in uses) \/ (u.by = c /\ v.by = c) BY <2>1, <2>6, <3>1, <3>2
      <3> QED BY <2>6, <3>3
    <2> QED BY <2>4, <2>5, <2>6
  <1> QED BY <1>1, <1>2, <1>3, <1>4 DEF Step, Sends

LEMMA AdmittedIsCurrent ==
  ASSUME Typed, Grounded, Fresh, Hears, NEW u \in Use, Admits(u)
  PROVE  u.version >= known'[u.record] /\ u.version >= written[u.record]
  <1>1. u.record = u.for BY Admitted
  <1>2. Agrees(u) /\ Current(u.record, u.version)
    BY <1>1, Sightings DEF Admits, Usable, Undisturbed, Fresh, Free, Current
  <1> QED BY <1>2, Sightings DEF Agrees, Current, Hears, Typed

LEMMA KeepsFresh == ASSUME Typed, Ordered, Grounded, Fresh, Step PROVE Fresh'
  <1> USE DEF Fresh, Current, Free
  <1>0. \A x \in pending \cup valid : x.record \in Record /\ x.version \in Nat BY Sightings DEF Typed
  <1>1. ASSUME NEW c \in Call, NEW X \in SUBSET Sighting, Read(c, X) PROVE Fresh'
    <2>1. \A x \in X : Current(x.record, x.version) BY <1>1, Sightings DEF Typed
    <2> QED BY <1>1, <2>1
  <1>2. ASSUME NEW c \in Call, NEW X \in SUBSET Sighting, Land(c, X) PROVE Fresh'
    <2>1. \A r \in Record : version'[r] >= known'[r] /\ version'[r] >= written'[r] BY <1>2 DEF Typed
    <2>2. \A x \in X : Current(x.record, x.version)' BY <1>2, <2>1, Sightings
    <2>3. \A r \in Record : written'[r] = written[r] \/ (r \in c.writes /\ c \in holding) BY <1>2 DEF Ordered
    <2>4. /\ \A x \in pending' : x \in X \/ (x \in pending /\ x.call # c)
          /\ UNCHANGED <<known, holding, valid>>
      BY <1>2
    <2> QED BY <1>0, <2>2, <2>3, <2>4
  <1>3. ASSUME NEW r \in Record, Outsider(r) PROVE Fresh' BY <1>3
  <1>4. CASE Idles BY <1>4, <1>0 DEF Idles, Hears, Agrees
  <1>5. CASE Conclude
    <2>1. \A x \in pending' \cup valid' : x \in pending \cup valid BY <1>5 DEF Conclude, Releases, Issues, Issuable
    <2>2. \A x \in pending' \cup valid' : x.version >= known'[x.record] BY <1>5, <1>0, <2>1 DEF Conclude, Hears, Agrees
    <2>3. written' = written BY <1>5 DEF Conclude, Hears
    <2> QED BY <1>5, <2>2, <2>3 DEF Conclude, Releases, Issues, Issuable, Overlapped
  <1>6. ASSUME NEW c \in Call, NEW U \in SUBSET Use, Dispatch(c, U) PROVE Fresh'
    <2>1. \A u \in U : u.version >= known'[u.record] /\ u.version >= written[u.record]
      BY <1>6, AdmittedIsCurrent DEF Dispatch
    <2>2. \A x \in pending' \ pending : x.version >= known'[x.record] /\ x.version >= written[x.record]
      BY <1>6, <2>1, Sightings DEF Dispatch
    <2>3. \A x \in (pending' \cap pending) \cup valid' : x.version >= known'[x.record]
      BY <1>6, <1>0 DEF Dispatch, Hears, Agrees
    <2>4. written' = written /\ holding' = holding \cup {c} /\ valid' \subseteq valid /\ Spends(c)
      BY <1>6 DEF Dispatch, Hears
    <2> QED BY <2>2, <2>3, <2>4 DEF Spends
  <1> HIDE DEF Fresh, Read, Land, Outsider
  <1> QED BY <1>1, <1>2, <1>3, <1>4, <1>5, <1>6 DEF Step, Outside, Sends

LEMMA KeepsExclusive == ASSUME Exclusive, Step PROVE Exclusive'
  <1> USE DEF Exclusive
  <1>1. CASE Outside \/ Idles BY <1>1 DEF Outside, Idles
  <1>2. CASE Conclude BY <1>2 DEF Conclude, Releases
  <1>3. ASSUME NEW c \in Call, NEW U \in SUBSET Use, Sends(c, U) PROVE Exclusive'
    <2>1. holding' = holding \cup {c} /\ marked \subseteq marked' BY <1>3 DEF Sends, Dispatch
    <2>2. c \notin marked' => \A b \in holding \ marked : \A r \in c.writes : r \in b.writes => c.key = b.key
      BY <1>3 DEF Sends, Free
    <2> QED BY <2>1, <2>2
  <1> QED BY <1>1, <1>2, <1>3 DEF Step

LEMMA KeepsBacked == ASSUME Typed, Ordered, Grounded, Fresh, Exclusive, Backed, Step PROVE Backed'
  <1> USE DEF Backed, Done
  <1>1. ASSUME NEW c \in Call, NEW X \in SUBSET Sighting, Land(c, X) PROVE Backed'
    <2>1. \A r \in Record : written'[r] = written[r] \/ (r \in c.writes /\ c \in holding \ marked) BY <1>1 DEF Ordered
    <2>2. \A u \in uses : u.for \in Record BY Sightings DEF Typed
    <2>3. took' = took \cup {c} /\ UNCHANGED <<holding, marked, uses>> BY <1>1
    <2> QED BY <2>1, <2>2, <2>3 DEF Exclusive
  <1>2. CASE (\E c \in Call, X \in SUBSET Sighting : Read(c, X)) \/ \E r \in Record : Outsider(r) BY <1>2
  <1>3. CASE Idles BY <1>3 DEF Idles, Hears
  <1>4. CASE Conclude BY <1>4 DEF Conclude, Hears, Releases
  <1>5. ASSUME NEW c \in Call, NEW U \in SUBSET Use, Sends(c, U) PROVE Backed'
    <2>1. \A u \in U : u.by = c /\ u.version >= written[u.for]
      BY <1>5, Admitted, AdmittedIsCurrent DEF Sends, Dispatch
    <2> DEFINE Rests(d, r) == \E u \in uses' : u.by.key = d.key /\ u.for = r /\ u.version >= written[r]
    <2>2. uses' = uses \cup U /\ holding' = holding \cup {c} /\ marked \subseteq marked' /\ UNCHANGED <<written, took>>
      BY <1>5 DEF Sends, Dispatch, Hears
    <2>3. \A d \in holding \ marked : \A r \in d.needs \cap d.writes : ~Done(d) => Rests(d, r) BY <2>2
    <2>4. ASSUME c \notin marked', ~Done(c), NEW r \in c.needs \cap c.writes PROVE Rests(c, r)
      <3>1. CASE Supported(c, U) BY <2>1, <2>2, <3>1 DEF Supported
      <3>2. ASSUME NEW w \in holding \ marked, c.key = w.key, c.needs = w.needs, c.writes = w.writes PROVE Rests(c, r)
        BY <2>3, <2>4, <3>2
      <3> QED BY <1>5, <2>4, <3>1, <3>2, Zenon DEF Sends
    <2>5. \A d \in holding' \ marked' : \A r \in d.needs \cap d.writes : ~Done(d) => Rests(d, r)
      <3> HIDE DEF Rests, Done, Backed
      <3> QED BY <2>2, <2>3, <2>4
    <2>6. written' = written /\ took' = took BY <2>2
    <2> QED BY <2>5, <2>6
  <1> HIDE DEF Backed, Read, Land, Outsider
  <1> QED BY <1>1, <1>2, <1>3, <1>4, <1>5 DEF Step, Outside

LEMMA Fewer == ASSUME NEW S, NEW T, S \subseteq T, Within(T) PROVE Within(S)
  BY Zenon DEF Within

LEMMA KeepsCounted == ASSUME Counted, Step PROVE Counted'
  <1> USE DEF Counted
  <1>1. CASE Outside \/ Idles BY <1>1 DEF Outside, Idles
  <1>2. CASE Conclude
    <2>1. Within(charged') BY <1>2, Fewer DEF Conclude, Recounts
    <2> QED BY <1>2, <2>1 DEF Conclude, Recounts, Counts, Ends
  <1>3. ASSUME NEW c \in Call, NEW U \in SUBSET Use, Sends(c, U) PROVE Counted'
    BY <1>3 DEF Sends, Dispatch, Affordable
  <1> QED BY <1>1, <1>2, <1>3 DEF Step

\* These two rest on guards that Sends leaves out.
Guarded(c) == (marked' = marked /\ Alone(c)) \/ (marked' = marked \cup {c} /\ Waives(c))
GuardedStep == Outside \/ Idles \/ Conclude \/ \E c \in Call, U \in SUBSET Use : Dispatch(c, U) /\ Guarded(c)

LEMMA GuardedSteps == [Next]_vars => GuardedStep
  <1>1. {} \in SUBSET Use OBVIOUS
  <1> HIDE DEF Read, Land, Outsider, Wait
  <1> QED BY <1>1 DEF Next, GuardedStep, Outside, Idles, Guarded, Send, Continue, Shadow

LEMMA KeepsRemembered == ASSUME Remembered, GuardedStep PROVE Remembered'
  <1> USE DEF Remembered, AtMostOnce, Hears
  <1>1. CASE Outside \/ Idles BY <1>1 DEF Outside, Idles
  <1>2. CASE Conclude BY <1>2 DEF Conclude, Tells, ToldStopped
  <1>3. ASSUME NEW c \in Call, NEW U \in SUBSET Use, Dispatch(c, U), Guarded(c) PROVE Remembered'
    <2>1. /\ acting' \subseteq acting \cup {c} /\ took' = took /\ told' = told
          /\ owed \subseteq owed' /\ (c.once => c \in owed')
      BY <1>3 DEF Dispatch
    <2> QED BY <1>3, <2>1 DEF Guarded, Alone
  <1> QED BY <1>1, <1>2, <1>3 DEF GuardedStep

LEMMA KeepsMarks == ASSUME OnlyShadowMarks, GuardedStep PROVE OnlyShadowMarks'
  <1> USE DEF OnlyShadowMarks
  <1>1. CASE Outside \/ Idles \/ Conclude BY <1>1 DEF Outside, Idles, Conclude
  <1>2. ASSUME NEW c \in Call, Guarded(c) PROVE OnlyShadowMarks' BY <1>2 DEF Guarded, Waives
  <1> QED BY <1>1, <1>2 DEF GuardedStep

LEMMA KeepsRevoked == ASSUME RevokedRunsNothing, Step PROVE RevokedRunsNothing'
  <1> USE DEF RevokedRunsNothing, Barred
  <1>1. CASE Outside \/ Idles BY <1>1 DEF Outside, Idles
  <1>2. CASE Conclude BY <1>2 DEF Conclude, Ends, Revokes, Dependant
  <1>3. ASSUME NEW c \in Call, NEW U \in SUBSET Use, Dispatch(c, U) PROVE RevokedRunsNothing' BY <1>3 DEF Dispatch
  <1> QED BY <1>1, <1>2, <1>3 DEF Step, Sends

-----------------------------------------------------------------------------
Promises ==
  /\ EvidenceBeforeWrite /\ RightRecord /\ SameRun /\ SingleUse /\ NoStaleWrite /\ WithinLimits
  /\ RevokedRunsNothing /\ StoppedMeansStopped /\ LateIsNeverSuccess /\ LoggedBeforeSent
  /\ AtMostOnce /\ OnlyShadowMarks

LEMMA Starts == Init => Inv
  <1>1. Within({}) BY Zenon DEF Within
  <1> QED BY <1>1 DEF Init, Inv, Typed, Ordered, Grounded, Spent, Fresh, Exclusive, Backed, Counted,
    EvidenceBeforeWrite, RightRecord, SameRun, SingleUse, RevokedRunsNothing, StoppedMeansStopped,
    LateIsNeverSuccess, LoggedBeforeSent, Remembered, AtMostOnce, OnlyShadowMarks

LEMMA Keeps == Inv /\ [Next]_vars => Inv'
  <1> HIDE DEF vars
  <1> QED BY Steps, KeepsTyped, KeepsOrdered, KeepsGrounded, KeepsSpent, KeepsFresh, KeepsExclusive,
    KeepsBacked, KeepsCounted, KeepsRevoked, GuardedSteps, KeepsRemembered, KeepsMarks DEF Inv

LEMMA Implies == Inv => Promises
  <1> SUFFICES ASSUME Inv PROVE Promises OBVIOUS
  <1> DEFINE Exposed == {c.key : c \in {d \in (took \cup acting) \ marked : d.limited}}
  <1>1. Exposed \subseteq charged BY DEF Inv, Counted, Ordered, LoggedBeforeSent, StoppedMeansStopped
  <1>2. Within(Exposed)
    <2> HIDE DEF Exposed
    <2> QED BY <1>1, Fewer DEF Inv, Counted
  <1>3. WithinLimits BY <1>2, Zenon DEF WithinLimits
  <1>4. NoStaleWrite BY DEF Inv, NoStaleWrite, Backed, Ordered
  <1> QED BY <1>3, <1>4 DEF Inv, Promises, Ordered, Grounded, Spent, Remembered

LEMMA EachStep == Inv /\ [Next]_vars => [NoStaleDispatch /\ OutcomeIsFinal]_vars
  <1> SUFFICES ASSUME Inv, Step PROVE NoStaleDispatch /\ OutcomeIsFinal BY Steps
  <1> USE DEF NoStaleDispatch, OutcomeIsFinal
  <1>1. CASE Outside \/ Idles BY <1>1 DEF Outside, Idles
  <1>2. CASE Conclude BY <1>2 DEF Conclude, Ends, Succeeds, Inv, Ordered
  <1>3. ASSUME NEW c \in Call, NEW U \in SUBSET Use, Dispatch(c, U) PROVE NoStaleDispatch /\ OutcomeIsFinal
    BY <1>3, AdmittedIsCurrent DEF Dispatch, Inv
  <1> QED BY <1>1, <1>2, <1>3 DEF Step, Sends

HIDE DEF vars

THEOREM Safety == Spec => []Promises /\ [][NoStaleDispatch /\ OutcomeIsFinal]_vars
  BY Starts, Keeps, Implies, EachStep, PTL DEF Spec
=============================================================================
