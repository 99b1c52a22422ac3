----------------------------- MODULE Invariants -----------------------------
(* The promises. They speak of what really happened (`real`, `store`, `env`) *)
(* and of the ledger (`log`, `Events`), not of what the gate believes.       *)
EXTENDS World

Events == Range(last'.out)
\* The calls that this step sends, and the calls whose effect lands in it.
Sending == {real'[e.call] : e \in Dispatches(last'.out)}
Landing == {real[id] : id \in {i \in Ids : real'[i].took /\ ~real[i].took}}

\* The writes that were sent on evidence of their own, and not as continuations.
\* Of a call that only shadow mode let through, no evidence is promised.
Writes == {id \in Ids : Has(id, "writes") /\ real[id].at # "gate" /\ real[id].first = 0 /\ ~real[id].marked}
Creates(c) == Is(c.tool, "may_create") /\ c.basis = <<Absence(c.record)>>
Spent(id) == {<<u.call, u.record>> : u \in {u \in real[id].used : u.version > 0 /\ u.record \in Written(real[id])}}
Bases(c) == IF c.marked THEN {} ELSE Range(c.basis)

Revocation(c) == GrantOf(PrincipalOf(c.run), "sender") \in env.revoked
HasRole(policy, principal, role) ==
  \/ GrantOf(principal, role) \in env.granted
  \/ policy = "p" /\ GrantOf(principal, role) \in Range(FirstGrants) \ env.revoked

\* The effects, among enforced calls with a trait, that took place or still may.
\* One that a window counts drops out once the window has passed.
Exposure(trait, runs) ==
  LET Counts(c) == MayAct(c, gate.now) \/ (c.took /\ (trait = "window" => gate.now < c.landed + Window))
  IN {Key(real, id) : id \in {i \in Ids : /\ Has(i, trait) /\ Effect(real[i]) /\ real[i].run \in runs
                                          /\ ~real[i].marked /\ Counts(real[i])}}

\* The newest version of x's record that the gate has been shown in a form that it can compare with x.
Newest(records, x) == IF x.source = "" THEN records[x.record].known ELSE records[x.record].scanned

\* The gate was shown two versions of c's record, by one source, both newer than the one that c rested on.
SeenToChange(c) ==
  LET shown == UNION {Range(d.saw) : d \in {d \in Range(real) : "succeeded" \in d.log}}
      newer == {x \in shown : x.record = c.record /\ x.version > c.basis[1].version}
  IN \E x, y \in newer : x.source = y.source /\ x.version # y.version

RECURSIVE Root(_)
Root(id) == IF real[id].first = 0 THEN id ELSE Root(real[id].first)

\* A call that is sent again, as a continuation or after a pause, has had its consent.
Asks(c, trait) == Is(c.tool, trait) /\ c.first = 0 /\ ~c.paused /\ ~c.marked
Consents(c, op) == {g \in env.given : g.op = op /\ g.shown = Shows(c)}

-----------------------------------------------------------------------------
\* Most promises leave out a marked call. This one says which calls may be marked.
OnlyShadowMarks ==
  [](\A c \in Range(real) : "marked" \in c.log => c.shadow)

EvidenceBeforeWrite ==
  [](\A id \in Writes : Creates(real[id]) \/ \A x \in Range(real[id].basis) : x.version > 0)

RightRecord ==
  [](\A c \in Range(real) : \A u \in c.used : u.record = u.for)

SameRun ==
  [](\A c \in Range(real) : \A u \in c.used : real[u.call].run = c.run)

SingleUse ==
  [](/\ \A a, b \in Ids : a < b => Spent(a) \cap Spent(b) = {}
     /\ \A id \in Ids : real[id].first # 0 /\ real[id].tool # "undo" => Key(real, id) = Key(real, real[id].first))

\* A continuation may come after its own first call has landed.
NoStaleWrite ==
  [][/\ \A c \in Sending : \A x \in Bases(c) \ {Nothing} :
          /\ x.version >= Newest(store', x)
          /\ x.version >= store[x.record].written \/ (c.first # 0 /\ \E d \in Range(real) : d.took /\ Identical(c, d))
     /\ \A c \in Landing : \A x \in Bases(c) :
          /\ x.record \in Written(c) => x.version >= store[x.record].written
          /\ Is(c.tool, "if_match") => x.version = store[c.record].version]_vars

RecheckedBeforeSent ==
  [][\A c \in Sending : Is(c.tool, "recheck") /\ ~c.marked => c.peek = c.basis[1].version]_vars

ExpiredAdmitsNothing ==
  [][\A c \in Sending : \A x \in Bases(c) : x.version > 0 => gate'.now < x.at + HandleTTL]_vars

\* ASSUMED: a result is told before `keep` has passed, and `acts_within` is not set.
AtMostOnce ==
  [](\A a, b \in {id \in Ids : Has(id, "once") /\ real[id].took /\ ~real[id].marked} :
       a # b /\ Identical(real[a], real[b]) => a \in real[b].knew \/ b \in real[a].knew)

\* An operator asks for a compensation, so it needs no role and meets no requirement.
CheckedAtDispatch ==
  [][/\ last'.action = "TargetRechecks" => ~env.halted /\ env.disabled # "get"
     /\ \A c \in Sending :
          /\ ~env.halted /\ env.disabled # c.tool
          /\ env.unmet => c.marked \/ c.tool = "undo"
          /\ Is(c.tool, "role") => IF c.marked THEN ~Revocation(c)
                                   ELSE HasRole(PolicyOf(c.run), PrincipalOf(c.run), "sender")]_vars

ForbiddenStaysUnsent ==
  [][\A c \in Sending : /\ ~Is(c.tool, "fault")
                        /\ Traits[c.tool] \cap {"irreversible", "unlisted", "objection"} # {} => c.marked]_vars

MaskedStaysUnsent ==
  [][\A c \in Sending, d \in Range(real) : "masked" \in d.log /\ d.run = c.run /\ d.tool = c.tool => c.marked]_vars

HaltEndsAll ==
  [](env.halted => \A c \in Range(real) : ~Open(c))

\* A call that is sent again goes on the approval that it was first sent on, which must still stand.
SecondPerson ==
  [][\A c \in Sending : Is(c.tool, "approve") /\ ~c.marked =>
       \E by \in c.approvers : /\ by # PrincipalOf(c.run)
                               /\ by # "user"
                               /\ HasRole(PolicyOf(c.run), by, "approver")]_vars

ApprovalBinds ==
  [][/\ \A c \in Sending, op \in {"confirm", "approve"} : Asks(c, op) =>
          \E g \in Consents(c, op) : op = "confirm" => g.by = "user"
     /\ \A c \in Sending : c.marked \/ c.route = c.went]_vars

ExpiredConsentAdmitsNothing ==
  [][\A c \in Sending, op \in {"confirm", "approve"} : Asks(c, op) /\ Consents(c, op) # {} =>
       \E g \in Consents(c, op) : gate'.now < g.at + ApprovalTTL]_vars

RejectedStaysUnsent ==
  [][\A c \in Sending : c.rejected \/ (~c.marked /\ \E x \in env.refused : x.wish = WishOf(c)) => c.first # 0]_vars

WithinLimits ==
  [](\A run \in Runs :
       LET own == {r \in Runs : OwnerOf(r) = OwnerOf(run)}
       IN \A exposed \in {Exposure("limit", own), Exposure("window", own), Exposure("per_run", {run})} :
            Cardinality(exposed) <= Allowance)

WorkflowRespected ==
  [](\A run \in Runs \ {c.run : c \in {c \in Range(real) : c.marked}} :
       /\ Cardinality(Exposure("step", {run})) <= 1
       /\ Exposure("step", {run}) # {} =>
            \E c \in Range(real) : c.tool = "look" /\ c.run = run /\ c.at = "over" /\ \E x \in Range(c.saw) : x.version > 0)

\* To be sent again is not to come after oneself.
ClaimsHold ==
  [][\A e \in Dispatches(last'.out), id \in Ids :
       LET c == real'[e.call]
           d == real[id]
       IN ~c.marked /\ d.run = c.run /\ d.tool \in Range(NotAfter(c.tool)) /\ id # e.call =>
            ~d.took /\ d.reply # "executed" /\ ~MayAct(d, gate'.now)]_vars

RevokedRunsNothing ==
  [](\A c \in Range(real) : Is(c.tool, "role") /\ Revocation(c) /\ Open(c) => c.spared)

StoppedMeansStopped ==
  [][\A e \in Events : e.target \in {"stopped", "not_sent"} /\ e.call \in DOMAIN real' =>
       ~real'[e.call].took /\ ~MayAct(real'[e.call], gate'.now)]_vars

LateIsNeverSuccess ==
  [][\A e \in Events : e.outcome # "" /\ e.call \in Ids =>
       /\ Open(real[e.call])
       /\ e.outcome = "executed" => real[e.call].reply = "executed" /\ gate'.now < real[e.call].due]_vars

CompensationHonest ==
  [][/\ \A e \in Events : e.result = "acknowledged" => real[e.call].took
     /\ \A c \in Sending : c.tool = "undo" =>
          Has(c.first, "compensable") /\ \E d \in Range(real) : d.took /\ Identical(d, real[c.first])
     /\ \A c \in Landing : c.tool = "undo" =>
          ~\E d \in Range(real) : d.tool = "undo" /\ d.took /\ Root(d.first) = Root(c.first)]_vars

RewrittenNeedsForce ==
  [][\A c \in Sending : c.tool = "undo" =>
       LET first == real[c.first]
       IN first.made > 0 /\ ~first.marked /\ (store[c.record].written > first.made \/ SeenToChange(first)) =>
            first.forced]_vars

EveryAttemptRecorded ==
  [][last'.action = "AgentCalls" =>
       LET kinds == {e.kind : e \in {e \in Events : e.call = last'.call}}
       IN "attempted" \in kinds /\ kinds \cap {"refused", "held", "rechecking", "dispatched"} # {}]_vars

MaskingRecorded ==
  [][\A e \in Events : e.reason = "tool_masked" =>
       \E c \in Range(real) : c.run = e.origin.run /\ c.tool = e.origin.tool /\ "masked" \in c.log]_vars

LoggedBeforeSent ==
  [](\A c \in Range(real) : c.at # "gate" => "dispatched" \in c.log)

EveryCallAnswered ==
  \A id \in 1..MaxCalls : (id \in Ids) ~> (id \in Ids /\ ~Open(real[id]))

-----------------------------------------------------------------------------
(* Not a promise. An outside writer who comes after the last read, or the    *)
(* last recheck, breaks it, unless the target writes conditionally.          *)
NoLostUpdate ==
  [][\A c \in Landing : \A x \in Bases(c) : x.record \in Written(c) => x.version = store[x.record].version]_vars

DeniedChangesNothing ==
  [][last'.action = "StrayCommand" => UNCHANGED Situation]_vars
=============================================================================
