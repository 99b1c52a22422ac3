----------------------------- MODULE Witnesses -----------------------------
(* A gate that refuses everything keeps every safety promise. So each        *)
(* configuration names good things that must happen in it, and TLC prints    *)
(* each good thing and each action the first time that it meets them.        *)
EXTENDS Progress, Output

CONSTANT Wanted

Lands(trait) == \E c \in Landing : Is(c.tool, trait)
Cited(c) == {real[h.call] : h \in {h \in Range(c.cites) : h.call > 0}}
Beside(P(_, _)) == \E c \in Landing, d \in Range(real) : d.took /\ P(c, d)
Logs(kind) == \E e \in Events : e.kind = kind

Happens(good) ==
  CASE good = "a write lands"                       -> Lands("writes")
    [] good = "a record is written twice"           -> \E c \in Landing : c.record # "" /\ store[c.record].written > 0
    [] good = "a rechecked write lands"             -> Lands("recheck")
    [] good = "a conditional write lands"           -> Lands("if_match")
    [] good = "a record is created"                 -> \E c \in Landing : Creates(c)
    [] good = "a write's answer is evidence"        -> \E c \in Landing : \E d \in Cited(c) : d.took
    [] good = "a declined write is tried again"     -> \E c \in Landing : \E d \in Cited(c) : d.reply = "stopped"
    [] good = "a write lands on a receipt"          -> \E c \in Landing : c.receipts
    [] good = "a paused call lands"                 -> \E c \in Landing : c.paused
    [] good = "a continuation lands"                -> \E c \in Landing : Is(c.tool, "idempotent") /\ c.first # 0
    [] good = "a confirmed call lands"              -> Lands("confirm")
    [] good = "an approved call lands"              -> Lands("approve")
    [] good = "a rejection is taken back"           -> \E c \in Landing, d \in Range(real) : d.rejected /\ WishOf(c) = WishOf(d)
    [] good = "another run asks after a rejection"  -> Lands("confirm") /\ env.refused # {}
    [] good = "a role returns to the policy"        -> Logs("reset")
    [] good = "a call within its limit lands"       -> Lands("limit")
    [] good = "a stopped call frees its limit"      -> Lands("limit") /\ \E c \in Range(real) : c.tool = "pay" /\ c.reply = "stopped"
    [] good = "a workflow is completed"             -> Lands("step")
    [] good = "a spared call lands"                 -> \E c \in Landing : c.spared /\ Open(c)
    [] good = "a late answer settles a call"        -> Logs("settled") /\ last'.action = "AnswerArrives"
    [] good = "an operator settles a call"          -> Logs("settled") /\ last'.action = "OperatorSettles"
    [] good = "a block lifts"                       -> Logs("lifted")
    [] good = "a compensation is acknowledged"      -> \E e \in Events : e.result = "acknowledged"
    [] good = "a move lands on two reads"           -> \E c \in Landing : Is(c.tool, "moves") /\ Cardinality(Cited(c)) = 2
    [] good = "a move lands after a write"          -> Beside(LAMBDA c, d : Is(c.tool, "moves"))
    [] good = "two principals write one record"     -> Beside(LAMBDA c, d : c.record # "" /\ PrincipalOf(c.run) # PrincipalOf(d.run))
    [] good = "two policies write one id"           -> Beside(LAMBDA c, d : c.record = "Q" /\ d.record = "A")
    [] good = "each owner has its own limit"        -> Beside(LAMBDA c, d : Is(c.tool, "limit") /\ Is(d.tool, "limit"))
    [] good = "another's call outlives a revocation" -> \E c \in Landing : Is(c.tool, "role") /\ env.revoked # {} /\ Open(c) /\ ~c.spared
    [] good = "a grant holds for both policies"     -> \E c \in Landing : Is(c.tool, "role") /\ c.run = "q1"
    [] good = "a marked write lands"                -> \E c \in Landing : c.marked
    [] good = "a shadowed write needs no mark"      -> last'.cmd.facts.shadow /\ \E c \in Sending : ~c.marked
    [] good = "an operator stops a shadowed call"   -> last'.cmd.facts.shadow /\ Logs("refused")
    [] good = "a duplicate is not sent"             -> \E e \in Events : e.reason = "duplicate"
    [] good = "a deliberate second call lands"      -> Lands("once") /\ Beside(Identical)
    [] good = "a window passes"                     -> Beside(LAMBDA c, d : Is(c.tool, "window") /\ Is(d.tool, "window"))
    [] good = "each run has its own limit"          -> Beside(LAMBDA c, d : Is(c.tool, "per_run") /\ Is(d.tool, "per_run"))
    [] good = "a write lands on a digest"           -> \E c \in Landing : \E x \in Bases(c) : x.source # ""
    [] good = "a claim bars a call"                 -> \E e \in Events : e.reason = "workflow"
    [] good = "a stopped call sets no precedent"    -> \E c \in Landing, d \in Range(real) : Identical(c, d) /\ "stopped" \in d.log
    [] good = "a forced compensation lands"         -> \E c \in Landing : c.tool = "undo" /\ real[c.first].forced
    [] good = "a tool is masked"                    -> Logs("masked")
    [] good = "a silent target is timed out"        -> \E e \in Events : e.outcome = "timed_out"

\* TLC's register 1 holds what has been printed.
ASSUME TLCSet(1, {}) /\ Say(ToString([wanted |-> Wanted]))

\* The last line of each transition lets the reader compare its count with TLC's.
Watch ==
  LET new == ({last'.action} \ TLCGet(1)) \cup {good \in Wanted \ TLCGet(1) : Happens(good)}
  IN /\ IF new = {} THEN TRUE ELSE Say(ToString([met |-> new])) /\ TLCSet(1, TLCGet(1) \cup new)
     /\ Say("transition")
=============================================================================
