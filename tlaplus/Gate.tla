-------------------------------- MODULE Gate --------------------------------
(* The gate as one function. Step(s, cmd) is the next state, and its field   *)
(* `out` holds the step's events, of which there is at least one. A command  *)
(* that does not apply yields `denied` and changes nothing.                  *)
EXTENDS Control

Overdue(s, c) ==
  IF s.now < c.deadline THEN s
  ELSE IF c.phase = "waiting" THEN GiveUp(s, c)
  ELSE IF c.phase = "checking" THEN Stop(s, c, "failed", [reason |-> "recheck_failed"])
  ELSE Stop(s, c, "timed_out", [reason |-> "ceiling"])

Age(s, id) ==
  LET c == s.calls[id]
  IN IF Live(c) THEN Overdue(s, c)
     ELSE IF c.undo = "requested" /\ s.now >= c.patience THEN Unsent(s, c, "unclaimed")
     ELSE Lift(s, id)

\* A call in doubt is not forgotten while it holds records or a workflow step.
Forgettable(c) ==
  ~Live(c) /\ ~Blocks(c) /\ ~(InDoubt(c) /\ c.terms.steps # <<>>) /\ c.undo # "requested"

\* Time passes before every command, and never goes back. So an answer that
\* comes at or past the ceiling is late, whoever notices first.
Advance(s, time) ==
  LET now == IF time > s.now THEN time ELSE s.now
      t == ForEach([s EXCEPT !.now = now], DOMAIN s.calls, Age)
  IN [Drop(t, Where(t, LAMBDA c : Forgettable(c) /\ now >= c.deadline))
      EXCEPT !.handles = {h \in @ : now < h.forget},
             !.requests = {r \in @ : now < r.expires},
             !.charges = {x \in @ : x.expires = 0 \/ now < x.expires}]

\* A reload moves the calls and requests of the edition that it replaces to its own.
Start(s, cmd) ==
  LET names == {cmd.origin.policy} \cup ({cmd.edition} \ {""})
      Moved(edition) == IF edition # "" /\ edition = cmd.replaces THEN cmd.edition ELSE edition
  IN Emit([Update(s, LAMBDA c : IF Live(c) THEN [c EXCEPT !.terms.edition = Moved(@)] ELSE c)
           EXCEPT !.seeds = {x \in @ : x.policy \notin names} \cup
                            [policy : names, grant : Range(cmd.grants)],
                  !.requests = {[r EXCEPT !.edition = Moved(@)] : r \in @}],
          Act("started", cmd))

\* Call ids are never reused: the runtime takes them from the ledger's length.
Apply(s, cmd) ==
  LET known == cmd.call \in DOMAIN s.calls
      c == s.calls[cmd.call]
  IN CASE cmd.op \in {"attempt", "claim"} /\ known -> Deny(s, cmd, "call_exists")
       [] cmd.op \in {"proceed", "answer", "cancel", "settle", "acknowledge", "compensate", "tell"} /\ ~known ->
            Deny(s, cmd, "unknown_call")
       [] cmd.op = "attempt" /\ ~known -> Attempt(s, cmd)
       [] cmd.op = "claim" /\ ~known -> Claim(s, cmd)
       [] cmd.op = "proceed" /\ known -> Proceed(s, c, cmd)
       [] cmd.op = "answer" /\ known -> Answer(s, c, cmd)
       [] cmd.op = "tell" /\ known -> Tell(s, c, cmd)
       [] cmd.op = "cancel" /\ known -> Cancel(s, c, cmd)
       [] cmd.op = "settle" /\ known -> Settle(s, c, cmd)
       [] cmd.op = "acknowledge" /\ known -> Acknowledge(s, c, cmd)
       [] cmd.op = "compensate" /\ known -> Compensate(s, c, cmd)
       [] cmd.op \in {"confirm", "approve", "reject"} -> Respond(s, cmd)
       [] cmd.op = "reconsider" -> Reconsider(s, cmd)
       [] cmd.op = "start" -> Start(s, cmd)
       [] cmd.op = "grant" -> Emit(Override(s, cmd, TRUE), Act("granted", cmd))
       [] cmd.op = "revoke" -> Revoke(s, cmd)
       [] cmd.op = "reset" -> Reset(s, cmd)
       [] cmd.op = "disable" -> Disable(s, cmd)
       [] cmd.op = "enable" -> Emit([s EXCEPT !.disabled = @ \ {cmd.origin.tool}], Act("enabled", cmd))
       [] cmd.op = "halt" -> Halt(s, cmd)
       [] cmd.op = "restore" -> Restore(s, cmd)
       [] cmd.op = "resume" -> Emit([s EXCEPT !.halted = FALSE], Act("resumed", cmd))
       [] cmd.op = "close" -> Close(s, cmd)
       [] cmd.op = "tick" -> Emit(s, [kind |-> "ticked"])
       [] cmd.op = "migrate" -> Emit(s, [kind |-> "migrated"])
       [] cmd.op = "rotate" -> Emit(s, Act("rotated", cmd))
       [] cmd.op = "archive" -> Emit(s, Act("archived", cmd))
       [] cmd.op = "erase" -> Emit(s, Act("erased", cmd))
       [] cmd.op = "create_token" -> Emit(s, Act("token_created", cmd))
       [] cmd.op = "revoke_token" -> Emit(s, Act("token_revoked", cmd))
       [] OTHER -> Deny(s, cmd, "unknown_op")

Step(s, cmd) == Apply(Advance([s EXCEPT !.out = <<>>], cmd.time), cmd)
=============================================================================
