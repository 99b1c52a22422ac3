---------------------------- MODULE WrongDesigns ----------------------------
(* Plausible designs that are wrong. A configuration puts one in the place   *)
(* of the right rule, as in `OfRun <- AnyRun`, and TLC must then find a      *)
(* counterexample. That shows that the invariant can fail within the bounds. *)
EXTENDS Refinement

Right == INSTANCE Gate

TriedIsEnough(s, c, f, found) ==
  Unless(f.needs # <<>> /\ f.offered = <<>>, "missing_evidence")

BareHandle(h, need) == TRUE
AnyRun(h, c) == TRUE
NeverSpent(s, spent, records) == s

IdOnly(s, c, h) == s.now < h.expires /\ h.status # "spent"
OverlapCounts(s, c, x) == ~\E y \in c.seen : Disagree(x, y)
TwoWritesAtOnce(c) == Blocks(c)
WriteInDoubt(c) == c.phase = "running"

EntryOnly(s, c, f, found) ==
  IF c.phase = "" THEN Right!Verdict(s, c, f, found) ELSE CheckConsent(s, c, f)

ConfirmationApproves(s, c, f, consent) ==
  IF consent.confirmed THEN Pass ELSE Right!Wanting(s, c, f, consent)

AnyDestination(s, c, f) == Pass
AnyVersion(s, c, f) == Asked(s, c, f)

Counting(s, Free(_)) == Total({x \in s.charges : ~x.released /\ x.call \notin Where(s, Free)})
RunningIsFree(s, c, limit) == Counting(s, Live)
UnknownIsFree(s, c, limit) == Counting(s, LAMBDA w : w.target = "unknown")

TwoStepsAtOnce(s, run) == {}
StepForgotten(c) == ~Live(c) /\ ~Blocks(c) /\ c.undo # "requested"

RunningIgnored(s, cmd) == {id \in Right!Dependants(s, cmd) : s.calls[id].phase # "running"}

AbortedIsStopped(s, c, outcome, why) ==
  IF c.sent THEN End(s, c, outcome, "stopped", FALSE, why) ELSE Right!Stop(s, c, outcome, why)

LateIsSuccess(s, c, cmd) == Finish(s, c.id, cmd)

SilenceIsDone(c) == IF c.target = "stopped" THEN "refused" ELSE "acknowledged"
EachCompensated(s, c) == s

SilentRefusal(s, c, f, verdict) == [Drop(s, {c.id}) EXCEPT !.out = <<>>]
SilentMask(s, c, cmd) == [Right!Tally(s, c, cmd) EXCEPT !.out = s.out]

FailsOpen(s, c, f, found) == Right!Decide(s, c, [f EXCEPT !.shadow = TRUE], found)

RecheckFailsOpen(s, c, f, found, need) ==
  IF Rechecked(c) /\ found = <<>> THEN Pass ELSE Right!CheckNeed(s, c, f, found, need)

RejectionIgnored(s, c, f) ==
  LET Unrejected(r) == [r EXCEPT !.rejected = FALSE]
  IN Right!CheckConsent([s EXCEPT !.requests = {Unrejected(r) : r \in @}, !.rejections = {}], c, f)

RejectionToldOnce(s, c, f) == {}

ConsentOutlivesCancel(s, c, cmd) == s

OwnPersonApproves(s, origin, edition, role, who) == Right!Unfit(s, [origin EXCEPT !.person = ""], edition, role, who)

HandlesNeverExpire(s, c, h) == Right!Usable(s, c, [h EXCEPT !.expires = s.now + 1])

DeclineRenews(s, c, cmd) == s.now + c.terms.handleTTL

ApprovalsNeverExpire(s, c, f) == Right!RequestFor(s, c, [f EXCEPT !.approvalTTL = MaxTime + 1])

MaskIgnored(s, origin) == FALSE

HaltAbortsNothing(s, cmd) == Sweep([s EXCEPT !.halted = TRUE], Act("halted", cmd), {}, "halted", "halted")

ForceNotNeeded(s, c, force) == Right!Obstacle(s, [c EXCEPT !.rewritten = FALSE], force)

OutsideEditUnnoticed(s, c, found) == s

IrreversibleAllowed(s, c, f) == Right!CheckAccess(s, c, [f EXCEPT !.irreversible = FALSE])

CompensationExempt(s, c, f) == IF c.compensates # 0 THEN Pass ELSE Right!CheckSwitches(s, c, f)

RepeatOnOldRead(s, Refuted(_)) == s

RetriesGoThrough(s, c, f) == Pass

LateIsTold(s, c, cmd) == Right!Late(s, c, [cmd EXCEPT !.unheard = FALSE])

WindowForgetsDoubt(s, c) == Right!StartWindows([s EXCEPT !.calls = <<>>], c)

EditResetsLimit(s, c, limit) == Right!Used(s, c, [limit EXCEPT !.former = <<>>])

OnlySuccessCounts(s, c) == Right!ReviewPrecedent(s, IF c.target = "executed" THEN c ELSE [c EXCEPT !.target = "stopped"])

\* Safe, and needless: a record that was ever written takes no other write.
WrittenOnce(s, c, x) == Right!Undisturbed(s, c, x) /\ ~\E h \in s.handles : h.status = "spent"

SendFirst == <<"send", "append">>

NoCeiling(s, c) == IF c.phase = "running" THEN s ELSE Right!Overdue(s, c)

\* Breaks no invariant. The witnesses catch it.
RefuseEverything(s, c, f, found) == Fail("missing_evidence")

\* A search that does not ask about Protocol need not keep its state.
Unmirrored == UNCHANGED abstract

\* With the same mistake made in Protocol, these are behaviours of both. One that
\* breaks Protocol's promise shows that no proof of it can exist.
BothWrong ==
  Init /\ abstract = Abstraction /\ [][Next /\ IF ProtocolStep THEN TRUE ELSE FALSE]_<<vars, abstract>>
=============================================================================
