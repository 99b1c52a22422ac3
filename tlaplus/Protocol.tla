------------------------------ MODULE Protocol ------------------------------
(* The gate's protocol without its detail, for any number of principals,     *)
(* runs, records and calls. Proof.tla proves the promises at the end of this *)
(* file, and Refinement.tla has TLC check that the detailed specification    *)
(* takes only these steps.                                                   *)
(*                                                                           *)
(* The rules say what the gate must not do. It may always refuse a call, end *)
(* one or drop a handle, so masks, approvals and expiry need no mention.     *)
(* What is assumed of the world is marked ASSUMED.                           *)
EXTENDS Naturals

CONSTANTS
  Record,
  Call,    \* A call c has these fields:
           \*   run
           \*   needs    the records that it rests on
           \*   writes   the records that it changes; a compensation needs none of them
           \*   creates  the records that it may create
           \*   grants   the pairs of principal and role, of which it needs one, if any
           \*   key      calls with one key are one to the target (ASSUMED: `idempotent`)
           \*   effect   whether it is a write
           \*   limited  whether it counts towards a limit that has no window
           \*   shadow   whether it is made in shadow mode
           \*   once     whether it is an effect that a retry must not repeat
           \*   wish     what identical calls have in common: caller, person, tool and arguments
  Fits(_)  \* whether the calls with these keys, together, pass no limit

VARIABLES
  \* What really happened.
  version,    \* each record's version at the target; 0 if it does not exist
  written,    \* the last version that a write through the gate made
  known,      \* the newest version that an answer has shown the gate
  found,      \* every sighting that a target has made
  acting,     \* the calls that a target may still act on
  took,       \* the calls that had their effect
  told,       \* the calls whose callers have heard how they ended
  \* What the gate holds.
  open,       \* the calls that wait, recheck, run or are paused
  holding,    \* the calls that hold their records: running, or in doubt
  pending,    \* the sightings of open calls that nothing has disturbed
  valid,      \* the sightings for which there is a valid handle
  charged,    \* the keys that count towards limits
  owed,       \* the calls that run or are in doubt, or whose results it keeps for their callers
  revoked,    \* the grants that an operator has revoked
  spared,     \* the calls that an operator let finish
  \* What the ledger says.
  sent,       \* the calls that were dispatched
  marked,     \* those that only shadow mode let through
  uses,       \* the evidence on which they were dispatched
  ended,      \* the calls that have an outcome
  succeeded,  \* those whose outcome is `executed`
  stopped     \* those whose target is `stopped` or `not_sent`

vars == <<version, written, known, found, acting, took, told, open, holding, pending, valid,
          charged, owed, revoked, spared, sent, marked, uses, ended, succeeded, stopped>>

\* A call saw a record at a version. A handle names a sighting.
Sighting == [call : Call, record : Record, version : Nat]
Seen(c, r, n) == [call |-> c, record |-> r, version |-> n]
\* Call `by` cites a sighting as its evidence for record `for`.
Use == [by : Call, for : Record, call : Call, record : Record, version : Nat]
Cited(u) == Seen(u.call, u.record, u.version)
Carried(u) == Seen(u.by, u.record, u.version)

Done(c) == \E d \in took : d.key = c.key
Barred(c) == c.grants # {} /\ c.grants \subseteq revoked
Within(keys) == \A some \in SUBSET keys : some = {} \/ Fits(some)

Init ==
  /\ version \in [Record -> Nat] /\ written = [r \in Record |-> 0] /\ known = [r \in Record |-> 0]
  /\ found = {} /\ acting = {} /\ took = {} /\ open = {} /\ holding = {} /\ pending = {}
  /\ valid = {} /\ charged = {} /\ revoked = {} /\ spared = {} /\ sent = {} /\ marked = {}
  /\ uses = {} /\ ended = {} /\ succeeded = {} /\ stopped = {} /\ told = {} /\ owed = {}

-----------------------------------------------------------------------------
(* The world. It takes these steps at any time, or never. *)

GateIsIdle ==
  UNCHANGED <<known, open, holding, valid, charged, revoked, spared, sent, marked, uses,
              ended, succeeded, stopped, told, owed>>

\* A target reads any records at all for call c. The gate hears of it later, if ever.
Reveals(c, X) ==
  /\ \A x \in X : x.call = c /\ x.version = version'[x.record]
  /\ found' = found \cup X /\ pending' \subseteq pending \cup X

Read(c, X) ==
  /\ Reveals(c, X) /\ acting' \subseteq acting
  /\ UNCHANGED <<version, written, took>> /\ GateIsIdle

\* A write lands, whether or not the gate has given up on it, and its answer will
\* show what it made. One that shadow mode marked counts as an outsider's.
Land(c, X) ==
  /\ c \in acting /\ ~Done(c)
  /\ acting' = acting \ {c} /\ took' = took \cup {c}
  /\ version' = [r \in Record |-> IF r \in c.writes THEN version[r] + 1 ELSE version[r]]
  /\ written' = [r \in Record |-> IF r \in c.writes /\ c \notin marked THEN version[r] + 1 ELSE written[r]]
  /\ Reveals(c, X) /\ \A x \in pending' : x.call = c => x \in X
  /\ GateIsIdle

Outsider(r) ==
  /\ version' = [version EXCEPT ![r] = @ + 1]
  /\ UNCHANGED <<written, found, acting, took, pending>> /\ GateIsIdle

-----------------------------------------------------------------------------
(* The gate. *)

\* In any step an answer or a recheck may show it a newer version of a record.
\* A sighting of another version then counts no more.
Agrees(x) == known'[x.record] # known[x.record] => x.version = known'[x.record]
Hears ==
  /\ known' \in [Record -> Nat]
  /\ \A r \in Record : known[r] <= known'[r] /\ known'[r] <= version[r]
  /\ \A x \in pending' \cup valid' : Agrees(x)
  /\ UNCHANGED <<version, written, found, took>>

\* The call waits for a person or for its recheck.
Wait(c) ==
  /\ c \notin ended /\ ~Barred(c) /\ open' = open \cup {c}
  /\ Hears /\ pending' \subseteq pending /\ valid' \subseteq valid
  /\ UNCHANGED <<acting, holding, charged, revoked, spared, sent, marked, uses, ended, succeeded, stopped>>
  /\ UNCHANGED <<told, owed>>

Free(r) == \A w \in holding : r \notin w.writes
OfRun(u) == u.call.run = u.by.run
OfRecord(u) == u.record = u.for
Usable(u) == Cited(u) \in valid /\ Agrees(u)
Undisturbed(u) == Carried(u) \in pending /\ Agrees(u) /\ Free(u.for)

\* Evidence is a handle; or the call's own recheck, which found nothing; or what
\* the call was sent on before its target paused it.
Admits(u) ==
  \/ Usable(u) /\ OfRun(u) /\ OfRecord(u)
  \/ Undisturbed(u) /\ u.call = u.by /\ OfRecord(u) /\ u.version = 0 /\ u.for \in u.by.creates
  \/ Undisturbed(u) /\ u \in uses

Supported(c, U) == \A r \in c.needs : \E u \in U : u.for = r
Spends(c) == \A x \in valid' : x.record \notin c.writes
Affordable == Within(charged')
Alone(c) == c.once => \A w \in owed : w.wish = c.wish => w = c
Waives(c) == c.shadow

\* The dispatch is in the ledger before the call leaves. After a crash it never does.
Leaves(c) == sent' = sent \cup {c} /\ acting' \in {acting, acting \cup {c}}

Dispatch(c, U) ==
  /\ c \notin ended \cup holding /\ ~Barred(c) /\ \A u \in U : u.by = c /\ Admits(u)
  /\ Leaves(c) /\ open' = open \cup {c} /\ holding' = holding \cup {c} /\ uses' = uses \cup U
  /\ Hears /\ valid' \subseteq valid /\ Spends(c)
  /\ pending' \subseteq pending \cup {Carried(u) : u \in U}
  /\ charged' \in {charged, charged \cup {c.key}} /\ Affordable
  /\ c.limited /\ c \notin marked' => c.key \in charged'
  /\ owed' = owed \cup (IF c.once THEN {c} ELSE {})
  /\ UNCHANGED <<revoked, spared, ended, succeeded, stopped, told>>

Send(c, U) == Dispatch(c, U) /\ Supported(c, U) /\ (\A r \in c.writes : Free(r)) /\ Alone(c) /\ marked' = marked

\* An identical call goes on the evidence of one that is in doubt.
Continue(c, w) ==
  /\ w \in holding \ marked /\ c.key = w.key /\ c.needs = w.needs /\ c.writes = w.writes
  /\ Dispatch(c, {}) /\ Alone(c) /\ marked' = marked

Shadow(c, U) == Waives(c) /\ Dispatch(c, U) /\ marked' = marked \cup {c}

\* ASSUMED: a target that has answered has finished, and `acts_within`,
\* `stopped_if` and an operator's settlement are true.
ToldFinished(c) == c \notin acting' \/ Done(c)
ToldStopped(c) == c \notin acting' /\ c \notin took
ToldExecuted(c) == c.effect => Done(c)

\* A write lets go of its records only when it can no longer change them. What
\* other calls have seen of them meanwhile counts no more.
Releasable(w) == w.writes = {} \/ ToldFinished(w)
Overlapped(x) == \E w \in holding \ holding' : w # x.call /\ x.record \in w.writes
Releases ==
  /\ holding' \subseteq holding /\ \A w \in holding \ holding' : Releasable(w)
  /\ pending' \subseteq pending /\ \A x \in pending' : ~Overlapped(x)

\* The answer that ends a call yields handles for what it found undisturbed.
Issuable(x) == x \in pending /\ ~Overlapped(x) /\ Free(x.record)'
Issues == \A x \in valid' \ valid : x.call \in open \ open' /\ x.version > 0 /\ Issuable(x)

Stoppable(c) == c \notin sent \/ ToldStopped(c)
Succeeds(c) == c \in open \ open' /\ ToldExecuted(c)
Ends ==
  /\ open' \subseteq open /\ ended' = ended \cup (open \ open')
  /\ stopped \subseteq stopped' /\ \A c \in stopped' \ stopped : c \in ended' /\ Stoppable(c)
  /\ succeeded \subseteq succeeded' /\ \A c \in succeeded' \ succeeded : Succeeds(c)

Counts(c) == c \notin stopped'
Recounts ==
  /\ charged' \subseteq charged
  /\ \A c \in sent \ marked : c.limited /\ c.key \in charged /\ Counts(c) => c.key \in charged'

Dependant(c) == c.grants \cap (revoked' \ revoked) # {} /\ Barred(c)'
Revokes ==
  /\ \A c \in open' : Dependant(c) => c \in spared'
  /\ \A c \in open' : c \in spared => c \in spared'
  /\ spared' \subseteq spared \/ ~(revoked' \subseteq revoked)

\* The gate forgets a call only once its caller has heard, or if it had no effect and can have none.
Tells == told \subseteq told' /\ \A c \in owed \ owed' : c \in told' \/ ToldStopped(c)

\* Every other step of the gate: an answer in time or late, a pause, a refusal, the
\* ceiling, an abort, a settlement, a revocation. Meanwhile targets may give up.
Conclude ==
  /\ acting' \subseteq acting
  /\ Hears /\ Releases /\ Issues /\ Ends /\ Recounts /\ Revokes /\ Tells
  /\ UNCHANGED <<sent, marked, uses>>

Next ==
  \/ \E c \in Call, X \in SUBSET Sighting : Read(c, X) \/ Land(c, X)
  \/ \E r \in Record : Outsider(r)
  \/ \E c \in Call : Wait(c) \/ \E w \in Call : Continue(c, w)
  \/ \E c \in Call, U \in SUBSET Use : Send(c, U) \/ Shadow(c, U)
  \/ Conclude

Spec == Init /\ [][Next]_vars

-----------------------------------------------------------------------------
(* The promises. A continuation has the key of the call that it continues. *)

EvidenceBeforeWrite ==
  /\ \A c \in sent \ marked : \A r \in c.needs : \E u \in uses : u.by.key = c.key /\ u.for = r
  /\ \A u \in uses : /\ \E x \in found : x.record = u.record /\ x.version = u.version
                     /\ u.version > 0 \/ (u.call = u.by /\ u.for \in u.by.creates)

RightRecord == \A u \in uses : u.record = u.for

SameRun == \A u \in uses : u.call.run = u.by.run

SingleUse ==
  \A u, v \in uses :
    (Cited(u) = Cited(v) /\ u.version > 0 /\ u.record \in u.by.writes /\ v.record \in v.by.writes) => u.by = v.by

\* For as long as a write can land, no write through the gate has come after its
\* evidence. And evidence is first used only if nothing newer is known.
NoStaleWrite ==
  \A c \in acting \ marked : \A r \in c.needs \cap c.writes :
    ~Done(c) => \E u \in uses : u.by.key = c.key /\ u.for = r /\ u.version >= written[r]
NoStaleDispatch ==
  \A u \in uses' \ uses : u.version >= known'[u.record] /\ u.version >= written[u.record]

WithinLimits == Within({c.key : c \in {d \in (took \cup acting) \ marked : d.limited}})

\* Among identical calls whose callers have not heard how they ended, at most one has acted or may.
AtMostOnce ==
  \A a, b \in ((took \cup acting) \ marked) \ told : a.once /\ b.once /\ a.wish = b.wish => a = b

OnlyShadowMarks == \A c \in marked : c.shadow

RevokedRunsNothing == \A c \in open : Barred(c) => c \in spared

StoppedMeansStopped == \A c \in stopped : c \notin took /\ c \notin acting

LateIsNeverSuccess == \A c \in succeeded : c.effect => Done(c)
OutcomeIsFinal == \A c \in ended : c \in ended' /\ (c \in succeeded' <=> c \in succeeded)

LoggedBeforeSent == acting \cup took \subseteq sent
=============================================================================
