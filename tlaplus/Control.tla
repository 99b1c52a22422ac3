------------------------------ MODULE Control ------------------------------
(* An operator's acts that stop calls. None of them undoes anything.         *)
EXTENDS Admission

\* Records an act, then stops the calls that it reaches. One that was sent is
\* aborted; one that was not is refused as its entry check now would.
Sweep(s, event, ids, aborted, refused) ==
  ForEach(Emit(s, event @@ [calls |-> Ascending(ids)]), ids,
          LAMBDA t, id : Stop(t, t.calls[id], "aborted",
                              [reason |-> IF t.calls[id].sent THEN aborted ELSE refused,
                               by |-> event.by]))

Act(kind, cmd) == [kind |-> kind, origin |-> cmd.origin, by |-> cmd.by, role |-> cmd.role]

Override(s, cmd, held) ==
  LET g == GrantOf(cmd.origin.principal, cmd.role)
  IN [s EXCEPT !.overrides = {o \in @ : o.grant # g} \cup {[grant |-> g, held |-> held]}]

Dependants(s, cmd) ==
  Where(s, LAMBDA c : /\ Live(c) /\ c.origin.principal = cmd.origin.principal
                      /\ cmd.role \in MissingRoles(s, c.origin, c.terms)
                      /\ ~(cmd.letFinish /\ c.phase = "running"))

Revoke(s, cmd) ==
  LET t == Override(s, cmd, FALSE)
  IN Sweep(t, Act("revoked", cmd), Dependants(t, cmd), "revoked", "role_missing")

\* The role is again as each policy says, which may be that the principal lacks it.
Reset(s, cmd) ==
  LET t == [s EXCEPT !.overrides = {o \in @ : o.grant # GrantOf(cmd.origin.principal, cmd.role)}]
  IN Sweep(t, Act("reset", cmd), Dependants(t, cmd), "revoked", "role_missing")

\* It also stops a call whose rechecks are calling the tool.
Disable(s, cmd) ==
  Sweep([s EXCEPT !.disabled = @ \cup {cmd.origin.tool}], Act("disabled", cmd),
        Where(s, LAMBDA c : \/ Live(c) /\ cmd.origin.tool \in ToolNames(c.origin)
                            \/ Rechecked(c) /\ cmd.origin.tool \in Range(c.terms.readers)),
        "disabled", "tool_disabled")

Halt(s, cmd) ==
  Sweep([s EXCEPT !.halted = TRUE], Act("halted", cmd), Where(s, Live), "halted", "halted")

\* The ledger has lost events. Any of them may have spent a handle, used a
\* consent, changed a record or stopped something.
Restore(s, cmd) ==
  LET t == Halt(Emit(s, Act("restored", cmd)), cmd)
  IN [Update(t, LAMBDA c : [c EXCEPT !.outdated = @ \/ Blocks(c), !.rewritten = @ \/ c.terms.compensable])
      EXCEPT !.handles = {IF h.status = "valid" THEN [h EXCEPT !.status = "stale"] ELSE h : h \in @},
             !.requests = {}]

Cancel(s, c, cmd) ==
  IF ~Live(c) THEN Deny(s, cmd, "wrong_phase")
  ELSE Stop(Withdraw(s, c, cmd), c, "aborted", [reason |-> IF cmd.left THEN "caller_left" ELSE "cancelled", by |-> cmd.by])

\* A closed run leaves only its ended calls and its requests behind.
Close(s, cmd) ==
  LET run == cmd.origin.run
      t == Sweep(s, Act("closed", cmd), Where(s, LAMBDA c : Live(c) /\ c.origin.run = run),
                 "caller_left", "caller_left")
  IN [Update(t, LAMBDA c : IF c.origin.run = run /\ InDoubt(c) THEN [c EXCEPT !.terms.steps = <<>>] ELSE c)
      EXCEPT !.handles = {h \in @ : h.run # run}, !.walks = {w \in @ : w.run # run},
             !.precedents = {p \in @ : p.run # run}, !.streaks = {k \in @ : k.run # run},
             !.rejections = {x \in @ : x.run # run},
             !.charges = {x \in @ : x.run = "" \/ x.run # run}]
=============================================================================
